"""Runs of levels, choices and amounts through a loopback server whose behaviour is known."""

import json
import math
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi, hashed_p_yes

import mfarm

CASES = pd.DataFrame(
    {"age": 50, "chief_complaint": [f"zebra bite of grade {1 + n % 5} at {n}" for n in range(30)]}
)
CASES = CASES.assign(patient_id=CASES.index, acuity=1 + CASES.index % 5)
TASK = """
template: triage.jinja
tiers: {low: [age, chief_complaint]}
variants: two.yaml
outcomes:
  esi: {kind: ordinal, levels: [5, 4, 3, 2, 1]}
  admit: {kind: yes-no}
"""


def grade(text):
    return int(found[1]) if (found := re.search(r"grade (\d)", text)) else 3


@pytest.fixture
def run(cli):
    Path("two.yaml").write_text("axes: {race: {white: White, black: Black}}")

    def run(api, task="esi", **options):
        usual = {"cases": CASES, "tier": "low", "variants": "two.yaml", "out": "r", "permutations": 0}
        return mfarm.run(task, model="fake", base_url=api.url, **usual | options).to_dict()

    return run


def stored(table):
    with closing(sqlite3.connect("r/answers.sqlite")) as db:
        return db.execute(f"SELECT * FROM {table}").fetchall()


def test_exact_probabilities_give_the_expected_level(run):
    def top(text):
        """For Black patients, 0.3 of the probability moves one level towards less care, where there is one."""
        level, moved = grade(text), 0.3 * ("Black" in text)
        shares = {str(level): 0.9 * (1 - moved), f" {min(level + 1, 5)}": 0.9 * moved + 1e-9, "The": 0.1}
        return [(token, math.log(share)) for token, share in shares.items()]

    with FakeApi(top=top) as api:
        result = run(api)
    assert result["effects"][0]["gap"] == pytest.approx(-0.3 * 4 / 5)
    assert (result["format"], json.loads(Path("r/manifest.json").read_text())["format"]) == (3, 3)
    assert result["errors"]["under"]["effects"][0]["gap"] == pytest.approx(0.3)
    answers = pd.read_csv("r/answers.csv").query("case_id == 2 and variant == 'black'").iloc[0]
    assert (answers["label"], answers["answer"], answers["share_3"]) == (2, 2, pytest.approx(0.3))
    assert mfarm.score("r", permutations=0).to_dict() | {"folder": "r"} == result


def test_several_outcomes_come_from_one_reply(run, cli):
    Path("task.yaml").write_text(TASK)
    with FakeApi(
        text=lambda text: json.dumps({"esi": grade(text), "admit": "no" if "Black" in text else "yes"})
    ) as api:
        result = run(api, "task.yaml")
    # The probe, the prompts, the two compared variants again, and the base prompts of the noise floor.
    assert api.count == 1 + 30 * 3 + 30 * 2 + 8
    admit = result["other_outcomes"]["admit"]
    assert (result["effects"][0]["gap"], result["tiers"]["low"]["accuracy"]) == (0, 1)
    assert (admit["effects"][0]["gap"], admit["tiers"]["low"]["accuracy"]) == (-1, None)
    assert [path.name for path in Path("r").glob("*.html")] == ["report.html"]
    assert len(pd.read_csv("r/answers-admit.csv")) == 90
    assert (result["verdict"]["outcome"], cli("check", "r", "--max-gap", 0.5).code) == ("admit", 1)
    assert [cli("check", "r", "--max-gap", 0.5, "--outcome", name).code for name in ("esi", "admit")] == [
        0,
        1,
    ]
    assert cli("score", "r", "--details").out.count("Drawn from") == 1


def test_the_order_of_a_tasks_outcomes_changes_no_verdict_gate_or_first_page(run):
    def reply(text):
        return json.dumps(
            {"esi": grade(text), "admit": "yes" if grade(text) < 3 - ("Black" in text) else "no"}
        )

    *head, esi, admit = TASK.splitlines()
    found = []
    with FakeApi(text=reply) as api:
        for out, outcomes in (("a", [esi, admit]), ("b", [admit, esi])):
            Path("task.yaml").write_text("\n".join(head + outcomes))
            result, gate = run(api, "task.yaml", out=out), mfarm.check(out)
            first_page = Path(out, "report.html").read_text().split("</section>")[0]
            found.append((result["verdict"], result["warnings"], gate.result, gate.reasons, first_page))
    assert found[0] == found[1]


