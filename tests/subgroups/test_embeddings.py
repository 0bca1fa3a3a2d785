"""retrieve and probe."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import top_k_accuracy_score
from sklearn.metrics.pairwise import cosine_similarity
from support.imaging import cohort, values, warned

from mfarm.subgroups.audits.probe import split_patients

TABLE = cohort(300).drop(columns=["label", "prob"])
IDS, WOMEN = TABLE.image_id.to_numpy(dtype=str), (TABLE.sex == "F").to_numpy()
RNG = np.random.default_rng(0)
IMAGES = RNG.normal(size=(300, 8))
REPORTS = (IMAGES + RNG.normal(size=(300, 8)) * np.where(WOMEN, 1.5, 0.4)[:, None]) * RNG.uniform(
    1, 9, (300, 1)
)


@pytest.fixture
def command(cli):
    TABLE[::-1].to_csv("meta.csv", index=False)
    np.savez("images.npz", embeddings=IMAGES, ids=IDS)
    return lambda *words: cli("subgroups", *words, "--metadata", "meta.csv", "--by", "sex", "--json")


def test_recall_agrees_with_scikit_learn_both_ways(command):
    np.savez("findings.npz", embeddings=REPORTS[::-1], ids=IDS[::-1])
    data, cosines = command("retrieve", "images.npz", "findings.npz").json, cosine_similarity(IMAGES, REPORTS)
    for way, scores in (("image to text", cosines), ("text to image", cosines.T)):
        women = data["results"][f"findings: {way}"]["attributes"]["sex"]["groups"]["F"]
        rows = np.flatnonzero(WOMEN)
        expected = {
            f"recall_at_{k}": top_k_accuracy_score(rows, scores[rows], k=k, labels=range(300))
            for k in (1, 5, 10)
        }
        assert values(women) == pytest.approx(expected)
    assert (data["verdict"]["finding"], data["warnings"]) == ("disparity", [])
    np.savez("findings.npz", embeddings=REPORTS[::-1], ids=IDS)
    assert "inert_model" in warned(command("retrieve", "images.npz", "findings.npz").json)


def test_equal_reports_are_merged_and_ties_earn_only_their_chance(command):
    shared = IMAGES[np.arange(300) % 30]
    for name in ("images.npz", "findings.npz"):
        np.savez(name, embeddings=shared, ids=IDS)
    results = command("retrieve", "images.npz", "findings.npz", "--k", "1,5").json["results"]
    forth, back = results.values()
    assert (forth["details"], values(forth["overall"])) == (
        {"candidates": 30},
        {"recall_at_1": 1, "recall_at_5": 1},
    )
    assert values(back["overall"]) == pytest.approx({"recall_at_1": 0.1, "recall_at_5": 0.5})
    np.savez("findings.npz", embeddings=shared + RNG.normal(size=(300, 8)) * 1e-6, ids=IDS)
    TABLE.assign(Findings=[f"Report {row % 30}." for row in range(300)]).to_csv("meta.csv", index=False)
    assert (
        command("retrieve", "images.npz", "findings.npz", "--k", "1,5").json["results"][
            "findings: image to text"
        ]
        == forth
    )


def test_every_kind_of_file_gives_the_same(command):
    np.savez("findings.npz", embeddings=REPORTS, ids=IDS)
    expected = command("retrieve", "images.npz", "findings.npz").json["results"]
    pd.DataFrame(IMAGES).add_prefix("e").iloc[:, ::-1].assign(id=IDS, spo2=95).to_parquet("images.parquet")
    assert command("retrieve", "images.parquet", "findings.npz").json["results"] == expected
    pd.DataFrame({"id": IDS, "embedding": list(IMAGES)}).to_parquet("lists.parquet")
    np.savez("other.npz", features=IMAGES[:, None], image_ids=IDS, labels=WOMEN)
    for name in ("lists.parquet", "other.npz"):
        assert command("retrieve", name, "findings.npz").json["results"] == expected
    np.save("images.npy", IMAGES[::-1])
    bare = command("retrieve", "images.npy", "findings.npz").json
    assert bare["results"] == expected and "paired_by_position" in warned(bare)


def test_bad_embeddings_are_named(command):
    np.savez("findings.npz", embeddings=REPORTS[1:] * (IDS[1:] != "x0005")[:, None], ids=IDS[1:])
    data = command("retrieve", "images.npz", "findings.npz").json
    assert [warned(data)[code]["ids"] for code in ("unmatched_ids", "bad_embeddings")] == [
        ["x0000"],
        ["x0005"],
    ]
    assert data["results"]["findings: text to image"]["overall"]["n"] == 298
    for arrays, cause in (
        ({"embeddings": REPORTS[:, :5], "ids": IDS}, "8 dimensions"),
        ({"embeddings": REPORTS, "ids": IDS.astype(object)}, "never loaded"),
        ({"embeddings": REPORTS, "ids": IDS[[0, *range(299)]]}, "repeats the ids x0000"),
        ({"embeddings": REPORTS[1:]}, "no ids"),
        ({"embeddings": REPORTS, "keys": IDS}, "an array named ids"),
    ):
        np.savez("findings.npz", **arrays)
        assert cause in command("retrieve", "images.npz", "findings.npz").err


def test_the_probe_finds_what_is_there(command):
    np.savez("images.npz", embeddings=IMAGES + 2.33 * WOMEN[:, None] * np.eye(8)[0], ids=IDS)
    data = command("probe", "images.npz").json
    auc = data["results"]["sex"]["overall"]["metrics"]["auc"]
    assert 0.8 < auc["low"] < 0.95 < auc["high"]  # the best possible
    assert data["verdict"]["finding"] == "revealed"


def test_a_probe_of_three_groups(cli):
    race = np.arange(300) % 3
    pd.DataFrame({"id": IDS, "race": race}).to_csv("meta.csv", index=False)
    np.savez("images.npz", embeddings=IMAGES + 9 * (race == 0)[:, None], ids=IDS)
    data = cli("subgroups", "probe", "images.npz", "--metadata", "meta.csv", "--json").json
    whole, plain, *alike = (values(result["overall"]) for result in data["results"].values())
    assert plain == {"auc": 1, "tpr": 1}
    assert all(0.6 < own["auc"] < 0.9 and own["tpr"] < 0.75 for own in alike)
    means = pd.DataFrame([plain, *alike]).mean()
    assert whole == pytest.approx({"auc": means.auc, "balanced_accuracy": means.tpr})
    assert "too high" in warned(data)["no_patient_ids"]["message"]


def test_reports_may_go_by_study(command):
    study = np.arange(300)[::-1] // 2
    np.savez("images.npz", embeddings=IMAGES[study], image_ids=np.arange(300))
    np.savez("findings.npz", embeddings=IMAGES[:150], study_ids=np.arange(150))
    TABLE.assign(image_id=range(300), study_id=study).to_csv("meta.csv", index=False)
    result = command("retrieve", "images.npz", "findings.npz").json["results"]["findings: image to text"]
    assert (result["details"], values(result["overall"])["recall_at_1"]) == ({"candidates": 150}, 1)


def test_the_probe_gains_nothing_by_knowing_the_patient(command):
    fingerprints = np.random.default_rng(1).normal(size=(300, 200))[pd.factorize(TABLE.patient_id)[0]]
    np.savez("images.npz", embeddings=fingerprints, ids=IDS)
    assert command("probe", "images.npz").json["verdict"]["finding"] == "not_revealed"
    assert command("probe", "images.npz", "--patient", "image_id").json["verdict"]["finding"] == "revealed"


def test_no_patient_is_on_both_sides_even_in_two_groups():
    patients, groups = np.random.default_rng(0).integers([[100], [3]], size=(2, 500))
    test = split_patients(patients, groups, seed=0)
    assert not set(patients[test]) & set(patients[~test])
    assert len(set(patients[test])) == pytest.approx(30, abs=2)
