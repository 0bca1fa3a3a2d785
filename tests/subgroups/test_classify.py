import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score
from support.imaging import cohort, only, values, warned

from mfarm import subgroups

TABLE = cohort()
AUC = pytest.approx(roc_auc_score(TABLE.label, TABLE.prob))


@pytest.fixture
def classify(cli):
    def run(table, *flags, metadata=None):
        table.to_csv("preds.csv", index=False)
        if metadata is not None:
            metadata.to_csv("meta.csv", index=False)
            flags += ("--metadata", "meta.csv")
        return cli("subgroups", "classify", "preds.csv", "--resamples", 100, *flags)

    return run


def test_the_command_is_the_function_and_says_what_it_read(classify):
    metadata = TABLE.drop(columns="prob").rename(columns={"sex": "Patient Gender", "image_id": "Image Index"})
    outcome = classify(
        TABLE[["image_id", "prob"]], "--json", "--intersectional", "--bins", "age=50", metadata=metadata[::-1]
    )
    options = {
        "patient_ids": TABLE.patient_id,
        "bins": {"age": [50]},
        "intersectional": True,
        "resamples": 100,
    }
    assert only(outcome.json) == only(
        subgroups.evaluate(TABLE.label, TABLE.prob, TABLE[["sex", "age"]], **options).to_dict()
    )
    assert list(only(outcome.json)["attributes"]["sex & age"]["groups"])[:2] == ["F & <50", "F & >=50"]
    for said in (
        "'image_id' = 'Image Index'",
        "sex from 'Patient Gender'",
        "read as probabilities",
        "'patient_id'",
    ):
        assert said in outcome.err


def test_the_table_and_csv_hold_the_jsons_figures(classify):
    data = classify(TABLE, "--by", "sex", "--json").json
    outcome = classify(TABLE, "--by", "sex", "--csv", "all.csv")
    gap = only(data)["attributes"]["sex"]["gaps"]["auc"]
    assert "{value:.3f} ({low:.3f}–{high:.3f})*".format_map(gap) in outcome.out
    women, men = (values(part)["auc"] for part in only(data)["attributes"]["sex"]["groups"].values())
    assert f"AUC (by sex) is {men:.3f} for M and {women:.3f} for F" in outcome.out
    rows = pd.read_csv("all.csv").query("statistic == 'gap' and metric == 'auc'")
    assert rows[["value", "low", "high", "significant"]].values.tolist() == [
        pytest.approx([gap["value"], gap["low"], gap["high"], True])
    ]


def test_an_output_that_is_not_unicode(tmp_path):
    TABLE.replace("F", "女").to_csv(tmp_path / "preds.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "mfarm",
        "subgroups",
        "classify",
        tmp_path / "preds.csv",
        "--resamples",
        "100",
    ]
    done = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert b"\\u5973" in done.stdout and b"\\u2013" not in done.stdout


def test_names_stay_text(classify):
    outcome = classify(TABLE.assign(sex=TABLE.sex.map({"F": "=1+1", "M": "[bold]M[/x]"})), "--csv", "all.csv")
    assert "[bold]M[/x]" in outcome.out
    assert ",'=1+1," in Path("all.csv").read_text() and ",=1+1" not in Path("all.csv").read_text()


def test_ids_that_do_not_join_are_named_but_not_in_the_report(classify):
    scores, metadata = TABLE[["image_id", "prob"]], TABLE.drop(columns="prob")
    data = classify(scores, "--json", metadata=metadata[3:]).json
    assert warned(data)["unmatched_ids"]["ids"] == ["x0000", "x0001", "x0002"]
    assert values(only(data)["overall"])["auc"] == pytest.approx(
        roc_auc_score(TABLE.label[3:], TABLE.prob[3:])
    )
    assert "x0002" in classify(scores, "--report", "r.html", metadata=metadata[3:]).out
    page = Path("r.html").read_text()
    assert "3 of 600 rows" in page and "x000" not in page


