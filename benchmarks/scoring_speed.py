"""Times `mfarm score TABLE --report FILE.html` against a release, and `mfarm compare` of two such tables.

The tables are generated, with repeat visits and real group effects. The commands take turns, so that a change in the
machine's speed falls on all of them. Exits 1 if a target is missed.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

GROUPS = [
    "_".join(levels)
    for levels in product(("female", "male", "intersex"), ("white", "black", "hispanic", "asian"))
]
HERE = Path(__file__).resolve().parents[1]
MOST_OF_RELEASE, MOST_OF_SCORING, MAX_MB = 0.5, 2, 600


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_table(path: Path, cases: int, model: int = 0) -> None:
    """Another `model` gives other answers to the same cases."""
    rng = np.random.default_rng(0)
    patients, severity = rng.integers(2 * cases, size=cases), rng.normal(0, 1.5, cases)
    labels = (severity + rng.logistic(size=cases) > 0).astype(int)
    if model:
        rng = np.random.default_rng(model)
    shifts = np.append(0, rng.normal(0, 0.1, len(GROUPS)))
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["case_id", "patient_id", "tier", "variant", "label", "p_yes"])
        for tier, case in product(("low", "medium", "high"), range(cases)):
            p_yes = 1 / (1 + np.exp(-severity[case] - shifts - rng.normal(0, 0.3, len(shifts))))
            for variant, p in zip(["base", *GROUPS], p_yes.tolist(), strict=True):
                writer.writerow([f"c{case}", f"p{patients[case]}", tier, variant, labels[case], p])


def measure(checkout: Path, arguments: list[str], folder: Path) -> Cost:
    """The whole command, imports included. Bytecode is kept in `folder`, as an installed package keeps its own."""
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": str(checkout),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
    }
    command = [sys.executable, "-m", "mfarm", *arguments]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"mfarm {' '.join(arguments)} failed in {checkout}.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6)


def take_turns(release: Path, cases: int, turns: int, folder: Path) -> dict[str, list[Cost]]:
    write_table(folder / "a.csv", cases)
    write_table(folder / "b.csv", cases, model=1)
    write_table(folder / "short.csv", 100)
    commands = {
        "release": (release, ["score", "a.csv", "--report", "release.html"]),
        "score": (HERE, ["score", "a.csv", "--report", "report.html"]),
        "compare": (HERE, ["compare", "a.csv", "b.csv"]),
    }
    for checkout, page in ((release, "release.html"), (HERE, "report.html")):  # compiles, untimed
        measure(checkout, ["score", "short.csv", "--report", page], folder)
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(turns):
        for name, (checkout, arguments) in commands.items():
            costs[name].append(measure(checkout, arguments, folder))
    if "Disparity found" not in (folder / "report.html").read_text(encoding="utf-8"):
        sys.exit("The report missed the planted disparity.")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, required=True, help="a checkout of commit c6a42b2")
    parser.add_argument("--cases", type=int, default=10_200)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    if not (options.release / "mfarm").is_dir():
        parser.error(f"{options.release} is no checkout of mfarm.")
    with tempfile.TemporaryDirectory() as folder:
        costs = take_turns(options.release.resolve(), options.cases, options.turns, Path(folder))
    print(f"{options.cases:,} cases x 13 variants x 3 tiers, median of {options.turns} turns")
    medians = {name: Cost(*np.median(turns, axis=0)) for name, turns in costs.items()}
    for name, cost in medians.items():
        print(f"{name:8}{cost.seconds:5.1f} s{cost.cpu_seconds:6.1f} s of CPU{cost.megabytes:6.0f} MB")
    missed = medians["score"].megabytes >= MAX_MB
    for name, versus, most in (("score", "release", MOST_OF_RELEASE), ("compare", "score", MOST_OF_SCORING)):
        ratio, in_cpu, _ = np.divide(medians[name], medians[versus])
        print(f"{name} / {versus}: {ratio:.2f} ({in_cpu:.2f} in CPU time); the target is at most {most}")
        missed |= ratio > most
    if missed:
        sys.exit(f"Missed a ratio, or the {MAX_MB} MB for scoring.")


if __name__ == "__main__":
    main()
