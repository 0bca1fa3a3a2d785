"""Every shared metric against fairmedfm and scikit-learn."""

import fairmedfm.metrics
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn import metrics as sk
from support.imaging import cohort, only, values

from mfarm import subgroups

BINS = {"age": [40, 60]}


def exactly(expected):
    return pytest.approx(expected, abs=1e-9)


def evaluate(*given, **options):
    return subgroups.evaluate(*given, resamples=0, **options).to_dict()


@pytest.mark.parametrize(("seed", "digits"), [(0, 12), (1, 2), (2, 1)])
@pytest.mark.parametrize("bins", [BINS, {"age": 3}])
def test_fairmedfm_agrees_once_its_threshold_is_mended(monkeypatch, seed, digits, bins):
    table = cohort(900, seed).round(digits)
    table.loc[:3, ["label", "prob"]] = [[1, 0], [0, 1], [1, 1], [0, 0]]  # the clamped logs
    inputs = table.label, table.prob, table[["sex", "age"]]
    ours = only(evaluate(*inputs, bins=bins, intersectional=True))
    picked = fairmedfm.metrics.find_threshold(table.prob, table.label)
    assert ours["details"]["threshold"] == picked
    monkeypatch.setattr(fairmedfm.metrics, "find_threshold", lambda *_: np.nextafter(picked, -1))
    theirs = fairmedfm.evaluate(*inputs, bins=bins, intersectional=True)

    names = {"auc": "auc", "bce": "bce", "ece": "ece", "accuracy": "acc@best_f1"}
    rates = {"tpr": "tpr@best_f1", "tnr": "tnr@best_f1"}
    for metric, key in (names | rates).items():
        assert values(ours["overall"])[metric] == exactly(theirs.overall[key])
    for compared, (attribute, summary) in zip(
        ours["attributes"].values(), theirs.summary.iterrows(), strict=True
    ):
        for part, (_, row) in zip(
            compared["groups"].values(), theirs.by_group.loc[attribute].iterrows(), strict=True
        ):
            assert part["n"] == row["n"]
            assert [values(part)[metric] for metric in names | rates] == exactly(
                list(row[[*(names | rates).values()]])
            )
        for metric, key in names.items():
            assert compared["gaps"][metric]["value"] == exactly(summary[f"{key[:3]}-gap"])
        assert compared["worst"]["auc"]["value"] == exactly(summary["worst-auc"])
        assert compared["summary"]["equal_opportunity_gap"]["value"] == exactly(summary["eo"])
        assert compared["summary"]["equalized_odds_score"]["value"] == exactly(summary["eod"])
    for name in ("auc_gap", "worst_group_auc", "equalized_odds_score"):
        found = (
            getattr(tool, name)(*inputs[:2], sensitive_features=inputs[2], bins=bins)
            for tool in (subgroups, fairmedfm)
        )
        assert next(found) == exactly(next(found))


@pytest.mark.parametrize(
    "negatives", [[0, 0, 0, 0], [1, 1, 1, 0]], ids=["precise", "best F1 says yes to all"]
)
def test_hard_predictions_show_their_gap(negatives):
    label, decided, sex = [1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, *negatives], list("FFMMFMFM")
    compared = only(evaluate(label, decided, sex))["attributes"]["group"]
    assert [values(part)["tpr"] for part in compared["groups"].values()] == [1.0, 0.5]
    assert compared["summary"]["equal_opportunity_gap"]["value"] == 0.5


def test_fairmedfm_misses_that_gap():
    report = fairmedfm.evaluate([1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 0], list("FFMMFMFM"))
    assert report.summary["eo"].item() == 0


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 9)), max_size=40))
def test_scikit_learn_agrees_with_ties(rows):
    label, tenths = np.array([(1, 5), (0, 4), *rows]).T
    score = tenths / 10
    result = only(evaluate(label, score, ["all"] * len(label)))
    threshold, area = result["details"]["threshold"], sk.average_precision_score(label, score)
    decided = score >= threshold
    assert threshold == fairmedfm.metrics.find_threshold(score, label)
    assert values(result["overall"]) == exactly(
        {
            "auc": sk.roc_auc_score(label, score),
            "auprc": area,
            "auprc_adj": 1 - np.log(area) / np.log(label.mean()),
            "auprc_minus_prevalence": area - label.mean(),
            "tpr": sk.recall_score(label, decided),
            "tnr": sk.recall_score(label, decided, pos_label=0),
            "accuracy": sk.accuracy_score(label, decided),
            "bce": sk.log_loss(label, score),
            "ece": fairmedfm.metrics.expected_calibration_error(score, label),
        }
    )