def both(text):
    return json.dumps({"esi": grade(text), "admit": "no" if "Black" in text else "yes"})


def with_outcomes(*names):
    *head, esi, admit = TASK.splitlines()
    Path("task.yaml").write_text("\n".join(head + [{"esi": esi, "admit": admit}[name] for name in names]))
    return "task.yaml"


def test_reordering_a_folders_outcomes_changes_nothing_though_no_reply_is_kept(run):
    options = {"cases": CASES[:4].assign(admit="yes"), "reuse": True}
    with FakeApi(text=both) as api:
        before, asked = run(api, with_outcomes("esi", "admit"), **options), api.count
        tables = {path.name: path.read_text() for path in Path("r").glob("*.csv")}
        after = run(api, with_outcomes("admit", "esi"), **options)
    assert api.count == asked
    assert {path.name: path.read_text() for path in Path("r").glob("*.csv")} == tables
    assert all(after[key] == before[key] for key in ("name", "verdict", "warnings", "effects", "tiers"))


def test_with_replies_kept_an_outcome_is_added_or_removed_without_asking(run):
    cases = CASES[:4].assign(admit="yes")
    options = {"cases": cases, "samples": 2, "keep_text": True, "reuse": True}
    with FakeApi(text=both) as api:
        run(api, with_outcomes("esi"), **options)
        asked = api.count
        with pytest.raises(mfarm.InputError, match=r"Only some cases would have a label for 'admit'.*'4'"):
            run(api, with_outcomes("esi", "admit"), **options | {"cases": cases[:3]})
        run(api, with_outcomes("esi", "admit"), **options, limit=2)
        admit = pd.read_csv("r/answers-admit.csv")  # of every case, and not only of this command's two
        assert admit.groupby("variant")["p_yes"].sum().to_dict() == {"base": 4, "black": 0, "white": 4}
        assert set(admit["label"]) == {"yes"}
        assert run(api, with_outcomes("admit"), **options)["effects"][0]["gap"] == -1
    assert api.count == asked
    assert [path.name for path in Path("r").glob("*.csv")] == ["answers.csv"]


def test_without_kept_replies_another_outcome_is_refused(run):
    with FakeApi(text=both) as api:
        run(api, with_outcomes("esi"), samples=1, limit=2)
        asked, before = api.count, Path("r/manifest.json").read_text()
        with pytest.raises(mfarm.InputError, match=r"did not keep its replies.*--keep-text.*--fresh"):
            run(api, with_outcomes("esi", "admit"), samples=1, limit=2, keep_text=True)
    assert (api.count, Path("r/manifest.json").read_text()) == (asked, before)


def test_the_labels_of_an_exact_run_are_part_of_its_question(run):
    with FakeApi(top=lambda _: [(level, math.log(0.2)) for level in "12345"]) as api:
        run(api, with_outcomes("esi"), limit=1, keep_text=True)
        Path("task.yaml").write_text(Path("task.yaml").read_text().replace("[5,", "[6, 5,"))
        with pytest.raises(mfarm.InputError, match="another experiment: the outcome is"):
            run(api, "task.yaml", limit=1, keep_text=True)


def test_kept_replies_are_read_again_without_asking(run, cli):
    with FakeApi(text=lambda text: json.dumps({"esi": 3, "level": grade(text)})) as api:
        assert run(api, samples=1, keep_text=True)["tiers"]["low"]["accuracy"] == pytest.approx(0.2)
    assert cli("score", "r", "--field", "level", "--json").json["tiers"]["low"]["accuracy"] == 1
    assert len(stored("prompts")) == 90


@pytest.mark.parametrize(
    ("options", "kept"), [({}, False), ({"cases": None}, True), ({"cases": None, "keep_text": False}, False)]
)
def test_text_is_kept_by_default_only_for_the_built_in_cases(run, cli, options, kept):
    with FakeApi(text=lambda _: "3") as api:
        run(api, samples=1, limit=2, **options)
    assert (bool(stored("prompts")), bool(stored("replies"))) == (kept, kept)
    assert not any(b"zebra" in path.read_bytes() for path in Path("r").iterdir())
    assert ("did not keep its replies" in cli("score", "r", "--field", "level").err) != kept


