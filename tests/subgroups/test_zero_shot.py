from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from support.imaging import save_images, save_tiny_clip, warned
from transformers import AutoModel, AutoProcessor

SIGLIP = "google/siglip-base-patch16-224"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return save_tiny_clip(tmp_path_factory.mktemp("clip"))


@pytest.fixture
def zero_shot(cli, clip):
    return lambda source, *flags, model=clip: cli(
        "subgroups", "zero-shot", source, "--model", model, "--out", "out", *flags
    )


@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_probabilities_are_the_models_own_softmax(zero_shot, clip, kind):
    name, table = clip if kind == "clip" else SIGLIP, save_images(Path(), 3)
    Path("prompts.yaml").write_text("Mass:\n  positive: a tumour\n  negative: clear lungs\n")
    flags = "--finding", "Pleural_Thickening", "--prompts", "prompts.yaml", "--batch-size", 2, "--json"
    record = zero_shot("images.csv", *flags, model=name).json
    assert (record["images"], bool(record["revision"])) == (3, kind == "siglip")

    texts = ["pleural thickening", "no pleural thickening", "a tumour", "clear lungs"]
    pictures = [Image.open(path).convert("RGB") for path in table.path]
    padding = "max_length" if kind == "siglip" else True
    inputs = AutoProcessor.from_pretrained(name)(
        text=texts, images=pictures, padding=padding, return_tensors="pt"
    )
    with torch.inference_mode():
        expected = AutoModel.from_pretrained(name)(**inputs)
    found = pd.read_csv("out/predictions.csv", index_col="image_id").loc[table.image_id]
    assert list(found) == ["prob_Pleural_Thickening", "prob_Mass"]
    assert found.to_numpy() == pytest.approx(
        expected.logits_per_image.view(3, 2, 2).softmax(-1)[..., 0].numpy(), abs=1e-4
    )
    assert np.load("out/images.npz")["embeddings"] == pytest.approx(expected.image_embeds.numpy(), abs=1e-5)


def test_the_other_commands_read_what_it_writes(cli, zero_shot):
    table = save_images(Path(), 60)
    table["Impression"] = ["", "a long report " * 9, *np.resize(["clear", "a mass", "fluid"], 58)]
    table.to_csv("images.csv", index=False)
    record = zero_shot("images.csv", "--finding", "Effusion,Mass", "--text", "impression", "--json").json
    assert {code: w["ids"] for code, w in warned(record).items()} == {
        "missing_text": ["x0000"],
        "truncated_text": ["x0001"],
    }
    shared = "--metadata", "images.csv", "--by", "sex", "--json"
    assert (
        cli("subgroups", "classify", "out/predictions.csv", *shared).json["results"]["Mass"]["overall"][
            "positives"
        ]
        == 30
    )
    assert (
        cli("subgroups", "probe", "out/images.npz", *shared).json["results"]["sex"]["overall"]["metrics"][
            "auc"
        ]["value"]
        > 0.9
    )
    found = cli("subgroups", "retrieve", "out/images.npz", "out/impression.npz", *shared).json
    assert [result["details"]["candidates"] for result in found["results"].values()] == [4, 59]
    before = Path("out/predictions.csv").read_bytes()
    assert "already has" in zero_shot("images.csv", "--finding", "Edema").err
    assert Path("out/predictions.csv").read_bytes() == before


def test_unreadable_images_are_named_and_deep_ones_are_not_clipped(zero_shot):
    Path("in").mkdir()
    pixels = np.arange(1024).reshape(32, 32) % 256
    Image.fromarray(pixels.astype(np.uint8)).save("in/b8.png")
    Image.fromarray(16 * pixels.astype(np.uint16)).save("in/c12.png")
    Path("in/a.png").write_bytes(Path("in/b8.png").read_bytes()[:60])
    Path("in/scan.dcm").write_bytes(b"DICM")
    outcome = zero_shot("in", "--finding", "Mass")
    assert "Left out 1 of 3 images. Ids: a.png" in outcome.out
    assert "scan.dcm" in outcome.out and "stretched_images" in outcome.out
    found = pd.read_csv("out/predictions.csv", index_col="image").prob_Mass
    assert found.to_dict() == pytest.approx(dict.fromkeys(["b8.png", "c12.png"], found.iloc[0]), abs=1e-6)


def test_bad_settings_name_their_cause(zero_shot, tiny_model):
    save_images(Path(), 2).assign(note="").to_csv("images.csv", index=False)
    assert "empty in every row" in zero_shot("images.csv", "--finding", "Mass", "--text", "note").err
    assert "--finding" in zero_shot("images.csv").err
    assert "does not embed both" in zero_shot("images.csv", "--finding", "Mass", model=tiny_model).err
    assert "over the model's 40 tokens" in zero_shot("images.csv", "--finding", "mass " * 20).err
    Path("p.yaml").write_text("Mass:\n  positive: Mass\n  negative: mass\n")
    assert "as one text" in zero_shot("images.csv", "--prompts", "p.yaml").err
    Path("p.yaml").write_text("Mass:\n  positive: mass\n")
    assert "p.yaml, Mass: negative" in zero_shot("images.csv", "--prompts", "p.yaml").err
    assert not list(Path("out").iterdir())
