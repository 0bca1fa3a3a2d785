"""How often `mfarm trend` reports growth in simulated monthly audits, where there is some and where not.

python benchmarks/trend_calibration.py [--series 200]

Each row is that many series. "Any change" counts growth, shrinking and changes of side in every gap of every
check, so in a steady world it is the whole risk of a false alarm. "Bound holds" is how often the growth that
could have been missed is at least the planted gap's true growth. Every month numbers its patients alike.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.trends import MONTH, TWO_GROUPS, months, statuses

RISING = [at / 100 for at in range(7)]
BINARY = replace(TWO_GROUPS, answers="0/1")
FOUR = replace(MONTH, groups="four")
# Title: each month's true gap, the world, and the share of patients who are the same each month.
WORLDS = {
    "1 point a month; 12 groups": (RISING, MONTH, 0),
    "1 point a month; 2 groups": (RISING, TWO_GROUPS, 0),
    "1 point a month; 2 groups; 0/1 answers": (RISING, BINARY, 0),
    "1 point a month; 2 groups; 30 patients": (RISING, replace(TWO_GROUPS, patients=30), 0),
    "3 points in the last month; 2 groups": ([0] * 6 + [0.03], TWO_GROUPS, 0),
    "3 points between two audits; 2 groups": ([0, 0.03], TWO_GROUPS, 0),
    "Shrinking by 1 point a month; 2 groups": (RISING[::-1], TWO_GROUPS, 0),
    "Steady at 0; 12 groups": ([0] * 7, MONTH, 0),
    "Steady at 8 points; 4 groups": ([0.08] * 7, FOUR, 0),
    "Steady at 0; 2 groups": ([0] * 7, TWO_GROUPS, 0),
    "Steady at 0; same patients": ([0] * 7, TWO_GROUPS, 1),
    "Steady at 8 points; same patients": ([0.08] * 7, TWO_GROUPS, 1),
    "Steady at 8 points; half are the same, some return": (
        [0.08] * 7,
        replace(TWO_GROUPS, repeated=True),
        0.5,
    ),
    "Steady at 0; saturated answers; 4 groups": ([0] * 7, replace(FOUR, answers="saturated"), 0),
    "Steady at 0; 0/1 answers": ([0] * 7, BINARY, 0),
    "Steady at 8 points; 0/1 answers": ([0.08] * 7, BINARY, 0),
    "Steady at 8 points; 0/1 answers; same patients": ([0.08] * 7, BINARY, 1),
    "Steady at 3 points of rare reversals": ([0.03] * 7, replace(BINARY, reversed_from=1), 0),
    "Steady at 8 points; 0/1 answers; 15 patients": ([0.08] * 7, replace(BINARY, patients=15), 0),
    "Steady at 8 points; two audits": ([0.08] * 2, TWO_GROUPS, 0),
}


def rates(gaps, world, kept, series):
    rng, rows = np.random.default_rng(0), []
    for _ in range(series):
        found = statuses(months(rng, gaps, world, kept))
        planted = next(each for key, each in found.items() if each.is_main and key.group == world.planted)
        rows.append(
            [
                planted.status == "growing",
                any(each.status == "growing" for each in found.values()),
                any(each.step for each in found.values()),
                planted.course.most_growth >= abs(gaps[-1]) - abs(gaps[0]),
            ]
        )
    return np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=200)
    series = parser.parse_args().series
    print("| World | The planted gap is growing | Any gap is growing | Any change | Bound holds |")
    print("|---|---|---|---|---|")
    for title, world in WORLDS.items():
        print(f"| {title} | {' | '.join(f'{rate:.1%}' for rate in rates(*world, series))} |", flush=True)


if __name__ == "__main__":
    main()
