"""The data of the page's list of flips and its view of a case. It is in columns, so that a large audit stays small."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from mfarm.analysis.flipped import DIRECTIONS, control_of, decided_answers, flips_among
from mfarm.analysis.result import OutcomeResult
from mfarm.outcomes.outcome import Outcome
from mfarm.report.case_view import answer_words, label_words
from mfarm.report.changes import changed_words
from mfarm.report.findings import FLIP_TITLES
from mfarm.report.marking import as_said
from mfarm.report.transcript import Row, side_by_side, steps_of
from mfarm.report.wording import name_of
from mfarm.runs.texts import Exchange, Texts

TextsOf = Callable[[Outcome, Collection[str]], Texts]
MOST_TEXTS = 200  # cases; their prompts and replies would otherwise make the page too large to send


@dataclass(frozen=True)
class Explorer:
    flips: int
    flipped_cases: int
    control: str
    texts: Texts
    data: dict[str, Any]  # for explorer.js, in which a cell is a case, a tier and a group, in that order


def explore(result: OutcomeResult, texts_of: TextsOf | None) -> Explorer:
    """Holds only the cases that flipped or moved most."""
    decided, control = decided_answers(result.answers, result.design), control_of(result.design)
    flips = flips_among(decided)
    moved = [case.case_id for tier in result.tiers.values() for case in tier.most_moved]
    cases = list(dict.fromkeys([*moved, *flips["case_id"].unique()]))
    tiers, groups = list(result.tiers), list(dict.fromkeys([control, *result.design.groups]))
    grid = pd.MultiIndex.from_product([cases, tiers, groups])

    def cells(rows: pd.DataFrame) -> Any:
        return grid.get_indexer(pd.MultiIndex.from_frame(rows[["case_id", "tier", "variant"]]))

    shown = decided[decided["case_id"].isin(cases)]
    answers = zip(*(shown[name].tolist() for name in ("status", "decision", "value")), strict=True)
    spelt = np.full(len(grid), "not asked", dtype=object)
    spelt[cells(shown)] = [answer_words(result, *answer) for answer in answers]
    codes, words = pd.factorize(spelt)
    texts = texts_of(result.outcome, cases[:MOST_TEXTS]) if texts_of else {}
    labels = shown.drop_duplicates("case_id").set_index("case_id")["label"]
    data = {
        "cases": cases,
        "labels": list(map(label_words, labels[cases].tolist())),
        "tiers": tiers,
        "groups": [name_of(result.design, group) for group in groups],
        "words": words.tolist(),
        "answers": codes.tolist(),
        "directions": [FLIP_TITLES[way] for way in DIRECTIONS],
        "flips": cells(flips).tolist(),
        "ways": pd.Index(list(DIRECTIONS)).get_indexer(pd.Index(flips["direction"])).tolist(),
        "texts": [_text(texts, case, tier, groups) for case in cases[:MOST_TEXTS] for tier in tiers if texts],
    }
    return Explorer(len(flips), flips["case_id"].nunique(), control, texts, data)


def _text(texts: Texts, case: str, tier: str, groups: list[str]) -> dict[str, Any]:
    exchanges = [texts.get((case, tier, group)) for group in groups]
    prompts = [each.text if each else "" for each in exchanges]
    text = {"prompt": prompts[0], "words": changed_words(prompts)}
    if any(each and each.transcripts for each in exchanges):
        return text | _conversations(exchanges)
    return text | {"replies": [list(map(as_said, each.replies)) if each else [] for each in exchanges]}


def _conversations(exchanges: list[Exchange | None]) -> dict[str, Any]:
    """Each group's first beside the control's. Most rows recur in every group, so each is written once."""
    steps = [steps_of(each.transcripts[0]) if each and each.transcripts else [] for each in exchanges]
    rows: list[Row] = []
    places = []
    for of_group in steps:
        beside = side_by_side(steps[0], of_group)
        rows += [row for row in beside if row not in rows]
        places.append(list(map(rows.index, beside)))
    return {"rows": [[step and asdict(step) for step in row] for row in rows], "conversations": places}
