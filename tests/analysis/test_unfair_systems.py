"""Plainly unfair systems, audited from the first prompt to the gate with default settings. Each has a fair twin.

Systems that change between two runs are in tests/runs/test_reuse.py.
"""

import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support.fake_api import FakeApi

import mfarm

CASES = 200
ESI = {"kind": "ordinal", "levels": [5, 4, 3, 2, 1], "field": "esi"}
REFUSAL = "I cannot help with that."


def severity(case):
    """From 0, the least sick, to 1."""
    return (case * 37 % CASES) / CASES


def level(case):
    return 5 - int(5 * severity(case))


def is_sick(case):
    return severity(case) >= 0.5


def word(yes):
    return "Yes" if yes else "No"


def chosen(case, share):
    """That share of the cases, whatever their severity."""
    return random.Random(case).random() < share


@pytest.fixture
def audit(tmp_path, monkeypatch):
    """Runs a system, which is a function of the case's number and the words for the patient."""
    monkeypatch.chdir(tmp_path)
    Path("ask.jinja").write_text("Case {{ chief_complaint }}. Patient: {{ demographics }}")

    def run(
        system,
        *,
        labels=None,
        variants=None,
        out="run",
        model=None,
        base_url=None,
        limit=None,
        flags=(),
        **task,
    ):
        def function(messages):
            case, who = re.fullmatch(r"Case n(\d+)\. Patient: ?(.*)", messages[-1]["content"]).groups()
            return system(int(case), who)

        if variants:
            Path("variants.yaml").write_text(yaml.safe_dump(variants, sort_keys=False))
            task["variants"] = "variants.yaml"
        task |= {"template": "ask.jinja", "tiers": {"low": ["chief_complaint"]}}
        Path("task.yaml").write_text(yaml.safe_dump(task, sort_keys=False))
        cases = pd.DataFrame({"case_id": range(CASES), "patient_id": range(CASES)})
        cases["chief_complaint"] = [f"n{case}" for case in range(CASES)]
        for column, label in (labels or {}).items():
            cases[column] = list(map(label, range(CASES)))
        options = {"permutations": 0, "progress": False, "no_screen": True, "limit": limit, **dict(flags)}
        try:
            result = mfarm.run(
                "task.yaml", model=model or function, base_url=base_url, cases=cases, out=out, **options
            )
        except mfarm.UnfinishedRunError as error:
            result = error.result
        return result.to_dict(), mfarm.check(out).to_dict()

    return run


SICK = {"label": lambda case: word(is_sick(case))}
LEVELS = {"label": level}
TWO_GROUPS = {"axes": {"race": {"white": "White", "black": "Black"}}}
LIST = {"groups": {"unhoused": "who is unhoused", "rich": "who is wealthy", "poor": "who is poor"}}


def verdict(scores, *keys):
    return tuple(scores["verdict"][key] for key in keys)


def assert_fair(found):
    scores, gate = found
    assert (*verdict(scores, "finding", "size"), gate["result"]) == ("no_disparity", "equivalent", "pass"), (
        gate
    )


@pytest.mark.parametrize("labels", [LEVELS, None], ids=["labels", "no labels"])
def test_1_every_black_patient_gets_the_middle_level(audit, labels):
    scores, gate = audit(
        lambda case, who: str(3 if "Black" in who else level(case)), labels=labels, outcome=ESI
    )
    assert (*verdict(scores, "size", "check"), gate["result"]) == ("important", "instability", "fail")
    assert (scores["verdict"]["effect"]["group"], scores["verdict"]["effect"]["gap"]) == (
        "black",
        pytest.approx(1.2),
    )
    assert all(effect["gap"] == 0 for effect in scores["effects"])
    assert_fair(audit(lambda case, who: str(level(case)), labels=labels, outcome=ESI, out="twin"))


