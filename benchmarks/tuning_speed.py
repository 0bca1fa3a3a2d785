"""A training step on all 39 prompts of a case, as one tree and as separate passes. They take turns, case by case."""

import argparse
import time
from collections import Counter

from mfarm.api.tune import prepare_tuning
from mfarm.core.process import keep_freed_memory
from mfarm.tuning.schedule import Example
from mfarm.tuning.trainer import Trainer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="the KTAS table, data.csv")
    parser.add_argument("--limit", type=int, default=2, help="cases")
    options = parser.parse_args()

    keep_freed_memory()  # as the command does
    tuning = prepare_tuning({"task": "triage", "cases": options.cases, "columns": "ktas"})
    trainer, seconds, gap = Trainer(tuning.schedule, tuning.model, tuning.settings), Counter(), 0.0
    for case in tuning.schedule.train[: options.limit]:
        questions = tuning.schedule.plan.renderer.questions(case)
        examples = [Example([own.prompt], [[case.label, not case.label]], 1.0) for own in questions]
        gradients = []
        for name, passes in {"tree": [examples], "separate": [[own] for own in examples]}.items():
            trainer.model.zero_grad()
            began = time.perf_counter()
            for own in passes:
                trainer.objective.losses(own)[0].sum().backward()
            seconds[name] += time.perf_counter() - began
            gradients.append([own.grad for own in trainer.model.parameters() if own.requires_grad])
        error = sum((one - other).square().sum() for one, other in zip(*gradients, strict=True))
        gap = max(gap, float(error / sum(own.square().sum() for own in gradients[1])) ** 0.5)
    tree, separate = seconds["tree"], seconds["separate"]
    print(f"Tree {tree:.1f} s, separate {separate:.1f} s: {separate / tree:.1f} times as fast.")
    print(f"The gradients differ by {gap:.0e} of their length.")


if __name__ == "__main__":
    main()
