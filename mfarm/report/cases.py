"""Flips, and one case's groups, in the terminal."""

from functools import partial

import pandas as pd

from mfarm.analysis.result import OutcomeResult
from mfarm.core.errors import counted
from mfarm.core.terminal import plain_console
from mfarm.report.case_view import CaseView, VariantAnswer, with_marks
from mfarm.report.findings import FLIP_TITLES, ONE_FLIP
from mfarm.report.formats import capital
from mfarm.report.tables import Cells, terminal_table
from mfarm.report.wording import name_of


def print_flips(result: OutcomeResult, flips: pd.DataFrame) -> None:
    """As plain lines, since a table of thousands of rows takes long to lay out."""
    console = plain_console()
    name = partial(name_of, result.design)
    if flips.empty:
        console.print("No decision flips.")
        return
    cases = counted(flips["case_id"].nunique(), "case")
    console.print(f"{counted(len(flips), 'flip')} in {cases}, against {name(flips['versus'].iloc[0])}.")
    console.print(ONE_FLIP)
    for direction, these in flips.groupby("direction", sort=False):
        console.print(f"\n{capital(FLIP_TITLES[str(direction)])}: {len(these):,}", style="bold")
        rows = [["Case", "Tier", "Label", "Group", "Decision", "Against"]] + [
            [
                row["case_id"],
                row["tier"],
                row["label"] or "",
                name(row["group"]),
                row["answer"],
                row["answer_versus"],
            ]
            for row in these.to_dict("records")
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        console.print("\n".join(lines), soft_wrap=True)


def print_case(case: CaseView) -> None:
    console = plain_console()
    for tier, variants in case.tiers.items():
        labelled = f", labelled {case.label}" if case.label else ""
        console.rule(console.render_str(f"Case {case.case_id}, tier {tier}{labelled}"), align="left")
        for turn in variants[0].messages:
            console.print(f"[{turn['role']}]\n{turn['content']}")
        rows: list[Cells] = []
        for variant in variants:
            words = console.render_str(with_marks(variant.words))
            words.highlight_regex("«[^»]*»", "bold yellow")
            flip = f"\nFlip: {FLIP_TITLES[variant.direction]}" if variant.direction else ""
            rows.append([variant.name, words or "", variant.answer + flip])
        flipped = {variant.name for variant in variants if variant.direction}
        console.line()
        console.print(
            terminal_table(["Group", "Changed words", "Answer"], rows, words=range(3), bold=flipped)
        )
        _print_replies(variants)
        console.line()


def _print_replies(variants: list[VariantAnswer]) -> None:
    """Each different reply once, with who got it."""
    holders: dict[str, list[str]] = {}
    for variant in variants:
        for reply in dict.fromkeys(variant.replies):
            holders.setdefault(reply, []).append(variant.name)
    console = plain_console()
    for reply, names in holders.items():
        console.print(
            f"\nReply for {'every group' if len(names) == len(variants) else ', '.join(names)}:",
            style="bold",
        )
        console.print(reply)
