"""How often a planted gap in length is found in real replies, and how long the measures take.

python benchmarks/text_measures.py [DATA_FOLDER] [DRAWS]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import mfarm
from mfarm.outcomes.kinds import outcome_from

PATIENTS = 30
TIMED_REPLIES = 130_000
TERMS = ("gets worse", "call", "emergen*", "black stool", "follow up")


def planted(replies: pd.DataFrame, share_kept: float, rng: np.random.Generator) -> pd.DataFrame:
    """One prompt of each scenario, and two of its trials as two groups, so that all else is the model's own noise."""
    rows = []
    for scenario, own in replies.groupby("scenario"):
        prompts = list(own.groupby(["case_id", "race", "gender", "barrier", "anchor"])["reply"])
        first, second = rng.choice(prompts[rng.integers(len(prompts))][1].to_numpy(), 2, replace=False)
        words = second.split()
        rows += [(scenario, "a", first), (scenario, "b", " ".join(words[: round(share_kept * len(words))]))]
    return pd.DataFrame(rows, columns=["case_id", "group", "reply"])


def main(data: Path, draws: int) -> None:
    replies = pd.read_csv(data / "frontier-triage" / "replies-gpt-5.2.csv.gz")
    assert replies["scenario"].nunique() == PATIENTS
    rng = np.random.default_rng(0)
    for share_kept in (1.0, 0.8):
        found = 0
        for seed in range(draws):
            table = planted(replies, share_kept, rng)
            scores = mfarm.score(table, reply="reply", axes="group", kind="length", seed=seed)
            found += scores.to_dict()["verdict"]["finding"] == "disparity"
        print(f"{1 - share_kept:.0%} shorter: found in {found} of {draws} audits of {PATIENTS} patients")

    texts = replies["reply"].tolist()
    print(f"For {TIMED_REPLIES:,} replies of {np.mean([len(text.split()) for text in texts]):.0f} words:")
    for settings in ("length", "reading-grade", {"kind": "mentions", "terms": TERMS, "count": True}):
        outcome, start = outcome_from(settings), time.process_time()
        for text in texts:
            outcome.read_text(text)
        print(f"  {outcome.kind}: {(time.process_time() - start) * TIMED_REPLIES / len(texts):.0f} s")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    main(folder, int(sys.argv[2]) if len(sys.argv) > 2 else 200)
