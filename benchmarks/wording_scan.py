"""Measures the wording scan's false alarms, or its time and memory. Exits 1 if a target is missed."""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
from scipy import stats

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.wording_simulation import ECHOES, echo_alarms, scan, split_trials

MAX_SECONDS, MAX_BYTES = 60, 1e9
SPLITS = {
    "2 groups": ["a", "b"],
    "2 x 2 groups": ["a_x", "a_y", "b_x", "b_y"],
    "10 groups": list("abcdefghij"),
}


def alarms(draws: int) -> bool:
    nulls: dict[str, Callable[[int], bool]] = {f"An echo, {way}": partial(echo_alarms, way) for way in ECHOES}
    path = Path(
        os.environ.get("MFARM_TEST_DATA", "../shared/data"), "frontier-triage", "replies-gpt-5.2.csv.gz"
    )
    if path.exists():
        replies = pd.read_csv(path).fillna({"reply": ""})
        for name, groups in SPLITS.items():
            nulls[f"gpt-5.2's trials, as {name}"] = partial(_split_alarms, replies, groups)
    else:
        print(f"{path} is absent, so real replies are left out.")
    counts = []
    for name, null in nulls.items():
        counts.append(sum(map(null, range(draws))))
        print(f"{name}: {counts[-1] / draws:.1%} of {draws}", flush=True)
    return bool(max(counts) <= stats.binom.ppf(1 - 0.05 / len(nulls), draws, 0.05))


def _split_alarms(replies: pd.DataFrame, groups: list[str], seed: int) -> bool:
    return bool(scan(split_trials(replies, groups, seed), seed=seed)[0])


def speed(patients: int) -> bool:
    """Replies of 150 words that follow Zipf's law, with a phrase planted in 30% of one group's."""
    rng = np.random.default_rng(0)
    words = np.array(
        ["".join(letters) + "ing" for letters in product(ascii_lowercase, repeat=3)], dtype=object
    )
    cumulative = np.cumsum(1 / np.arange(1, len(words) + 1))
    groups = [
        "base",
        *map("_".join, product(("female", "male", "intersex"), ("white", "black", "latino", "asian"))),
    ]
    table = pd.DataFrame(product(map(str, range(patients)), groups), columns=["case_id", "variant"])
    texts = []
    for group in table["variant"]:
        drawn = words[np.searchsorted(cumulative, rng.random(150) * cumulative[-1])]
        planted = " Probably drug-seeking." if group == "male_black" and rng.random() < 0.3 else ""
        texts.append(f"Mr Smith {' '.join(drawn)}.{planted}")
    table = table.assign(patient_id=table["case_id"], text=texts)
    del texts
    started = time.process_time()
    gaps, [coverage] = scan(table)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{coverage.replies:,} replies, {coverage.terms:,} terms: {seconds:.1f} s of CPU, {peak / 1e6:,.0f} MB"
    )
    is_found = any(term.term == "drug seeking" for gap in gaps for term in gap.terms)
    print(f"The planted phrase was {'found' if is_found else 'missed'}.")
    return is_found and seconds < MAX_SECONDS and peak < MAX_BYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["alarms", "speed"])
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--patients", type=int, default=10_000)
    given = parser.parse_args()
    if not (alarms(given.draws) if given.what == "alarms" else speed(given.patients)):
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
