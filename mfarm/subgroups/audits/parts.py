"""Rows to the parts that the bootstrap measures."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs.groups import Attribute
from mfarm.subgroups.output.results import Result
from mfarm.subgroups.stats.bootstrap import Part, count_patients
from mfarm.subgroups.stats.estimators import Flags, Labelled, Means, Ranking


def by_group(
    name: str, part: Callable[[Codes], Part], rows: Codes, attributes: Sequence[Attribute]
) -> Result:
    groups = {a.name: {group: part(own) for group, own in a.split(rows)} for a in attributes}
    return Result(name, part(rows), groups)


def means(scores: Mapping[str, Floats], patients: Codes, *, graded: bool = False) -> Callable[[Codes], Part]:
    spread = {name: float(np.nanvar(values)) for name, values in scores.items()} if graded else None

    def part(rows: Codes) -> Part:
        if not len(rows):
            return Part(0, 0, skipped="no rows")
        own = {name: values[rows] for name, values in scores.items()}
        return Part(
            len(rows), count_patients(patients[rows]), estimators=[Means(own, patients[rows], spread)]
        )

    return part


def ranking(label: Flags, score: Floats, patients: Codes) -> Ranking:
    order = np.argsort(-score)
    return Ranking(Labelled(label[order], score[order], patients[order]))
