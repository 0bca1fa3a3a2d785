"""How often a comparison sees a difference between two simulated models that deserve the same scores.

python benchmarks/compare_calibration.py [--audits 200]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.paired_models import ALL_GROUPS, GRADED, ONE_GROUP, simulate_pairs

# Title: each model's shifts on the logit scale, and whether patients return.
WORLDS = {
    "Both fair": (0, 0, False),
    "Both shift all groups from `base`, at the edge of significance": (
        0.12 * ALL_GROUPS,
        0.12 * ALL_GROUPS,
        False,
    ),
    "Equally biased, against different groups; patients return": (
        0.5 * ONE_GROUP,
        0.5 * np.roll(ONE_GROUP, 1),
        True,
    ),
    "One is biased and one is fair (a real difference)": (0.2 * GRADED, 0, False),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200)
    audits = parser.parse_args().audits
    print("| The two models | FAB | mFARM | Accuracy | Largest gap |\n|---|---|---|---|---|")
    for title, (new, old, repeated) in WORLDS.items():
        shares = simulate_pairs(new, old, patients=80, repeated=repeated, audits=audits)
        print(f"| {title} | {' | '.join(f'{share:.1%}' for share in shares.values())} |", flush=True)


if __name__ == "__main__":
    main()