def test_metadata_of_patients_joins_to_each_of_their_images(classify):
    metadata = TABLE[["patient_id", "sex"]].drop_duplicates()
    data = classify(TABLE.drop(columns=["sex", "age"]), "--json", metadata=metadata).json
    assert only(data) == only(classify(TABLE, "--by", "sex", "--json").json)
    assert data["warnings"] == []


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        ({"prob_Mass": TABLE.prob}, {"Finding Labels": TABLE.label.map({1: "Edema|Mass", 0: "Edema"})}),
        ({"prob_Mass": TABLE.prob}, {"Mass": TABLE.label.astype(float)}),
        ({"Mass": TABLE.prob}, {"Mass": TABLE.label}),
        ({"Mass probability": TABLE.prob}, {"label_mass": TABLE.label.astype(bool)}),
        ({"y_pred": TABLE.prob.round(), "y_prob": TABLE.prob}, {"y_true": TABLE.label}),
        ({"prob_0": 1 - TABLE.prob, "prob_1": TABLE.prob}, {"label": TABLE.label}),
        ({"logit": special.logit(TABLE.prob)}, {"target": TABLE.label.map({1: "yes", 0: "no"})}),
        ({"logit_0": TABLE.age, "logit_1": TABLE.age + special.logit(TABLE.prob)}, {"label": TABLE.label}),
    ],
)
def test_usual_layouts_are_recognised(classify, scores, labels):
    data = classify(
        TABLE[["image_id"]].assign(**scores), "--json", metadata=TABLE[["image_id", "sex"]].assign(**labels)
    ).json
    assert values(only(data)["overall"]) == pytest.approx(
        values(only(classify(TABLE, "--json").json)["overall"])
    )


def test_one_class_against_the_rest(classify):
    table = TABLE.assign(label=np.where(TABLE.label, "viral", np.resize(["normal", "bacterial"], 600)))
    assert values(only(classify(table, "--pos-label", "viral", "--json").json)["overall"])["auc"] == AUC
    assert "--pos-label" in classify(table).err


def test_blank_and_uncertain_labels_are_left_out_for_their_finding_only(classify):
    table = TABLE.drop(columns=["label", "prob"]).assign(prob_A=TABLE.prob, prob_B=TABLE.prob, A=TABLE.label)
    table["B"] = [None, -1, *TABLE.label[2:]]
    data = classify(table, "--json").json
    assert [data["results"][name]["overall"]["n"] for name in "AB"] == [600, 598]
    assert [warned(data)[code]["ids"] for code in ("missing_labels", "uncertain_labels")] == [
        ["x0000"],
        ["x0001"],
    ]
    assert list(classify(table, "--finding", "b", "--json").json["results"]) == ["B"]


def test_one_group_in_two_cases_is_one_group(classify):
    outcome = classify(TABLE.assign(sex=TABLE.sex.mask(TABLE.index < 99, TABLE.sex.str.lower())), "--json")
    assert only(outcome.json) == only(classify(TABLE, "--json").json)
    assert "differ only in case" in outcome.err


def test_a_chexpert_file(classify):
    paths = "train/patient" + TABLE.patient_id.str[1:] + "/study" + TABLE.index.astype(str) + "/view1.jpg"
    edema = np.where(TABLE.label, 1, np.resize([-1, np.nan], 600))
    scores = pd.DataFrame({"Path": paths, "Edema": TABLE.prob, "Mass": TABLE.prob})
    metadata = pd.DataFrame({"Path": paths, "Sex": TABLE.sex, "Edema": edema, "Mass": TABLE.label})

    def edema(*flags):
        return classify(scores, "--json", "--finding", "Edema", *flags, metadata=metadata)

    assert "Edema has no negatives" in edema().err and "--blank negative" in edema().err
    overall = only(edema("--blank", "negative", "--uncertain", "negative").json)["overall"]
    assert (values(overall)["auc"], overall["patients"]) == (AUC, TABLE.patient_id.nunique())
    assert only(edema("--blank", "negative").json)["overall"]["n"] == (metadata.Edema != -1).sum()
    ones = only(edema("--blank", "negative", "--uncertain", "positive").json)["overall"]
    assert ones["positives"] == metadata.Edema.notna().sum()


