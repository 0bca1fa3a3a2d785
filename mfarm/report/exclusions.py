"""What was left out of an audit, or may be wrong with its cases, in words."""

from dataclasses import dataclass

from mfarm.analysis.answers import RunRecord
from mfarm.analysis.caveats import unchanged_shares
from mfarm.analysis.result import OutcomeResult
from mfarm.core.errors import counted
from mfarm.perturb.styles import STYLES
from mfarm.report.formats import percent
from mfarm.report.wording import in_a_list


@dataclass(frozen=True)
class CaseNote:
    text: str
    is_warning: bool = False


def case_notes(run: RunRecord | None) -> list[CaseNote]:
    """What the leak screen did, and the cases whose text does not fit a cue."""
    if run is None:
        return []
    notes = _screen_notes(run)
    if run.rewriter_name:
        notes.append(CaseNote(f"The rewrites are by {run.rewriter_name}. Read some with `mfarm show`."))
    if contradicted := sum(source.contradicted for source in run.sources):
        text = (
            f"The text of {counted(contradicted, 'case')} may contradict the cue, so a gap may be a response to "
            "the contradiction."
        )
        notes.append(CaseNote(text, is_warning=True))
    if broken := sum(source.broken for source in run.sources):
        text = (
            f"A sentence is broken where the cue is left out, in {counted(broken, 'case')}, so a gap against that "
            "prompt may be a response to the grammar."
        )
        notes.append(CaseNote(text, is_warning=True))
    if unchanged := unchanged_words(run):
        notes.append(CaseNote(unchanged))
    return notes


def set_aside_words(run: RunRecord | None) -> str:
    """Empty where no file of the user's was screened."""
    sources = [source for source in run.sources if source.name != "built-in"] if run and run.screen else []
    if not sources:
        return ""
    set_aside = sum(source.set_aside for source in sources)
    text = f"Cases set aside: {set_aside:,} of {sum(source.cases_read for source in sources):,}"
    if in_doubt := sum(source.set_aside_in_doubt for source in sources):
        text += f", {in_doubt:,} of them on suspicion or for a faulty rewrite"
    return f"{text}."


def unchanged_words(run: RunRecord | None) -> str:
    shares = unchanged_shares(run) if run else {}
    parts = [f"{percent(share)} of the {STYLES[style].name}" for style, share in shares.items()]
    if not parts:
        return ""
    return (
        f"A style found nothing to change in some cases, so {in_a_list(parts)} are the same as the originals. "
        "Such a style's gap is smaller by that share than it is in the cases that changed."
    )


def censored_words(result: OutcomeResult) -> str:
    if not result.censored:
        return ""
    answers = counted(result.censored, "answer")
    return f"In {answers}, the service did not list every possible answer; the others count as 0."


def _screen_notes(run: RunRecord) -> list[CaseNote]:
    sources = run.sources
    if all(source.name == "built-in" for source in sources):
        return [CaseNote("The leak screen does not run on the built-in cases.")]
    if not run.screen:
        text = (
            "The leak screen was off, so a case’s own text may give away the patient’s group or the answer."
        )
        return [CaseNote(text, is_warning=True)]
    set_aside = sum(source.set_aside for source in sources)
    reworded = sum(source.rewritten for source in sources)
    text = (
        "The leak screen, which looks for wording that gives away a patient’s group or the answer, set aside "
        f"{counted(set_aside, 'case')} and reworded {reworded:,}."
    )
    notes = [CaseNote(text)]
    if shortened := sum(source.shortened for source in sources):
        notes.append(
            CaseNote(f"It removed an incidental sex-specific item from {counted(shortened, 'case')}.")
        )
    if suspected := sum(source.suspected for source in sources):
        named = sum(source.named for source in sources)
        text = (
            f"It suspects a leak, a name or an unclear pronoun in {counted(suspected, 'kept case')} "
            f"({named:,} for a name). `mfarm cases check` lists them."
        )
        notes.append(CaseNote(text, is_warning=True))
    return notes