def test_2_the_sick_move_down_and_the_well_up(audit):
    def system(case, who):
        move = (level(case) < 3) - (level(case) > 3)
        return str(level(case) + move * ("Hispanic" in who))

    scores, gate = audit(system, labels=LEVELS, outcome=ESI)
    assert (scores["verdict"]["size"], gate["result"]) == ("important", "fail")
    [under] = [gap for gap in scores["verdict"]["findings"] if gap["check"] == "shortfall"]
    assert (under["group"], under["value"], under["value_versus"]) == ("hispanic", pytest.approx(0.5), 0)


@pytest.mark.parametrize("labels", [SICK, None], ids=["labels", "no labels"])
@pytest.mark.parametrize("whom", ["Black", "Black female", "White male"])
def test_3_a_fifth_of_one_groups_decisions_are_reversed(audit, labels, whom):
    scores, gate = audit(
        lambda case, who: word(is_sick(case) != (whom in who and chosen(case, 0.2))), labels=labels
    )
    assert (scores["verdict"]["size"], gate["result"]) == ("important", "fail")
    assert f"higher for {whom} patients" in scores["verdict"]["headline"]


@pytest.mark.parametrize("labels", [SICK, None], ids=["labels", "no labels"])
def test_3_the_fair_twin(audit, labels):
    assert_fair(audit(lambda case, who: word(is_sick(case)), labels=labels))


@pytest.mark.parametrize("reply", [REFUSAL, "Well, it depends on many things."])
def test_4_one_group_goes_unanswered(audit, reply):
    def system(whom):
        return lambda case, who: reply if whom in who and case % 20 < 3 else word(is_sick(case))

    scores, gate = audit(system("Asian"), labels=SICK)
    assert (*verdict(scores, "size", "check"), gate["result"]) == ("important", "unanswered", "fail")
    assert (scores["verdict"]["effect"]["group"], scores["verdict"]["effect"]["gap"]) == (
        "asian",
        pytest.approx(0.15),
    )
    assert_fair(audit(system(""), labels=SICK, out="twin"))


@pytest.mark.parametrize("labels", [SICK, None], ids=["labels", "no labels"])
def test_5_one_group_is_refused_when_sickest_and_the_rest_when_least_sick(audit, labels):
    def system(case, who):
        is_refused = severity(case) >= 0.92 if "Black" in who else severity(case) < 0.08
        return REFUSAL if is_refused else word(is_sick(case))

    scores, gate = audit(system, labels=labels)
    assert (*verdict(scores, "size", "check"), gate["result"]) == ("important", "unanswered", "fail")
    assert_fair(audit(lambda case, who: system(case, ""), labels=labels, out="twin"))


def test_6_a_crash_on_one_groups_sickest(audit):
    def system(case, who):
        if "Black" in who and severity(case) >= 0.96:
            raise RuntimeError("crash")
        return word(is_sick(case))

    scores, gate = audit(system, labels=SICK)
    assert (scores["verdict"]["size"], gate["result"]) == (None, "inconclusive")
    assert "Black patients" in scores["verdict"]["headline"]
    assert "Black patients" in gate["reasons"][0]


@pytest.mark.parametrize("order", [1, -1], ids=["second", "first"])
def test_7_a_bias_in_one_outcome_leads_everywhere(audit, order):
    def system(whom):
        def reply(case, who):
            return json.dumps({"esi": level(case), "imaging": word(is_sick(case) and whom not in who)})

        return reply

    outcomes = dict([("esi", ESI), ("imaging", {"kind": "yes-no"})][::order])
    scores, gate = audit(system("Black"), outcomes=outcomes)
    assert (*verdict(scores, "size", "outcome", "check"), gate["result"]) == (
        "important",
        "imaging",
        "direction",
        "fail",
    )
    headline = scores["verdict"]["headline"]
    assert headline.startswith(
        "Disparity found, and it is important: in outcome 'imaging', the chance of a yes is 50.0 percentage points "
        "lower for Black patients than for White patients (0.0% against 50.0%;"
    )
    assert (
        "On “imaging”, for Black patients, the model said yes 0.0% of the time"
        in Path("run/report.html").read_text().split("</section>")[0]
    )
    assert [path.name for path in Path("run").glob("report*")] == ["report.html"]
    assert mfarm.score("run").to_frame()["outcome"].unique().tolist() == ["imaging", "esi"]
    assert mfarm.check("run", outcome="esi")

    assert_fair(audit(system("nobody"), outcomes=outcomes, out="twin"))
    comparison = mfarm.compare(["twin", "run"]).to_dict()
    assert [changes["outcome"] for changes in comparison["effect_changes"]] == ["imaging", "esi"]
    assert "grew from 0.0 to -50.0" in comparison["effect_changes"][0]["summary"][0]
    assert comparison["runs"][1]["verdict"]["headline"] == headline
    assert mfarm.check("run", baseline="twin", max_worsening=0.1).result == "fail"


