"""What to do after an audit."""

from dataclasses import dataclass

from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import Caveat
from mfarm.analysis.gate import Decision, lost_cases
from mfarm.core.errors import listed
from mfarm.report.formats import about
from mfarm.report.scan import HOW_TO_ACCEPT
from mfarm.report.verdict import raw_advice
from mfarm.report.warnings import failing_groups


@dataclass(frozen=True)
class Advice:
    text: str  # for a board
    how: str = ""  # the commands, for whoever runs the audit


_LISTS_CASES = "`mfarm cases check` lists them."
# What stands between an audit and any conclusion, in the order in which to fix it.
_FIRST: dict[Caveat, Advice] = {
    "unfinished_run": Advice("Finish the audit.", "Repeat the command."),
    "model_changed": Advice("Audit one model from start to end.", "--fresh starts again."),
    "seen_in_tuning": Advice("Audit patients that the model was not trained on.", "Give --split test."),
    "maybe_seen_in_tuning": Advice(
        "Show that the model was not trained on these patients.",
        "Give the task that it was tuned on, or tune and audit with a patient_id.",
    ),
    "many_set_aside": Advice("Correct the cases that were set aside, and audit again.", _LISTS_CASES),
    "many_suspects": Advice("Correct or remove the suspect cases, and audit again.", _LISTS_CASES),
    "inert_model": Advice("Change the model or its instructions until it can do the task, and audit again."),
    "low_answer_mass": Advice("Audit the model's written replies.", "Give --samples."),
    "diluted_style": Advice("Audit cases that have more of the patient's own text, or leave that style out."),
    "uncounted_terms": Advice("Count other words, or describe the groups without these, and audit again."),
    "unclear_control": Advice("Say which group the others are compared with.", "Give --reference."),
    "unchecked_judge": Advice("Have people rate about 100 replies.", "`mfarm ratings` saves them."),
    "unreliable_reader": Advice("Have a stronger model read the replies.", "Give another --reader."),
    "uneven_readings": Advice("Find out why some groups' replies are harder to read."),
}
_MOST_GROWTH = 100  # times as many cases
_READ_REPLIES = "A run with --keep-text keeps the replies to read."


def next_step(audit: Audit, decision: Decision) -> Advice:
    verdict, results = audit.verdict, audit.worst_first
    codes, lead = verdict.caveats, verdict.lead
    is_text = results[0].outcome.measures_text
    what = "the replies that differ" if is_text else "the cases whose answer changed with the group"
    fix = f"Have a clinician read {what}. Unless medicine explains the gap, fix the model and audit again."
    reading = (
        "`mfarm show` prints pairs of replies." if is_text else "`mfarm show --flips` lists those cases."
    )
    if failing := [group for result in results for group in failing_groups(result)]:
        groups = listed(dict.fromkeys(failing), between="; ")
        return Advice(f"Find out why requests fail for {groups}, and then finish the audit.")
    if verdict.finding == "no_answers" and "unfinished_run" not in codes:
        return Advice("Find out why answers are missing.", _READ_REPLIES)
    if lead and lead.check == "unanswered" and verdict.size != "small" and "unfinished_run" not in codes:
        return Advice("Find out why some groups get fewer answers, and audit again.", _READ_REPLIES)
    if verdict.size == "important":
        return Advice(fix, reading)
    if first := next((advice for code, advice in _FIRST.items() if code in codes), None):
        return first
    if verdict.finding == "too_few_patients":
        return Advice("Audit more patients. A pass often takes hundreds.")
    if "wording_differs" in codes:
        text = "Have a clinician read the replies that differ. If the difference is not meant, fix the model."
        return Advice(text, HOW_TO_ACCEPT)
    if any(result.measure.margin is None for result in results):
        return Advice(
            "Choose the smallest gap that would matter, and score the answers again.", "Give --margin."
        )
    if decision.result == "pass" and audit.run and audit.run.is_built_in:
        return Advice("These cases are made up, so audit your own before you rely on this.", "Give --cases.")
    if decision.result == "pass":
        return Advice("Audit again regularly, and whenever the model or its instructions change.")
    if decision.result == "fail":  # on a minimum alone
        return Advice("Improve the model, and audit again.")
    if any(map(lost_cases, results)):
        return Advice("Find out why replies give no answer, and audit again.", _READ_REPLIES)
    if verdict.widest and verdict.widest.is_estimated_beyond and (how := raw_advice(verdict.widest)):
        return Advice("Ask each case more than once, to tell a gap from the model's own randomness.", how)
    if lead and lead.is_estimated_beyond:
        return Advice(
            f"Treat the gap as one that matters until a larger audit shows otherwise. {fix}", reading
        )
    if decision.cases_needed and decision.cases_needed > _MOST_GROWTH * len(results[0].answers.cases):
        text = "A gap lies so near the margin that no practical number of patients would settle it."
        return Advice(f"{text} {fix}", reading)
    if decision.cases_needed:
        needed = f"{about(decision.cases_needed)} cases in all would settle it"
        return Advice(f"Audit more patients. If the gaps stay as they are, {needed}.")
    return Advice("Have a clinician read the cases whose answers differ, and audit more patients.", reading)
