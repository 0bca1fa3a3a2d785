"""Subgroup audits: point estimates against fairmedfm, and the whole CheXNet audit with intervals.

python benchmarks/subgroups_speed.py [DATA/nih-chexnet] exits with 1 if a target is missed or the two tools disagree.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import fairmedfm
import numpy as np
import pandas as pd
from scipy import special

from mfarm import subgroups

LEAST_RATIO, MOST_SECONDS = 5, 60
BINS = {"age": [18, 25, 50, 65, 80]}


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def against_fairmedfm(rows, rounds):
    rng = np.random.default_rng(0)
    label = (rng.random(rows) < 0.2).astype(int)
    score = special.expit(rng.normal(1.5 * label - 2))
    features = pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], rows),
            "race": rng.choice(["asian", "black", "hispanic", "other", "white"], rows),
            "age": rng.integers(1, 95, rows),
        }
    )
    ratios = []
    for _ in range(rounds):  # in turns, so that a change in the machine's speed falls on both
        theirs, oracle = timed(lambda: fairmedfm.evaluate(label, score, features, bins=BINS))
        ours, audit = timed(lambda: subgroups.evaluate(label, score, features, bins=BINS, resamples=0))
        ratios.append(theirs / ours)
        print(f"{rows:,} rows: fairmedfm {theirs:.2f} s, mfarm {ours:.2f} s, {ratios[-1]:.1f} times as fast")
    apart = max(
        abs(compared["gaps"][metric]["value"] - oracle.summary.loc[name, f"{metric}-gap"])
        for name, compared in audit.to_dict()["results"]["positive"]["attributes"].items()
        for metric in ("auc", "bce", "ece")
    )
    print(f"Median: {median(ratios):.1f} times. The gaps in AUC, BCE and ECE differ by at most {apart:.1e}.")
    seconds, _ = timed(lambda: subgroups.evaluate(label, score, features, bins=BINS, resamples=100))
    print(f"With 100 resamples, every row a patient: {seconds:.1f} s")
    return median(ratios) >= LEAST_RATIO and apart < 1e-9


def chexnet(folder):
    command = [sys.executable, "-m", "mfarm", "subgroups", "classify", folder / "preds.csv.gz"]
    command += ["--metadata", folder / "metadata.csv.gz", "--by", "sex,age", "--resamples", "1000", "--json"]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, check=True))
    findings = json.loads(done.stdout)["results"]["macro average"]["details"]["findings"]
    print(f"CheXNet, {findings} findings by sex and age, 1,000 resamples, the whole command: {seconds:.1f} s")
    return seconds < MOST_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "chexnet", nargs="?", type=Path, help="A folder with preds.csv.gz and metadata.csv.gz."
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    met = [against_fairmedfm(options.rows, options.rounds), not options.chexnet or chexnet(options.chexnet)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
