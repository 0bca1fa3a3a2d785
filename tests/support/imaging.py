"""Generated inputs for subgroup audits, and a tiny CLIP."""

import io
import json
import string

import numpy as np
import pandas as pd
from PIL import Image
from scipy import special

SECRET = "Zzyzx"  # stands in every tag that could name a patient


def cohort(rows=600, seed=0):
    """A binary classifier that is worse for women."""
    rng = np.random.default_rng(seed)
    patient = rng.integers(rows // 2, size=rows)
    sex, label = np.array(["F", "M"])[patient % 2], (rng.random(rows) < 0.35).astype(int)
    logit = rng.normal(label * np.where(sex == "F", 0.5, 2.5) - 1)
    return pd.DataFrame(
        {
            "image_id": [f"x{row:04}" for row in range(rows)],
            "patient_id": [f"p{number}" for number in patient],
            "sex": sex,
            "age": 10 + patient * 7 % 80,
            "label": label,
            "prob": special.expit(logit),
        }
    )


def only(data):
    (result,) = data["results"].values()
    return result


def values(part):
    return {name: figure["value"] for name, figure in part["metrics"].items()}


def warned(data):
    return {warning["code"]: warning for warning in data["warnings"]}


def square(size, offset=0):
    mask = np.zeros((16, 16), dtype=np.uint8)
    mask[offset : offset + size, :size] = 1
    return mask


def graph(*entities):
    """RadGraph's shape, from (words, label, *relations)."""
    return {
        "entities": {
            str(number): {"tokens": words, "label": label, "relations": [list(link) for link in links]}
            for number, (words, label, *links) in enumerate(entities, start=1)
        }
    }


def save_images(folder, count, seed=0):
    """Women's images are brighter."""
    rng = np.random.default_rng(seed)
    (folder / "xrays").mkdir(parents=True)
    table = cohort(count, seed).drop(columns=["label", "prob"])
    table["path"] = "xrays/" + table.image_id + ".png"
    table["Finding Labels"] = np.resize(["Effusion", "Mass|Effusion", "No Finding", "Mass"], count)
    for row in table.itertuples():
        pixels = rng.integers(128, size=(40, 48)) + 100 * (row.sex == "F")
        Image.fromarray(pixels.astype(np.uint8)).save(folder / row.path)
    table.to_csv(folder / "images.csv", index=False)
    return table


def dicom(pixels, kind="MONOCHROME2", bits=None, **tags):
    from pydicom import Dataset, uid

    scan, file = Dataset(), io.BytesIO()
    scan.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    scan.PatientName = scan.PatientID = scan.AccessionNumber = scan.InstitutionName = SECRET
    scan.set_pixel_data(pixels, kind, bits or 8 * pixels.itemsize)
    scan.update(tags)
    scan.save_as(file, enforce_file_format=True)
    return file.getvalue()


def save_tiny_clip(folder):
    """A real, randomly initialised CLIP that reads letters."""
    import torch
    import transformers as t

    letters = string.ascii_lowercase + "-"
    words = ["<|startoftext|>", *letters, *(f"{letter}</w>" for letter in letters), "<|endoftext|>"]
    tokenizer = t.CLIPTokenizer(vocab={word: at for at, word in enumerate(words)}, merges=[])
    small = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    ends = {"bos_token_id": 0, "eos_token_id": len(words) - 1, "pad_token_id": len(words) - 1}
    config = t.CLIPConfig(
        text_config=small | ends | {"vocab_size": len(words), "max_position_embeddings": 40},
        vision_config=small | {"image_size": 32, "patch_size": 8},
        projection_dim=12,
    )
    torch.manual_seed(0)
    t.CLIPModel(config).save_pretrained(folder)
    pixels = t.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    t.CLIPProcessor(pixels, tokenizer).save_pretrained(folder)
    return folder


def save_manual_files(folder):
    """What docs/imaging.md's reader is taken to have."""
    rng, table = np.random.default_rng(0), cohort(120)
    metadata = table.drop(columns=["label", "prob"])
    metadata["Finding Labels"] = np.where(
        table.label, "Pneumothorax", rng.choice(["Mass", "No Finding"], 120)
    )
    metadata["View Position"] = rng.choice(["AP", "PA"], 120)
    metadata.to_csv(folder / "metadata.csv.gz", index=False)
    scores = table[["image_id"]].assign(prob_Pneumothorax=table.prob, prob_Mass=rng.random(120))
    scores.to_csv(folder / "preds.csv.gz", index=False)
    sets = {
        "dataset": np.repeat(["cxr14", "cxr14", "hands"], 40),
        "split": np.repeat(["val", "test", "test"], 40),
    }
    scores.assign(**sets).to_csv(folder / "logits.csv.gz", index=False)
    pd.DataFrame(sets | {"score": table.prob}).to_csv(folder / "distances.csv", index=False)
    metadata.assign(dice=table.prob).to_csv(folder / "dice.csv", index=False)
    for name in ("masks", "predicted-masks"):
        (folder / name).mkdir()
        for number in range(4):
            np.save(folder / name / f"{number}.npy", square(rng.integers(4, 12)))
    (folder / "lungs.csv").write_text(
        "sex,mask\n" + "".join(f"{s},masks/{n}.npy\n" for n, s in enumerate("FMFM"))
    )
    for name in ("images", "findings", "impression"):
        np.savez(folder / name, embeddings=rng.normal(size=(120, 8)), ids=table.image_id.to_numpy(dtype=str))
    for name in ("generated", "reference"):
        reports = {image: graph((rng.choice(["mass", "edema"]), "OBS-DP")) for image in table.image_id}
        (folder / f"{name}.json").write_text(json.dumps(reports))
    save_images(folder, 60)
