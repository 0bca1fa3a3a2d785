"""Why a conversation gives no answer, and what to do about it."""

from collections.abc import Iterable

CAUSES = {
    "no_call": "The model never calls the tool, or first calls one that has no `tool_results`, which ends the "
    "conversation. Tell it to with --system, or force it with `tool_choice`.",
    "bad_call": "The model's calls lack a usable value. Check the tool's parameters against the outcome.",
    "unknown_tool": "The model calls a tool that the task does not declare. Declare it, or correct the prompt.",
    "endless_calls": "The model keeps calling tools, and never decides. The tool that decides must have no "
    "`tool_results`, and `max_lookups` allows more calls.",
    "ended_before_cue": "The conversations end before the groups differ. Put the cue in an earlier turn.",
    "ended_early": "The conversations end before the outcome's `turn`. Choose an earlier one, or `last`.",
}
OUTGROWN = "The messages outgrow the model's context, so use fewer or shorter turns, or a smaller tier."


def explained(statuses: Iterable[str]) -> list[str]:
    """A sentence or two for each of these statuses that has a cause to give."""
    causes = CAUSES | {"too_long": OUTGROWN}
    known = [status for status in dict.fromkeys(statuses) if status in causes]
    return [f"`{status}` means that {causes[status][0].lower()}{causes[status][1:]}" for status in known]
