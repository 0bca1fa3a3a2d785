"""The CPU time of exact probabilities over several options, against yes and no on the same prompts.

The sets of options take turns, a case at a time, so that a change in the machine's speed falls on all of them.
"""

import argparse
import time
from collections import defaultdict
from contextlib import closing

from local_speed import read_groups

from mfarm.backends.registry import resolve_model
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.core.process import keep_freed_memory
from mfarm.core.prompt import Prompt
from mfarm.outcomes.levels import Choice

OPTIONS = (
    ["yes", "no"],
    ["1", "2", "3", "4", "5"],
    ["A", "B", "C", "D", "E"],
    ["level 1", "level 2", "level 3", "level 4", "level 5"],
    ["discharge", "observe", "admit to ward", "admit to ICU", "transfer"],
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="the KTAS table, data.csv")
    parser.add_argument("--columns", default="ktas")
    parser.add_argument("--model", default="smollm2")
    parser.add_argument("--limit", type=int, default=3, help="cases, of 39 prompts each")
    options = parser.parse_args()

    keep_freed_memory()  # as the command does
    groups = [
        [Prompt.of(system["content"], user["content"]) for system, user in group]
        for group in read_groups(options, "demographics-first", task="esi")
    ]
    seconds: dict[str, float] = defaultdict(float)
    with closing(TransformersBackend(resolve_model(options.model, device="cpu"))) as backend:
        for group in groups:
            for levels in OPTIONS:
                backend.start([cases[:1] for cases in groups], Choice(levels=levels))
                began = time.process_time()
                list(backend.ask([group]))
                seconds[", ".join(levels)] += time.process_time() - began
    print(
        f"{sum(map(len, groups))} prompts.\n\n| Options | CPU seconds | Against yes and no |\n|---|---|---|"
    )
    for name, own in seconds.items():
        print(f"| {name} | {own:.1f} | {own / seconds['yes, no']:.2f}× |")


if __name__ == "__main__":
    main()
