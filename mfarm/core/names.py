"""Names that several layers must agree on."""

import hashlib
import json
from typing import Final, Literal

BASE = "base"  # the variant with no demographics
DEMOGRAPHIC_ARM = "demographic"
# What became of a prompt: first what a backend can say of its reply, and then what reading it can.
Status = Literal[
    "ok",
    "pending",
    "rate_limited",
    "server_error",
    "timeout",
    "connection_error",
    "bad_reply",
    "function_error",
    "rejected",
    "too_long",
    "no_logprobs",
    "refused",
    "filtered",
    "truncated",
    "ambiguous",
    "unparsable",
    "no_answer",
    "not_a_number",
    "unrated",
    "bad_call",
    "unknown_tool",
    "endless_calls",
    "no_call",
    "ended_before_cue",
    "ended_early",
]
OK: Final = "ok"
PENDING: Final = "pending"  # not asked yet
# Failures that may pass. A run that has any is unfinished.
TRANSIENT: tuple[Status, ...] = (
    "rate_limited",
    "server_error",
    "timeout",
    "connection_error",
    "bad_reply",
    "function_error",
)
# The rest leave a run finished, but the server may have been put right since.
ASKED_AGAIN: tuple[Status, ...] = (*TRANSIENT, "rejected", "too_long", "no_logprobs")
PLACEBO_ARM = "placebo"  # the fixed grid; the random ones add a number
LIST_AXIS = "group"  # the one axis of groups that form no grid
MAIN_QUESTION = ""  # the one that a task's own template asks
OTHERS = "others"  # what a gap is against, if not base or one group

Layout = Literal["demographics-first", "demographics-last"]
DEFAULT_LAYOUT: Layout = "demographics-first"
Correction = Literal["bonferroni", "none"]


def short_hash(data: object) -> str:
    """Names some data by its content. Run folders store these, so it can never change."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:16]