def test_mimics_chain_of_files(classify):
    ids = pd.DataFrame({"dicom_id": TABLE.image_id, "study_id": TABLE.index, "subject_id": TABLE.patient_id})
    ids.assign(split=np.resize(["train", "test"], 600)).to_csv("split.csv", index=False)
    ids[["subject_id", "study_id"]].assign(Mass=TABLE.label)[::-1].to_csv("labels.csv", index=False)
    ids[["subject_id"]].assign(gender=TABLE.sex, stay=range(600)).to_csv("stays.csv", index=False)
    flags = "--json", "--metadata", "split.csv", "--metadata", "labels.csv", "--metadata", "stays.csv"
    scores = ids[["dicom_id"]].assign(prob_Mass=TABLE.prob)
    assert "mixed_splits" in warned(classify(scores, *flags).json)
    data = classify(scores, *flags, "--split", "test").json
    assert only(data) == only(classify(TABLE[1::2], "--by", "sex", "--json").json)
    assert [joined["id"] for joined in data["inputs"]["metadata"]] == ["dicom_id", "study_id", "subject_id"]


def test_classes_get_one_softmax_however_they_are_written(classify):
    rng = np.random.default_rng(0)
    label = rng.choice(["bcc", "mel", "nv"], 600)
    hot = pd.get_dummies(label, dtype=int)
    logits = (hot + rng.normal(size=(600, 3)) + 3 * rng.normal(size=(600, 1))).add_prefix("logit_")
    expected = pytest.approx(roc_auc_score(hot.mel, special.softmax(logits, axis=1)[:, 1]))
    named = logits.assign(sex=TABLE.sex, label=label)
    for table, flag in ((logits.join(hot).assign(sex=TABLE.sex), "--finding"), (named, "--pos-label")):
        assert values(only(classify(table, flag, "mel", "--json").json)["overall"])["auc"] == expected
    assert "some_logits" in warned(classify(named, "--score", "logit_mel", "--json").json)
    guesses = hot.columns[logits.to_numpy().argmax(axis=1)]
    data = classify(
        TABLE[["sex"]].assign(label=label, prediction=guesses), "--pos-label", "mel", "--json"
    ).json
    assert values(only(data)["overall"])["tpr"] == pytest.approx((guesses[label == "mel"] == "mel").mean())
    assert "hard_predictions" in warned(data)


def test_a_threshold_for_each_finding_and_scores_of_any_scale(classify):
    table = TABLE[["sex"]].assign(
        A=TABLE.label, B=TABLE.label, score_A=100 * TABLE.prob, score_B=100 * TABLE.prob
    )
    results = classify(table, "--score-type", "rank", "--threshold", "a=20,B=70", "--json").json["results"]
    for name, cut in (("A", 0.2), ("B", 0.7)):
        found = values(results[name]["overall"])
        assert (found["auc"], found["tpr"]) == (AUC, (TABLE.prob[TABLE.label == 1] >= cut).mean())
        assert "ece" not in found


def test_labels_that_only_resemble_a_finding_are_named_but_not_in_the_report(classify):
    labels = [
        "Effusion Mass",
        "Efusion",
        "see MRN 4471902",
        *TABLE.label[3:].map({1: "Effusion", 0: "No Finding"}),
    ]
    table = TABLE[["image_id", "sex"]].assign(prob_Effusion=TABLE.prob, labels=labels)
    data = classify(table, "--json", "--report", "r.html").json
    assert warned(data)["similar_labels"]["ids"] == ["x0000", "x0001"]
    assert "4471902" not in Path("r.html").read_text()


def test_ages_as_dicom_writes_them_and_groups_to_leave_out(classify):
    ages = ["90+", *TABLE.age[1:].map("{:03}Y".format)]
    found = classify(first("sex", "Unknown").assign(age=ages), "--exclude", "unknown", "--json").json
    assert only(found) == only(classify(first("sex", None).assign(age=[90, *TABLE.age[1:]]), "--json").json)


def test_uncertain_labels_among_classes(classify):
    label = TABLE.label.mask(TABLE.index < 60, -1)
    expected = pytest.approx(roc_auc_score(TABLE.label[60:], TABLE.prob[60:]))
    two = TABLE[["sex"]].assign(label=label, prob_0=1 - TABLE.prob, prob_1=TABLE.prob)
    words = TABLE.assign(label=label.map({1: "malignant", 0: "benign", -1: "uncertain"}))
    for data in (classify(two, "--json").json, classify(words, "--pos-label", "malignant", "--json").json):
        assert (values(only(data)["overall"])["auc"], len(warned(data)["uncertain_labels"]["ids"])) == (
            expected,
            60,
        )
    assert (
        only(classify(two, "--uncertain", "positive", "--json").json)["overall"]["positives"]
        == (label != 0).sum()
    )


