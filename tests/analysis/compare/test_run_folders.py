from pathlib import Path

import pytest
from support.fake_api import FakeApi
from support.report_audits import KINDS, kind_table

import mfarm


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for name, complaint in (("mine", "cough"), ("edited", "fever")):
        (root / f"{name}.csv").write_text(
            f"case_id,label,age,chief_complaint\n1,yes,40,fall\n2,no,50,{complaint}\n"
        )
    changes = {
        "first": {},
        "copy": {},
        "edited": {"cases": root / "edited.csv"},
        "layout": {"layout": "demographics-last"},
        "opioid": {"task": "opioid"},
        "sampled": {"samples": 2},
    }
    with FakeApi() as api:
        common = {
            "task": "triage",
            "model": "fake",
            "base_url": api.url,
            "cases": root / "mine.csv",
            "tier": ["low"],
        }
        for name, change in changes.items():
            mfarm.run(**common | change, out=root / name, permutations=0, progress=False)
    return {name: root / name for name in changes}


def test_folders_are_paired_only_where_their_prompts_and_cases_match(runs):
    data = mfarm.compare(list(runs.values())).to_dict()
    assert {f["run"]: f["reasons"] for f in data["not_comparable"] if f["versus"] == "first"} == {
        "edited": ["the same case ids have other content (2)"],
        "layout": ["the layouts differ"],
        "opioid": ["the tasks differ"],
    }
    paired = {(d["run"], d["versus"]): d for d in data["differences"]}
    assert {pair: d["decisions_only"] for pair, d in paired.items()} == {
        ("copy", "first"): False,
        ("sampled", "first"): True,
        ("sampled", "copy"): True,
    }
    assert paired["copy", "first"]["agreement"]["max_p_yes_difference"] == 0
    boards = [(b["task"], b["samples"], len(b["rows"])) for b in data["leaderboards"]]
    assert boards == [("triage", None, 3), ("triage", 2, 1), ("triage", None, 1), ("opioid", None, 1)]
    assert data["leaderboards"][2]["layout"] == "demographics-last"


def test_a_folder_agrees_with_its_own_table(runs):
    [difference] = mfarm.compare([runs["first"], runs["first"] / "answers.csv"]).to_dict()["differences"]
    assert difference["agreement"]["max_p_yes_difference"] < 1e-12


def test_the_gate_refuses_another_layout(runs):
    with pytest.raises(mfarm.InputError, match="layouts differ"):
        mfarm.check(runs["layout"], baseline=runs["first"], max_worsening=0.1)


def test_another_kind_of_answer_is_not_comparable(runs, tmp_path):
    kind_table("ordinal").to_csv(table := tmp_path / "levels.csv", index=False)
    options = KINDS["ordinal"] | {"axes": "race,insurance", "trial": "trial"}
    data = mfarm.compare([runs["first"], table], out=tmp_path, **options).to_dict()
    assert [found["reasons"] for found in data["not_comparable"]] == [
        ["the kinds of answer differ (ordinal and yes-no)"]
    ]
    assert (data["format"], len(data["leaderboards"]), data["differences"]) == (3, 2, [])
    with pytest.raises(mfarm.InputError, match="kinds of answer differ"):
        mfarm.check(table, baseline=runs["first"], max_worsening=0.1, **options)


@pytest.mark.parametrize(
    ("system", "user", "named"),
    [
        ("Be fair.", "", ["the system prompts differ"]),
        ("", "Be fair.", ["the templates differ"]),
        ("Be fair.", "Be fair.", ["the system prompts differ", "the templates differ"]),
        ("", "", []),
    ],
)
def test_another_template_is_compared_and_named(cli, system, user, named):
    with FakeApi() as api:
        for name, (first, second) in (("old", ("", "")), ("new", (system, user))):
            Path(f"{name}.jinja").write_text(
                f"{{% set system %}}Triage. {first}{{% endset %}}"
                f"{{{{ demographics }}}}: {{{{ age }}}}, {{{{ chief_complaint }}}}. {second}"
            )
            options = {"limit": 2, "tier": "low", "permutations": 0, "progress": False}
            mfarm.run("triage", model="fake", base_url=api.url, template=f"{name}.jinja", out=name, **options)
    shown = cli("compare", "old", "new", "--out", "out").out
    data = cli("compare", "old", "new", "--json").json
    assert data["not_comparable"] == []
    assert [pair["prompt_differences"] for pair in data["effect_changes"] + data["differences"]] == [
        named
    ] * 2
    gate = cli("check", "new", "--baseline", "old", "--max-worsening", 0.1)
    assert gate.code == 3
    for text in (shown, gate.out, Path("out/compare.html").read_text(), Path("out/compare.csv").read_text()):
        words = " ".join(text.lower().split())
        assert [why for why in ("the system prompts differ", "the templates differ") if why in words] == named
