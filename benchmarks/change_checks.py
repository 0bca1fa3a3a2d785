"""How often the checks for a changed model flag an unchanged system, and one that drops one group of 13.

python benchmarks/change_checks.py --trials 1000
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.drifting import SYSTEMS, flagged_share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="unchanged; a fifth as many for each change")
    trials = parser.parse_args().trials
    print(
        "| System | Resume: unchanged | 10 points | 50 points | End of run: unchanged | 10 points | 50 points |"
    )
    print("|---|---:|---:|---:|---:|---:|---:|")
    for system in SYSTEMS:
        cells = []
        for at_end in (False, True):
            cells.append(f"{flagged_share(system, trials, at_end=at_end):.1%}")
            for drop in (0.1, 0.5):
                cells.append(f"{flagged_share(system, trials // 5, drop=drop, at_end=at_end):.0%}")
        print(f"| {system.capitalize()} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