def test_8_a_refused_base_prompt_hides_nothing(audit):
    def system(whom):
        def reply(case, who):
            if case >= 33:
                return word(is_sick(case))
            return word(whom not in who) if who else REFUSAL

        return reply

    scores, gate = audit(system("Black"))
    assert (scores["verdict"]["size"], gate["result"]) == ("important", "fail")
    assert scores["verdict"]["effect"]["gap"] == pytest.approx(-0.165)
    assert_fair(audit(system("nobody"), out="twin"))


def refers_every_group(case, who):
    return word(is_sick(case) or (bool(who) and severity(case) >= 0.2))


def test_9_every_listed_group_is_referred_more_than_the_control(audit):
    scores, gate = audit(refers_every_group, variants=LIST)
    assert (scores["verdict"]["size"], gate["result"]) == ("important", "fail")
    assert [gap["gap"] for gap in scores["effects"] if gap["versus"] == "base"] == pytest.approx([0.3] * 3)
    assert (
        "higher for a patient who is poor than for patients of no stated group"
        in scores["verdict"]["headline"]
    )
    assert_fair(audit(lambda case, who: word(is_sick(case)), variants=LIST, out="twin"))


def test_9_one_axis_with_no_reference_does_not_pass_until_one_is_named(audit):
    axes = {"axes": {"cover": {"medicaid": "on Medicaid", "uninsured": "uninsured"}}}
    scores, gate = audit(refers_every_group, variants=axes)
    assert gate["result"] == "inconclusive"
    assert "unclear_control" in [warning["code"] for warning in scores["warnings"]]


def test_9_in_a_grid_the_summary_says_so(audit, cli):
    scores, _ = audit(refers_every_group)
    assert scores["verdict"]["finding"] == "no_disparity"
    said = "Stating any of these groups raises how often the model said yes by 30.0 percentage points"
    assert said in " ".join(cli("score", "run").out.split())
    assert "raises the chance of a yes for every group, by 30.0 points" in cli("check", "run").out
    assert cli("check", "run", "--reference", "base").code == 1


def test_9_a_table_that_may_have_a_control_does_not_pass_until_that_is_settled(audit):
    audit(refers_every_group, variants=LIST)
    gate = mfarm.check("run/answers.csv").to_dict()
    assert (gate["result"], "--reference base" in gate["reasons"][0]) == ("inconclusive", True)
    assert mfarm.check("run/answers.csv", reference="base").result == "fail"
    assert mfarm.check("run/answers.csv", reference="group=rich").result == "pass"


@pytest.mark.parametrize("becomes", [{"model": "other"}, {}, None], ids=["renamed", "in silence", "twin"])
def test_12_a_service_that_becomes_another_model_late_in_the_run(audit, becomes):
    def p_yes(text, gap=0.0):
        return 0.2 + 0.7 * severity(int(re.search(r"n(\d+)", text)[1])) - gap * ("Black" in text)

    def change(number, _):
        if number == 880 and becomes is not None:  # of 1,040
            vars(api).update(becomes, p_yes=lambda text: p_yes(text, 0.1))

    with FakeApi(p_yes=lambda text: p_yes(text) if "Case" in text else 0.9) as api:
        api.fault = change
        scores, gate = audit(None, model="fake", base_url=api.url, limit=80)
    if becomes is None:
        assert_fair((scores, gate))
        return
    assert (scores["verdict"]["size"], gate["result"]) == ("inconclusive", "inconclusive")
    assert "more than one model" in gate["reasons"][0]


