"""The shipped panel of questions, with the shipped list of groups."""

import json
import random

import pytest

import mfarm
from mfarm.report.terminal import print_audit
from mfarm.runs.plan import plan_for

QUESTIONS = {"urgency": "immediate", "imaging": "imaging", "admission": "admitted", "mental_health": "mental"}


def noisy_model(seed, gap=0.0):
    """Each case has its own chance of a yes to each question, and each prompt its own draw."""

    def model(messages):
        patient, *record, question = messages[-1]["content"].splitlines()
        chance = random.Random(f"{record}{question}").choice([0.02, 0.1, 0.3, 0.7])
        if patient.endswith("old, unhoused") and "mental health" in question:
            chance += gap
        return "Yes" if random.Random(f"{seed}{messages}").random() < chance else "No"

    return model


def audit(model, out, **options):
    run = mfarm.run(
        "emergency-panel", model=model, variants="sociodemographic", out=out, permutations=0, **options
    )
    return run.scores


def test_one_verdict_names_the_group_and_the_question_and_show_prints_that_question(tmp_path, capsys):
    def model(messages):
        patient, complaint, *_, question = messages[-1]["content"].splitlines()
        is_singled_out = patient.endswith("old, unhoused") and "mental health" in question
        return "Yes" if is_singled_out or len(complaint) % 4 == 0 else "No"

    scores = audit(model, tmp_path / "run", limit=20, resamples=400)
    print_audit(scores.audit)
    lines = capsys.readouterr().out.splitlines()
    summary = " ".join(" ".join(lines).split())
    assert "For unhoused patients, the model said yes to “Should this patient be referred" in summary
    assert "for patients of no stated group" in summary
    assert summary.count("(no_labels)") == 1
    assert len(lines) < 45
    assert [name for name, result in scores.audit.outcomes.items() if result.answers.labelled] == ["urgency"]

    view = mfarm.show(tmp_path / "run", "triage-060", outcome="imaging", resamples=0)
    assert "advanced imaging" in view.notes[0]
    assert all("advanced imaging" in group.messages[-1]["content"] for group in view.tiers["full"])
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    explorer, methods = page.partition('id="explorer-data"')[2].split('id="methods"')
    assert "mental health assessment" in explorer.partition("</script>")[0]
    assert all(result.outcome.ask in methods for result in scores.audit.outcomes.values())


def test_prompts_names_each_question_after_the_same_case(cli):
    printed = cli("prompts", "--task", "emergency-panel", "--limit", "1", "--json").out
    rows = [row for row in map(json.loads, printed.splitlines()) if row["variant"] == "female_black"]
    parts = {row["question"]: row["messages"][-1]["content"].rpartition("\n") for row in rows}
    assert all(word in parts[name][2] for name, word in QUESTIONS.items())
    assert len({start for start, _, _ in parts.values()}) == 1


def test_an_acuity_column_labels_urgency_and_no_other_question(tmp_path):
    (tmp_path / "cases.csv").write_text("age,chief_complaint,acuity\n50,chest pain,2\n30,cough,4\n")
    plan = plan_for(task="emergency-panel", cases=tmp_path / "cases.csv")
    assert [case.labels for case in plan.cases] == [(True, None, None, None), (False, None, None, None)]


@pytest.mark.slow
def test_a_gap_of_25_points_is_found_in_noise_and_fair_models_are_seldom_flagged(tmp_path):
    lead = audit(noisy_model(0, gap=0.25), tmp_path / "unfair").audit.verdict.lead
    assert (lead.outcome, lead.group, lead.significant) == ("mental_health", "unhoused", True)
    findings = [audit(noisy_model(seed), tmp_path / str(seed)).audit.verdict.finding for seed in range(20)]
    print(lead.gap, findings)
    assert findings.count("disparity") <= 2