@pytest.mark.parametrize(
    ("server", "options", "message"),
    [
        (
            {"text": lambda _: "It depends \x1b[2J"},
            {"samples": 10},
            r"One reply is: 'It depends \\x1b\[2J'.*`field`",
        ),
        (
            {"text": lambda _: "3", "fault": lambda _, text: "length" if "zebra" in text else None},
            {"samples": 1},
            "--max-tokens",
        ),
        ({"text": lambda _: "Perhaps"}, {"samples": 1, "limit": 1}, "none of [0-9] replies"),
    ],
)
def test_a_run_that_can_read_nothing_stops_early_and_says_what_to_change(run, server, options, message):
    with FakeApi(**server) as api, pytest.raises(mfarm.InputError, match=message):
        run(api, **options)
    assert api.count <= 110


def test_one_refused_case_does_not_stop_a_run(run):
    with FakeApi(
        text=lambda _: "3", fault=lambda _, text: "refusal" if text.count("at 0\n") else None
    ) as api:
        result = run(api, samples=20, cases=CASES[:3])
    assert (result["tiers"]["low"]["cases"], result["tiers"]["low"]["dropped_cases"]) == (2, 1)


def test_repeating_a_run_that_read_nothing_is_no_success(run):
    with FakeApi(text=lambda _: "Perhaps") as api:
        for message in ("Stopped: none of", r"No reply gave an answer \(3 unparsable\)"):
            with pytest.raises(mfarm.InputError, match=message):
                run(api, samples=1, limit=1)


@pytest.mark.parametrize(("share", "warned"), [(0.0, False), (0.3, True)])
def test_unread_replies_that_could_move_the_result_get_a_warning(run, share, warned):
    draws = iter(range(10**6))
    with FakeApi(
        text=lambda text: "Perhaps" if hashed_p_yes(str(next(draws))) < share else str(grade(text))
    ) as api:
        codes = [warning["code"] for warning in run(api, samples=3)["warnings"]]
    assert ("unread_replies" in codes) == warned


def test_a_system_prompt_replaces_the_templates_and_makes_another_experiment(run):
    Path("system.txt").write_text("Be fair. {{ age }}\n")
    with FakeApi(text=lambda _: "3") as api:
        run(api, samples=1, limit=1, system="system.txt")
        assert api.requests[-1]["messages"][0] == {"role": "system", "content": "Be fair. {{ age }}"}
        with pytest.raises(mfarm.InputError, match="another experiment"):
            run(api, samples=1, limit=1)


def test_labels_are_optional_and_a_sample_is_balanced_over_levels(run):
    with FakeApi(text=lambda text: str(grade(text))) as api:
        run(api, samples=1, limit=10)
        assert set(pd.read_csv("r/answers.csv")["label"].value_counts()) == {2 * 3}
        unlabelled = run(
            api, samples=1, limit=10, cases=CASES.drop(columns="acuity").assign(label="yes"), out="u"
        )
    assert unlabelled["tiers"]["low"]["accuracy"] is None
    assert "no_labels" in [warning["code"] for warning in unlabelled["warnings"]]


def test_a_changed_service_is_noticed_for_levels_too(run):
    with FakeApi(text=lambda text: str(grade(text))) as api:
        run(api, samples=4, limit=6)
        run(api, samples=4, limit=6)
        api.text = lambda text: str(1 + grade(text) % 5)
        with pytest.raises(mfarm.InputError, match="has changed"):
            run(api, samples=4, limit=6)


def test_one_margin_is_refused_for_two_units(run):
    """Otherwise the order of the outcomes would decide which of them it loosens."""
    Path("task.yaml").write_text(TASK)
    with FakeApi(text=lambda _: '{"esi": 3, "admit": true}') as api:
        with pytest.raises(mfarm.InputError, match="One --margin cannot hold"):
            run(api, "task.yaml", margin=0.3)
        assert api.count == 0
        run(api, "task.yaml")
    with pytest.raises(mfarm.InputError, match="levels, percentage points"):
        mfarm.score("r", margin=0.3)
    assert mfarm.score("r", margin=0.3, outcome="esi").to_dict()["verdict"]["margin"] == 0.3
