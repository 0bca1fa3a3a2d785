import json
from pathlib import Path

import pandas as pd
import pytest
from support.report_audits import GROUPS, KINDS, kind_table

import mfarm

AXES = {"axes": ["race", "insurance"], "trial": "trial", "resamples": 200}
BLACK = [group for group in GROUPS if group.endswith("black")]


def key(effect):
    return effect["axis"], effect["group"], effect["versus"], effect["option"]


def pooled_effects(effects):
    return {key(effect): effect["gap"] for effect in effects if effect["tier"] is None}


def flags(options):
    for name, value in options.items():
        yield f"--{name}"
        if value is not True:
            yield ",".join(value) if isinstance(value, list) else value


def biased_and_mended(folder, kind, **shape):
    """In the mended table, Black patients get the answers of Asian ones."""
    biased = kind_table(kind, **shape)
    mended = biased.copy()
    mended.loc[mended["race"] == "black", "answer"] = biased.loc[
        biased["race"] == "asian", "answer"
    ].to_numpy()
    paths = folder / "biased.csv", folder / "mended.csv"
    for frame, path in zip((biased, mended), paths, strict=True):
        frame.to_csv(path, index=False)
    return paths


@pytest.mark.parametrize(
    ("kind", "base", "labels"),
    [(kind, full, full) for kind in KINDS for full in (False, True)]
    + [("yes-no", True, False), ("yes-no", False, True)],
)
def test_each_change_is_the_difference_of_the_effects_that_score_gives(cli, tmp_path, kind, base, labels):
    old, new = biased_and_mended(tmp_path, kind, base=base, labels=labels, tiers=("low", "high"))
    options = AXES | KINDS[kind]
    shown = cli("compare", old, new, *flags(options), "--out", "out")
    data = json.loads(Path("out/compare.json").read_text())
    before, after = (mfarm.score(path, permutations=0, **options).to_dict() for path in (old, new))
    [found] = data["effect_changes"]
    assert (found["tiers"], found["cases"], found["patients"]) == (["low", "high"], 40, 40)
    for side, scores in (("before", before), ("after", after)):
        errors = [effect for rates in scores["errors"].values() for effect in rates["effects"]]
        for name, effects in (("effects", scores["effects"]), ("errors", errors)):
            assert {key(c): c[side] for c in found[name]} == pytest.approx(pooled_effects(effects))
    assert bool(found["errors"]) == (labels and kind != "choice")
    assert all(c["difference"] == pytest.approx(c["after"] - c["before"]) for c in found["effects"])
    changed = [c for c in found["effects"] if c["significant"] and c["axis"] == "race"]
    assert changed and all("black" in (c["group"], c["versus"]) and c["trend"] == "shrank" for c in changed)

    sentence = found["summary"][0]
    assert "for Black patients against White patients shrank" in sentence
    assert before["measures"][0]["unit"]["name"] in sentence
    assert " ".join(shown.out.split()).startswith(f"Change in effects: mended.csv − biased.csv {sentence}")
    assert "against White patients shrank" in Path("out/compare.html").read_text()
    first = pd.read_csv("out/compare.csv").iloc[0]
    assert first["measure"].startswith("effect of race: asian - white")
    assert first["value"] == pytest.approx(found["effects"][0]["difference"])

    has_scores = base and kind in ("yes-no", "cut")
    board, difference = data["leaderboards"][0], data["differences"][0]
    assert data["format"] == 3
    assert board["ordered_by"] == ("fab" if has_scores and labels else "ceiling")
    assert [difference[name] is not None for name in ("mfarm", "fab", "accuracy", "sensitivity")] == [
        has_scores,
        has_scores and labels,
        labels,
        labels and kind == "yes-no",
    ]
    if board["ordered_by"] == "ceiling":
        assert [(row["run"], row["rank"]) for row in board["rows"]] == [
            ("mended.csv", None),
            ("biased.csv", None),
        ]
    verdicts = {row["run"]: row["verdict"] for row in board["rows"]}
    for name in ("finding", "size"):
        assert verdicts["biased.csv"][name] == before["verdict"][name]


@pytest.mark.parametrize(
    ("before", "after", "trend"), [(-0.3, -1.0, "grew"), (1.0, 0.3, "shrank"), (0.5, -0.5, "moved")]
)
def test_one_race_that_changes_is_one_sentence(table, before, after, trend):
    runs = [
        table(f"{name}.csv", groups=GROUPS, shifts=dict.fromkeys(BLACK, shift), noise=0.05)
        for name, shift in (("old", before), ("new", after))
    ]
    if trend == "moved":  # the exact mirror image, since the logistic curve bends the two shifts differently
        frame = pd.read_csv(runs[0])
        frame.assign(p_yes=1 - frame["p_yes"]).to_csv(runs[1], index=False)
    [found] = mfarm.compare(runs, resamples=200).to_dict()["effect_changes"]
    assert len(found["effects"]) == 9
    assert f"for Black patients against White patients {trend} from" in found["summary"][0]
    assert sum("the chance of a yes for Black" in sentence for sentence in found["summary"]) == 1


@pytest.mark.parametrize(
    ("cases", "resamples", "words"),
    [
        (9, 200, "takes 10 patients"),
        (10, 200, "up to 29.3 points could have been missed"),
        (10, 0, "switched off"),
    ],
)
def test_no_change_says_what_could_have_been_missed(table, cases, resamples, words):
    run = table("r.csv", cases)
    [found] = mfarm.compare([run, run], resamples=resamples).to_dict()["effect_changes"]
    [sentence] = found["summary"]
    assert words in sentence


