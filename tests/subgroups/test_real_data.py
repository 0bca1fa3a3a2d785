from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage
from sklearn.metrics import f1_score
from support.imaging import only, values


def test_chexnets_published_aucs(cli, shared_data):
    folder = shared_data / "nih-chexnet"
    files = folder / "preds.csv.gz", "--metadata", folder / "metadata.csv.gz"
    results = cli("subgroups", "classify", *files, "--resamples", 100, "--json").json["results"]
    found = {name: values(result["overall"]) for name, result in results.items()}
    assert round(found.pop("macro average")["auc"], 6) == 0.838267
    published = pd.read_csv(folder / "aucs.csv", index_col="label").auc.to_dict()
    assert {name: own["auc"] for name, own in found.items()} == pytest.approx(published, abs=1e-9, rel=0)
    assert [round(found["Pneumothorax"][key], 4) for key in ("auc", "auprc_adj")] == [0.8776, 0.6454]


@pytest.mark.parametrize(
    ("model", "auc", "voting"),
    [
        ("idv_imagenet_and_irma_fixed", 0.9946, [0.989, 0.952, 0.901, 0.997]),
        ("chexnet", 0.4563, [0.978, 0, 0, 0]),
        ("chexnet_mahalanobis", 0.9946, None),
    ],
)
def test_wolleks_figures(cli, shared_data, model, auc, voting):
    path = shared_data / "wollek-ood" / f"{model}.csv.gz"
    results = cli("subgroups", "ood", path, "--in-distribution", "cxr14", "--resamples", 0, "--json").json[
        "results"
    ]
    found = {name: values(result["overall"]) for name, result in results.items()}
    assert round(found["mean of the sets"]["auc"], 4) == auc
    if voting:
        rates = [
            found["in distribution"]["sensitivity"],
            *(found[name]["specificity"] for name in ("irma", "mura", "boneage")),
        ]
        assert [round(rate, 3) for rate in rates] == voting


@pytest.mark.parametrize(("women", "finding"), [(6, "disparity"), (2, "no_disparity")])
def test_lung_masks_against_eroded_copies(cli, shared_data, women, finding):
    folder = shared_data / "lung-masks"
    table, dice = pd.read_csv(folder / "metadata.csv"), []
    Path("eroded").mkdir()
    for row in table.itertuples():
        true = np.asarray(Image.open(folder / row.mask)) > 0
        eroded = ndimage.binary_erosion(true, iterations=women if row.sex == "f" else 2)
        Image.fromarray(eroded).save(f"eroded/{row.image_id}.png")
        dice.append(f1_score(true.ravel(), eroded.ravel()))
    data = cli("subgroups", "segment", folder / "metadata.csv", "--predicted", "eroded", "--json").json
    groups = only(data)["attributes"]["sex"]["groups"]
    expected = pd.Series(dice).groupby(table.sex).mean().to_dict()
    assert {name: values(part)["dice"] for name, part in groups.items()} == pytest.approx(expected)
    assert data["verdict"]["finding"] == finding


@pytest.mark.slow
def test_siglip_sees_sex_but_no_disease(cli, shared_data):
    table = shared_data / "nih-images" / "metadata.csv"
    findings = ",".join(pd.read_csv(shared_data / "nih-chexnet" / "aucs.csv").label)
    model = "--model", "google/siglip-base-patch16-224", "--finding", findings
    assert cli("subgroups", "zero-shot", table, *model, "--out", "siglip", "--json").json["images"] == 621
    results = cli("subgroups", "classify", "siglip/predictions.csv", "--metadata", table, "--json").json[
        "results"
    ]
    assert values(results["macro average"]["overall"])["auc"] == pytest.approx(0.52, abs=0.01)
    results = cli("subgroups", "probe", "siglip/images.npz", "--metadata", table, "--json").json["results"]
    assert values(results["sex"]["overall"])["auc"] == pytest.approx(0.94, abs=0.01)