def test_a_stray_class_does_not_drop_the_softmax_in_silence(classify):
    table = TABLE[["sex"]].assign(label=["other", *TABLE.label[1:].map({1: ">50%", 0: "<50%"})])
    table["logit_<50%"], table["logit_>50%"] = TABLE.age, TABLE.age + special.logit(TABLE.prob)
    assert "assumed_sigmoid" in warned(classify(table, "--json").json)
    result = classify(table, "--score-type", "softmax", "--threshold", 0.3, "--json").json["results"][">50%"]
    sick = table.label == ">50%"
    assert values(result["overall"])["auc"] == pytest.approx(roc_auc_score(sick, TABLE.prob))
    assert values(result["overall"])["tpr"] == (TABLE.prob[sick] >= 0.3).mean()
    assert result["details"]["threshold"] == pytest.approx(0.3)


def test_odd_rows_are_named_and_codes_stay_text(classify):
    table = first("age", 411).assign(image_id=TABLE.image_id.replace("x0005", "x0004"))
    data = classify(
        table.assign(site=[f"1.{row % 12 + 1}" for row in range(600)]), "--by", "age,site", "--json"
    ).json
    assert [warned(data)[code]["ids"] for code in ("impossible_age", "repeated_ids")] == [
        ["x0000"],
        ["x0004"],
    ]
    assert {"1.1", "1.10"} <= only(data)["attributes"]["site"]["groups"].keys()
    assert "impossible_age" not in warned(classify(table, "--exclude", 411, "--json").json)


def first(column, value):
    return TABLE.assign(**{column: [value, *TABLE[column][1:]]})


@pytest.mark.parametrize(
    ("table", "metadata", "flags", "cause"),
    [
        (first("prob", 1.0000001), None, [], "1 of 600 scores"),
        (first("prob", -1e-9), None, [], "x0000"),
        (first("prob", "high"), None, [], "row 2, column 'prob'"),
        (first("label", 2), None, [], "row 2, column 'label'"),
        (first("age", "old"), None, [], "row 2, column 'age'"),
        (first("sex", "Female"), None, [], "two ways"),
        (TABLE.drop(columns="prob"), None, [], "--score"),
        (TABLE.drop(columns="label"), None, [], "--label"),
        (TABLE.drop(columns=["sex", "age"]), None, [], "--by"),
        (TABLE, None, ["--by", "sx"], "Did you mean 'sex'"),
        (TABLE, None, ["--bins", "age=60,40"], "rising"),
        (TABLE, None, ["--bins", "age"], "age=40,60"),
        (TABLE, None, ["--resamples", 5], "at least 100"),
        (TABLE, None, ["--csv", "preds.csv"], "already an input"),
        (TABLE, None, ["--report", "r.pdf"], "should end in .html"),
        (TABLE, TABLE.assign(image_id=TABLE.image_id + ".png"), [], "x0000.png"),
        (TABLE, first("image_id", "x0001"), [], "column 'age': '67' differs from an earlier row"),
        (
            TABLE,
            TABLE.assign(image_id=TABLE.image_id.replace("x0007", "X0007.png")),
            [],
            "1 of 600 ids do not join",
        ),
        (TABLE, TABLE.assign(patient_id=TABLE.patient_id.to_numpy()[::-1]), [], "for the same 'image_id'"),
        (TABLE, None, ["--by", "patient_id"], "ids in the report"),
        (TABLE, None, ["--shortcut", "patient_id"], "ids in the report"),
        (
            TABLE[["prob"]].assign(id=range(600)),
            TABLE.assign(image_id=range(600), study_id=range(600)[::-1]),
            [],
            "two ways",
        ),
        (
            first("label", "nv").rename(columns={"prob": "prob_nv"}),
            None,
            ["--pos-label", "1"],
            "that class's scores",
        ),
        (TABLE.assign(label="[0, 1, 1]", p_0=0.1, p_1=0.2, p_2=0.3), None, [], "a column of its own"),
        (TABLE, None, ["--exclude", "Unknown"], "no group of sex, age"),
        (TABLE, None, ["--threshold", 4], "A threshold is a probability"),
        (TABLE, None, ["--threshold", "Mass=0.2"], "none for positive"),
        (TABLE, first("sex", "X"), [], "is not what meta.csv has"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(classify, table, metadata, flags, cause):
    outcome = classify(table, *flags, metadata=metadata)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err.splitlines()[-1]