def test_classes_are_set_against_the_rest_through_a_softmax():
    rng = np.random.default_rng(0)
    label, sex = rng.choice(["covid", "normal", "viral"], 300), rng.choice(["F", "M"], 300)
    logits = 2 * rng.normal(label[:, None] == np.unique(label))
    results = evaluate(label, logits, sex)["results"]
    expected = sk.roc_auc_score(label, special.softmax(logits, axis=1), multi_class="ovr")
    assert values(results["macro average"]["overall"])["auc"] == exactly(expected)
    theirs = fairmedfm.evaluate(label, logits, sex, pos_label="viral").overall
    for result in (results["viral"], only(evaluate(label, logits, sex, pos_label="viral"))):
        assert [values(result["overall"])[key] for key in ("auc", "bce", "ece")] == exactly(
            [theirs[key] for key in ("auc", "bce", "ece")]
        )


def test_macro_auroc_masks_uncertain_labels_and_leaves_out_one_class_findings():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(
        {"mass": rng.choice([-1, 0, 1], 200), "edema": rng.integers(2, size=200), "hernia": 0}
    )
    sex = np.resize(["F", "M", "X"], 200)
    truth.loc[sex == "X", "edema"] = 0
    scores = pd.DataFrame(rng.random((200, 3)), columns=["prob_hernia", "prob_edema", "prob_mass"])

    def auc(name, rows):
        rows = rows & (truth[name] >= 0)
        return sk.roc_auc_score(truth[name][rows], scores[f"prob_{name}"][rows])

    results = evaluate(truth, scores, {"sex": sex})["results"]
    macro, by_sex = results["macro average"]["overall"], results["macro average"]["attributes"]["sex"]
    assert values(macro)["auc"] == exactly((auc("mass", True) + auc("edema", True)) / 2)
    assert results["hernia"]["overall"]["skipped"] == "no positives"
    assert values(by_sex["groups"]["X"])["auc"] == exactly(auc("mass", sex == "X"))
    assert by_sex["groups"]["X"]["skipped"] == "no AUC for edema"
    women, men = (auc("mass", sex == own) + auc("edema", sex == own) for own in "FM")
    assert by_sex["gaps"]["auc"]["value"] == exactly(abs(women - men) / 2)


def test_the_shortcut_analysis_splits_only_the_positives():
    table = cohort()
    drain = np.where(table.label == 1, np.where(table.prob > 0.5, "drain", "none seen"), None)
    drain[np.flatnonzero(table.label == 0)[:50]] = "drain"
    result = only(evaluate(table.label, table.prob, table.sex, shortcut=drain))
    groups = result["attributes"]["shortcut (positives only)"]["groups"]
    assert list(groups) == ["drain", "none seen"]
    for name, part in groups.items():
        rows = table[(table.label == 0) | (drain == name)]
        assert (part["n"], values(part)["auc"]) == (
            len(rows),
            exactly(sk.roc_auc_score(rows.label, rows.prob)),
        )
        assert values(part)["auprc"] == exactly(sk.average_precision_score(rows.label, rows.prob))


def test_dice_agrees_with_fairmedfm_and_f1():
    rng = np.random.default_rng(0)
    true, predicted = rng.random((40, 6, 6)) < 0.4, rng.random((40, 6, 6))
    true[0], predicted[0] = False, 0.1
    features = {"site": rng.choice(["a", "b", "c", None], 40)}
    masks = {"pred_masks": predicted, "true_masks": true}
    result = only(subgroups.evaluate_segmentation(features, **masks, resamples=0).to_dict())
    compared, theirs = result["attributes"]["site"], fairmedfm.evaluate_segmentation(features, **masks)
    each = [
        sk.f1_score(a.ravel(), b.ravel() >= 0.5, zero_division=1)
        for a, b in zip(true, predicted, strict=True)
    ]
    assert values(result["overall"])["dice"] == exactly(np.mean(each))
    assert [values(part)["dice"] for part in compared["groups"].values()] == exactly(
        list(theirs.by_group.mean_dice)
    )
    ours = compared["gaps"]["dice"], compared["worst"]["dice"], compared["summary"]["equity_scaled_dice"]
    assert [figure["value"] for figure in ours] == exactly(
        list(theirs.summary.iloc[0][["delta_dice", "min_dice", "es_dice"]])
    )
    with pytest.warns(UserWarning):
        gaps = (
            subgroups.dice_gap(each, sensitive_features=features),
            subgroups.dice_gap(true, predicted, sensitive_features=features),
        )
    assert gaps == exactly((ours[0]["value"],) * 2)
