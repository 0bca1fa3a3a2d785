import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.imaging import values, warned


def table():
    """Validation sets thresholds of 2 for A and 12 for B, at a TPR of 80%."""
    rows = [("chest", "val", "", "A", score, 99) for score in range(1, 6)]
    rows += [("chest", "val", "", "B", 99, score) for score in range(11, 16)]
    rows += [
        ("chest", "test", name, "", a, b)
        for name, a, b in (("w1", 2, 0), ("w2", 1, 11), ("m1", 0, 12), ("m2", 9, 20))
    ]
    rows += [("hand", "test", "", "", a, b) for a, b in ((1, 1), (3, 0), (0, 11.5), (0, 0))]
    rows += [("knee", "test", "", "", 0, 1), ("knee", "train", "", "", 50, 50)]
    return pd.DataFrame(rows, columns=["dataset", "split", "id", "labels", "logit_A", "logit_B"])


@pytest.fixture
def ood(cli):
    def run(frame, *flags):
        frame.to_csv("scores.csv", index=False)
        return cli("subgroups", "ood", "scores.csv", "--json", *flags)

    return run


def test_voting_auc_and_whose_images_are_rejected(ood):
    pd.DataFrame({"id": ["m1", "w2", "w1"], "sex": ["M", "F", "F"], "patient": [1, 2, 2]}).to_csv(
        "meta.csv", index=False
    )
    data = ood(table(), "--tpr", 0.8, "--metadata", "meta.csv").json
    results, inside = data["results"], data["results"]["in distribution"]
    assert inside["details"]["thresholds"] == {"A": 2, "B": 12}
    assert values(inside["overall"]) == {"sensitivity": 0.75, "rejected": 0.25}
    assert (inside["overall"]["n"], inside["overall"]["patients"]) == (4, 3)
    assert {name: values(part) for name, part in inside["attributes"]["sex"]["groups"].items()} == {
        "F": {"rejected": 0.5},
        "M": {"rejected": 0},
    }
    assert "A, B" in warned(data)["few_validation_rows"]["message"]
    assert warned(data)["unmatched_ids"]["ids"] == ["m2"]
    assert inside["attributes"]["sex"]["worst"]["rejected"]["group"] == "F"
    auc = roc_auc_score([1] * 4 + [0] * 4, [2, 11, 12, 20, 1, 3, 11.5, 0])
    assert values(results["hand"]["overall"]) == {"auc": auc, "specificity": 0.75}
    assert values(results["mean of the sets"]["overall"]) == {"auc": (auc + 1) / 2, "specificity": 0.875}


def test_a_distance(ood):
    frame = pd.DataFrame({"dataset": np.repeat(["chest", "hand"], 20), "score": np.r_[0:20, 15:35]})
    assert "--in-distribution: chest, hand" in ood(frame).err
    assert "worse_than_chance" in warned(ood(frame, "--in-distribution", "chest").json)
    flags = "--in-distribution", "chest", "--higher-is-ood"
    data = ood(frame, *flags).json
    assert data["results"]["in distribution"]["details"] == {"threshold": 18}
    assert values(data["results"]["hand"]["overall"]) == {
        "auc": roc_auc_score(frame.dataset == "hand", frame.score),
        "specificity": 0.8,
    }
    assert "no_validation" in warned(data)
    assert (
        values(ood(frame, *flags, "--threshold", 9).json["results"]["in distribution"]["overall"])["rejected"]
        == 0.5
    )


def test_one_score_takes_its_threshold_from_the_validation_rows(ood):
    rows = {
        "dataset": ["chest"] * 24 + ["hand"],
        "split": ["val"] * 20 + ["test"] * 5,
        "score": [*range(20), 0, 1, 50, 60, 0],
    }
    inside = ood(pd.DataFrame(rows)).json["results"]["in distribution"]
    assert (inside["details"], values(inside["overall"])["sensitivity"]) == ({"threshold": 1}, 0.75)


def test_a_class_with_no_validation_positive_has_no_vote(ood):
    data = ood(table().assign(logit_C=1000)).json
    assert values(data["results"]["knee"]["overall"])["specificity"] == 1
    assert "has C" in warned(data)["no_vote"]["message"]


def test_an_unknown_split_or_a_second_spelling_is_refused(ood):
    assert "spelt otherwise" in ood(table().replace("knee", "Hand")).err
    assert "'holdout' is not train, val or test" in ood(table().replace("train", "holdout")).err
