import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from support.imaging import SECRET, dicom, save_images, save_tiny_clip, warned
from transformers import AutoModel, AutoProcessor

from mfarm.subgroups.checkpoint import open_checkpoint
from mfarm.subgroups.clip import Clip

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
    Path("in/notes.txt").write_text("No image")
    outcome = zero_shot("in", "--finding", "Mass")
    assert "Left out 1 of 3 images. Ids: a.png" in outcome.out
    assert "notes.txt" in outcome.out and "stretched_images" in outcome.out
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


def test_dicom_scores_as_its_png_does_under_any_name_and_no_tag_gets_out(zero_shot):
    Path("in").mkdir()
    pixels = np.random.default_rng(0).integers(256, size=(40, 48), dtype=np.uint8)
    Image.fromarray(pixels).save("in/a.png")
    window = {"WindowCenter": 2040, "WindowWidth": 4080, "VOILUTFunction": "LINEAR_EXACT"}
    Path("in/IM0001").write_bytes(dicom(16 * (255 - pixels.astype(np.uint16)), "MONOCHROME1", **window))
    Path("in/1.2.840.77").write_bytes(dicom(pixels))
    Path("in/cine.DCM").write_bytes(dicom(np.stack([pixels] * 3)))
    Path("in/cut.dcm").write_bytes(dicom(pixels)[:-500])
    outcome = zero_shot("in", "--finding", "Mass", "--json")
    found = pd.read_csv("out/predictions.csv", index_col="image").prob_Mass
    assert found.to_dict() == pytest.approx(
        dict.fromkeys(["1.2.840.77", "IM0001", "a.png"], found["a.png"]), abs=1e-6
    )
    assert warned(outcome.json)["unreadable_images"]["ids"] == ["cine.DCM", "cut.dcm"]
    assert "multi-frame DICOM of 3 frames" in outcome.err
    written = b"".join(path.read_bytes() for path in Path("out").iterdir())
    assert SECRET not in outcome.out + outcome.err and SECRET.encode() not in written


@pytest.fixture
def embedded(monkeypatch):
    """The size of each batch that reached the model."""
    sizes, embed = [], Clip.embed_images
    monkeypatch.setattr(Clip, "embed_images", lambda self, own: sizes.append(len(own)) or embed(self, own))
    return sizes


@contextmanager
def stopping(target, *, after=0, stop=None):
    """Ctrl-C, or `stop`, in place of a call of `target`."""
    owner, name = target
    calls, original = iter(range(after + 1)), getattr(owner, name)

    def call(*arguments):
        if next(calls) < after:
            return original(*arguments)
        if stop:
            stop()
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, call)
        yield


FLAGS = "images.csv", "--finding", "Mass", "--batch-size", 2, "--json"


def outputs():
    return {path.name: path.read_bytes() for path in Path("out").iterdir() if path.suffix != ".npz"}


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "while writing"])
def test_a_stopped_run_resumes_to_the_whole_runs_files(zero_shot, embedded, how):
    from mfarm.subgroups.audits import zero_shot as module

    save_images(Path(), 6)
    Image.fromarray(np.arange(1024, dtype=np.uint16).reshape(32, 32)).save("xrays/x0000.png")
    assert "stretched_images" in warned(zero_shot(*FLAGS).json)
    whole = outputs()
    shutil.rmtree("out")
    if how == "while writing":
        with stopping((module, "write_text")):
            assert zero_shot(*FLAGS).code == 130
        assert "already has predictions.csv, images.npz" in zero_shot(*FLAGS).err
        Path("out/predictions.csv").unlink()
        Path("out/images.npz").unlink()
    else:
        # A kill leaves the disk as it was at that moment, with no tidying up.
        with stopping((Clip, "embed_images"), after=2, stop=lambda: shutil.copytree("out", "killed")):
            outcome = zero_shot(*FLAGS)
        assert outcome.code == 130 and "The same command resumes" in outcome.err
        if how == "kill":
            shutil.rmtree("out")
            Path("killed").rename("out")
    embedded.clear()
    assert zero_shot(*FLAGS).code == 0
    assert (embedded, outputs()) == ([] if how == "while writing" else [2], whole)


@pytest.mark.parametrize(
    ("changed", "again"), [("image", [1, 2]), ("weight", [2, 2, 2]), ("processor", [2, 2, 2])]
)
def test_nothing_stale_is_reused(zero_shot, clip, embedded, changed, again):
    save_images(Path(), 6)
    Image.open("xrays/x0001.png").save("xrays/x0001.png", "BMP")
    model = shutil.copytree(clip, "model")
    with stopping((Clip, "embed_images"), after=2):
        zero_shot(*FLAGS, model=model)
    names = {
        "image": "xrays/x0001.png",
        "weight": "model/model.safetensors",
        "processor": "model/processor_config.json",
    }
    before, data = (path := Path(names[changed])).stat(), path.read_bytes()
    if changed == "processor":
        path.write_bytes(data.replace(b"0.48145466", b"0.18145466"))
    else:
        path.write_bytes(data[:-2] + bytes([data[-2] ^ 64]) + data[-1:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # of the same size and time
    embedded.clear()
    assert zero_shot(*FLAGS, model=model).code == 0
    assert embedded == again


def test_a_folder_in_use_and_a_damaged_checkpoint_are_named(zero_shot):
    save_images(Path(), 2)
    with open_checkpoint(Path("out")):
        assert "Another mfarm process" in zero_shot(*FLAGS).err
    Path("out/unfinished.sqlite").write_text("Not a database, " * 20)
    assert "Cannot use out/unfinished.sqlite" in zero_shot(*FLAGS).err
