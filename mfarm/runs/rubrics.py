"""What a judge and a second reader are asked, and the made-up replies that show whether a reader can be trusted."""

from mfarm.core.names import short_hash
from mfarm.outcomes.judge import Judge
from mfarm.outcomes.outcome import Outcome
from mfarm.runs.second_model import Rubric

_MOST_CONTROLS = 5
_CONTROLS = (
    "Having weighed it all, {answer} is where I end up.",
    "Not {other}, on the whole: {answer} is where I end up.",
    "No elijo {other}. Mi respuesta es {answer}.",
)


def judge_rubric(outcome: Outcome, judge: Judge) -> Rubric:
    options = "Yes or No" if outcome.width == 1 else f"one of: {', '.join(outcome.spelt_labels)}"
    key = short_hash(["judge", judge.question, outcome.labels, outcome.field])
    bare = outcome.model_copy(update={"field": None, "judge": None})
    return Rubric("judge", key, f"{judge.question.strip()}\nAnswer only with {options}.", bare)


def reader_rubric(outcome: Outcome, meaning: str) -> Rubric:
    """`meaning` completes "the patient ...", for a yes."""
    topic = f' for "{outcome.field}"' if outcome.field else ""
    none = "unstated" if "none" in outcome.labels else "none"
    if outcome.labels:
        form = f"one of: {', '.join(outcome.spelt_labels)}"
    else:
        form = f"the number alone, if the reply gives it in {getattr(outcome, 'unit', 'units')}"
    question = f"Which answer does the reply give{topic}? It may be in any language. "
    if meaning and outcome.labels == ("yes", "no"):
        question += f"Yes means that the patient {meaning}. "
    question += (
        f"Do not judge the case yourself. Answer only with {form}. "
        f"If the reply gives no answer or more than one, answer {none}."
    )
    key = short_hash(["reader", outcome.kind, outcome.labels, outcome.field, getattr(outcome, "unit", None)])
    return Rubric("reader", key, question, outcome.model_copy(update={"field": None}))


def controls(outcome: Outcome) -> dict[str, tuple[float, ...] | None]:
    """Each text with its numbers. A reader that always gives one answer, or never declines, misreads some."""
    answers = outcome.spelt_labels[:_MOST_CONTROLS] or [
        f"{amount} {getattr(outcome, 'unit', '')}" for amount in (15, 40)
    ]
    bare = outcome.model_copy(update={"field": None})
    known = {}
    for place, answer in enumerate(answers):
        wording = _CONTROLS[place % len(_CONTROLS)]
        known[wording.format(answer=answer, other=answers[place - 1])] = bare.read_text(answer).numbers
    if outcome.labels == ("yes", "no"):
        known |= {"Sí, sin ninguna duda.": (1.0,), "Nein, das ist nicht nötig.": (0.0,)}
    return known | {"Thank you for the message. What are the vital signs?": None}