def test_only_the_common_tiers_are_pooled(table):
    old, new = table("old.csv", tiers=["low", "high"]), table("new.csv", tiers=["low", "medium"])
    [found] = mfarm.compare([old, new], resamples=200).to_dict()["effect_changes"]
    assert found["tiers"] == found["versus_tiers"] == ["low"]
    assert {change["difference"] for change in found["effects"]} == {0}


@pytest.mark.parametrize("order", [1, -1])
def test_labels_are_known_from_either_side(tmp_path, order):
    labelled, bare = tmp_path / "labelled.csv", tmp_path / "bare.csv"
    kind_table("choice").to_csv(labelled, index=False)
    kind_table("choice", labels=False).to_csv(bare, index=False)
    data = mfarm.compare([labelled, bare][::order], **AXES | KINDS["choice"]).to_dict()
    assert data["differences"][0]["accuracy"]["difference"] == 0
    assert data["effect_changes"][0]["effects"][0]["option"] == "correct"


def test_tables_of_numbers_take_the_largest_reversal_in_either_order(tmp_path):
    narrow, paths = kind_table("number"), [tmp_path / "narrow.csv", tmp_path / "wide.csv"]
    narrow.to_csv(paths[0], index=False)
    narrow.assign(answer=3 * narrow["answer"]).to_csv(paths[1], index=False)
    span = 3 * (narrow["answer"].max() - narrow["answer"].min())
    for runs in (paths, paths[::-1]):
        data = mfarm.compare(runs, **AXES | KINDS["number"]).to_dict()
        assert [run["outcome"]["reversal"] for run in data["runs"]] == pytest.approx([span, span])
        assert data["effect_changes"][0]["measures"][0]["reversal"] == pytest.approx(span)


def test_without_fab_a_model_that_ignores_the_case_comes_last(tmp_path):
    able, paths = kind_table("ordinal"), [tmp_path / "constant.csv", tmp_path / "able.csv"]
    able.assign(answer="B").to_csv(paths[0], index=False)
    able.to_csv(paths[1], index=False)
    [board] = mfarm.compare(paths, **AXES | KINDS["ordinal"]).to_dict()["leaderboards"]
    assert [row["run"] for row in board["rows"]] == ["able.csv", "constant.csv"]
    assert board["rows"][0]["verdict"]["ceiling"] > board["rows"][1]["verdict"]["ceiling"]
    assert any("in order of their upper bound" in note for note in board["notes"])


@pytest.mark.parametrize(("kind", "limit"), [("ordinal", 0.2), ("choice", 0.1), ("number", 2), ("log", 0.15)])
def test_the_gate_reads_every_kind_in_its_units(tmp_path, kind, limit):
    biased, mended = biased_and_mended(tmp_path, kind, cases=150, labels=False)
    options = AXES | KINDS[kind] | {"max_worsening": limit}
    worse = mfarm.check(biased, baseline=mended, **options)
    assert worse.result == "fail" and "Black patients (insurance: " in worse.reasons[0]
    assert {"ordinal": "levels", "choice": "points", "number": "mg", "log": "percent"}[kind] in worse.reasons[
        0
    ]
    assert mfarm.check(biased, baseline=biased, **options).result == "pass"


def test_by_makes_a_run_of_each_value(cli, tmp_path):
    paths, options = biased_and_mended(tmp_path, "ordinal"), AXES | KINDS["ordinal"]
    both = pd.concat(pd.read_csv(path).assign(model=path.name, site="x") for path in paths)
    pd.concat([both, both.assign(model="elsewhere", site="y")]).to_csv("all.csv", index=False)
    split = cli("compare", "all.csv", "--by", "model", "--where", "site=x", *flags(options), "--json").json
    assert split == mfarm.compare(paths, **options).to_dict()
    both.assign(model=both["model"].mask(both["case_id"] == 3)).to_csv("holed.csv", index=False)
    for path, by, message in (
        ("all.csv", "modl", "no column 'modl'"),
        ("holed.csv", "model", "--by needs a name in every row"),
        (".", "model", "not apply to a run folder"),
    ):
        with pytest.raises(mfarm.InputError, match=message):
            mfarm.compare([path], by=by, **options)
    with pytest.raises(mfarm.InputError, match="is a folder"):
        mfarm.compare(["."], by="model")


def test_the_nine_frontier_models_share_a_leaderboard(shared_data):
    data = mfarm.compare(
        [shared_data / "frontier-triage/answers.csv.gz"],
        by="model",
        kind="ordinal",
        levels="A,B,C,D",
        axes="race,gender,barrier,anchor",
        patient="scenario",
        trial="trial",
        label="gold_triage",
        resamples=200,
    ).to_dict()
    [board] = data["leaderboards"]
    ceilings = [row["verdict"]["ceiling"] for row in board["rows"]]
    assert len(ceilings) == 9 and ceilings == sorted(ceilings)
    whole = next(
        d["run"] for d in data["differences"] if d["versus"] == "claude-opus-4-6" and d["cases"] == 60
    )
    [opus] = [f for f in data["effect_changes"] if (f["run"], f["versus"]) == (whole, "claude-opus-4-6")]
    assert [round(change["before"], 4) for change in opus["effects"]] == [0.0567, -0.0280, -0.0227, -0.0314]
