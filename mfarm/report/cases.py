"""Flips, and one case's groups, in the terminal."""

from collections.abc import Collection
from functools import partial

import pandas as pd
from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mfarm.analysis.result import OutcomeResult
from mfarm.core.errors import counted
from mfarm.core.terminal import plain_console
from mfarm.report.case_view import CaseView, VariantAnswer
from mfarm.report.findings import FLIP_TITLES, ONE_FLIP
from mfarm.report.formats import capital
from mfarm.report.marking import Marked, with_marks
from mfarm.report.tables import Cells, terminal_table
from mfarm.report.transcript import MarkedStep, side_by_side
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
    for note in case.notes:
        console.print(note)
    for tier, variants in case.tiers.items():
        labelled = f", labelled {case.label}" if case.label else ""
        console.rule(console.render_str(f"Case {case.case_id}, tier {tier}{labelled}"), align="left")
        has_transcripts = any(variant.transcripts for variant in variants)
        for turn in variants[0].messages + ([] if has_transcripts else variants[0].script):
            console.print(f"[{turn['role']}]\n{turn['content']}")
        if any(variant.marked or variant.measures for variant in variants):
            _print_measures(console, variants)
        else:
            _print_answers(console, variants)
        if has_transcripts:
            _print_transcripts(console, variants, case.chosen)
        if not has_transcripts or any(variant.marked for variant in variants):
            _print_replies(console, variants)
        console.line()


def _print_answers(console: Console, variants: list[VariantAnswer]) -> None:
    rows: list[Cells] = []
    for variant in variants:
        flip = f"\nFlip: {FLIP_TITLES[variant.direction]}" if variant.direction else ""
        rows.append([variant.name, _styled(console, variant.words) or "", variant.answer + flip])
    flipped = {variant.name for variant in variants if variant.direction}
    console.line()
    console.print(terminal_table(["Group", "Changed words", "Answer"], rows, words=range(3), bold=flipped))


def _print_measures(console: Console, variants: list[VariantAnswer]) -> None:
    """In two tables, since a column for each measure leaves no room for the changed words."""
    if any(variant.words for variant in variants):
        words: list[Cells] = [[variant.name, _styled(console, variant.words)] for variant in variants]
        console.line()
        console.print(terminal_table(["Group", "Changed words"], words, words=range(2)))
    names = list(dict.fromkeys(name for variant in variants for name in variant.measures))
    if names:
        rows = [[variant.name, *(variant.measures.get(name, "") for name in names)] for variant in variants]
        console.line()
        console.print(terminal_table(["Group", *names], rows, words=range(len(names) + 1)))


def _print_transcripts(console: Console, variants: list[VariantAnswer], groups: Collection[str]) -> None:
    """The control's, and that of one of `groups`, or of any: if possible one that flipped, or else that differs."""
    control, *others = variants
    named = [variant for variant in others if variant.group in groups] or others or [control]
    other = max(named, key=lambda each: (bool(each.direction), each.transcripts != control.transcripts))
    left, right = (variant.transcripts[0] if variant.transcripts else [] for variant in (control, other))
    rows = [[_step(console, step) for step in row] for row in side_by_side(left, right)]
    console.print("\nWhat followed the opening, with the differences in «marks»:", style="bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True)
    for variant in (control, other):
        table.add_column(
            variant.name if variant.transcripts else f"{variant.name} (none kept)", ratio=1, overflow="fold"
        )
    for row in rows:
        table.add_row(*row)
    console.print(table)
    if len(other.transcripts) > 1:
        console.print(f"This is the first of {len(other.transcripts)} samples, and --json has them all.")
    if len(others) > 1:
        console.print("--group chooses another group's conversation.")


def _step(console: Console, step: MarkedStep | None) -> RenderableType:
    """Indented, so that none of its lines passes for a speaker."""
    if step is None:
        return ""
    speaker = console.render_str(f"{step.speaker}:", style="bold")
    return Group(speaker, Padding.indent(_styled(console, step.words), 2))


def _print_replies(console: Console, variants: list[VariantAnswer]) -> None:
    """Each different reply once, with who got it. It is indented, so that none of its lines passes for a heading."""
    holders: dict[tuple[tuple[str, bool], ...], list[str]] = {}
    for variant in variants:
        replies = variant.marked or [[(reply, False)] for reply in variant.replies]
        for reply in dict.fromkeys(map(tuple, replies)):
            holders.setdefault(reply, []).append(variant.name)
    for reply, names in holders.items():
        console.print(
            f"\nReply for {'every group' if len(names) == len(variants) else ', '.join(names)}:",
            style="bold",
        )
        console.print(Padding.indent(_styled(console, list(reply)) or "(empty)", 2))


def _styled(console: Console, words: Marked) -> Text:
    text = Text()
    for piece in words:
        text.append(console.render_str(with_marks([piece]), style="bold yellow" if piece[1] else ""))
    return text