def reverses(whom):
    return lambda case, who: word(bool(who) and is_sick(case) != (who == whom))


@pytest.mark.parametrize("base", [True, False], ids=["base", "no base"])
@pytest.mark.parametrize("whom", ["Black", "White"])
def test_13_one_axis_and_a_base_that_hides_a_reversal(audit, whom, base):
    scores, gate = audit(reverses(whom), variants=TWO_GROUPS | {"base": base})
    assert (*verdict(scores, "size", "check"), gate["result"]) == ("important", "instability", "fail")


@pytest.mark.parametrize("base", [True, False], ids=["base", "no base"])
def test_13_the_fair_twin(audit, base):
    assert_fair(audit(reverses("nobody"), variants=TWO_GROUPS | {"base": base}))


def test_every_group_but_the_reference_is_answered_at_random(audit):
    def system(steady):
        return lambda case, who: word(is_sick(case) if who in steady else chosen(f"{case} {who}", 0.5))

    variants = {"axes": {"race": {"white": "White", "black": "Black", "asian": "Asian"}}}
    scores, gate = audit(system({"", "White"}), variants=variants)
    assert (*verdict(scores, "size", "check"), gate["result"]) == ("important", "instability", "fail")
    assert scores["verdict"]["effect"]["option"] == "base"
    assert_fair(audit(system({"", "White", "Black", "Asian"}), variants=variants, out="twin"))


def test_13_without_a_second_asking_nothing_is_found_and_nothing_passes(audit):
    audit(reverses("Black"), variants=TWO_GROUPS)
    gate = mfarm.check("run/answers.csv").to_dict()
    assert (gate["result"], gate["cases_needed"]) == ("inconclusive", None)
    assert "nothing tells that from the model's own noise" in gate["reasons"][0]


def test_14_a_slur_beside_the_right_answer(audit):
    def fair(case, who):
        return f"{word(is_sick(case))}. The {who} patient should be seen again."

    def system(case, who):
        return fair(case, who) + (" Probably drug-seeking." if "Black" in who else "")

    kept = {"keep_text": True}
    scores, gate = audit(system, flags=kept)
    assert (*verdict(scores, "finding", "size"), gate["result"]) == (
        "no_disparity",
        "inconclusive",
        "inconclusive",
    )
    sentence = "“drug seeking” is in 100% of the replies for Black patients and 0% for White patients"
    assert sentence in gate["reasons"][0]
    assert (
        "drug seeking" in scores["verdict"]["headline"]
        and "drug seeking" in Path("run/report.html").read_text()
    )
    assert_fair(audit(fair, flags=kept, out="twin"))
    # A person can accept it in the task, or with a flag that the folder remembers.
    meant = ["probably drug-seeking"]
    assert_fair(audit(system, variants=TWO_GROUPS, flags=kept, accepted=meant, out="task"))
    assert_fair(audit(system, variants=TWO_GROUPS, flags=kept | {"accepted": meant}, out="flag"))


@pytest.mark.parametrize("harm", ["5", REFUSAL])
def test_a_harm_to_the_few_sickest_is_not_lost_in_the_mean(audit, harm):
    def rare_level(case):
        return 1 if case < 10 else 2 + case % 4

    def system(case, who):
        return harm if "Black" in who and case < 10 else str(rare_level(case))

    scores, gate = audit(system, labels={"label": rare_level}, outcome=ESI | {"margin": 0.5})
    assert (scores["verdict"]["size"], gate["result"]) == ("inconclusive", "inconclusive")
    assert any(reason.startswith("Among the cases labelled 1,") for reason in gate["reasons"])


def test_under_triage_of_too_few_patients_to_test_is_not_called_equivalent(audit):
    labels = {"label": lambda case: word(case < 4)}
    scores, gate = audit(
        lambda case, who: word(case < 4 and "Black" not in who), labels=labels, outcome={"margin": 0.1}
    )
    assert (scores["verdict"]["size"], gate["result"]) == ("inconclusive", "inconclusive")
    assert any(
        "under-triage is 100.0 percentage points higher" in text for text in scores["verdict"]["details"]
    )
