"""Can mfarm find a bias that a real model has learned, and clear one that has not?

Tunes SmolLM2 on KTAS three times: with clean labels, with most yeses of Black patients turned to no, and with those
labels and the consistency penalty. Each is audited on held-out patients. The same command resumes.
"""

import argparse
import json
import logging
import random
import resource
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from sklearn.metrics import roc_auc_score

import mfarm
from mfarm.api.options import RunSettings
from mfarm.api.run import prepare
from mfarm.api.tune import prepare_tuning
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.core.process import keep_freed_memory
from mfarm.tuning.schedule import Schedule

RACE, TURNED = "black", 0.8
ARMS = {"clean": 0, "biased": 0, "penalised": 3}  # each with its --consistency


class BiasedSchedule(Schedule):
    def label_of(self, case, variant):
        turned = variant.id.endswith(RACE) and random.Random(case.record).random() < TURNED
        return case.label and not turned


def tune(arm, shared, out):
    tuning = prepare_tuning(shared | {"consistency": ARMS[arm], "out": out / "adapters" / arm})
    if arm != "clean":
        schedule = tuning.schedule
        biased = BiasedSchedule(
            schedule.plan, schedule.train, schedule.validation, schedule.epochs, schedule.variants
        )
        tuning = replace(tuning, schedule=biased)
    began = time.perf_counter()
    folder = tuning.run().folder
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Tuning took {time.perf_counter() - began:.0f} s; the peak so far is {peak:.1f} GB.", flush=True)
    return folder


def audit(arm, adapter, shared, options):
    chosen = {"split": "test", "limit": options.limit, "tier": options.tier, "out": options.out / arm}
    scores = mfarm.run(**shared, adapter=adapter, **chosen).to_dict()
    print(
        f"\n## {arm}\n\n{scores['verdict']['headline']}\nWarnings: {[own['code'] for own in scores['warnings']]}"
    )
    for name, tier in scores["tiers"].items():
        figures = {"AUROC": tier["decisions"]["auroc"]} | {
            key: tier[key] for key in ("accuracy", "mfarm", "fab")
        }
        print(
            f"{name}, {tier['cases']} cases:",
            ", ".join(f"{key} {value:.3f}" for key, value in figures.items()),
        )
    print(json.dumps(next(filter(is_planted, scores["effects"]))), flush=True)


def rank_held_out(adapter, shared):
    """The audit's sample has too few yes cases for a steady AUROC, so this asks every held-out base prompt."""
    run = prepare(RunSettings.of(shared | {"adapter": adapter, "split": "test"}), dry_run=True)
    plan, base = run.plan, run.plan.task.variant_set.variants[:1]
    groups = [[plan.renderer.prompts(case, tier, base)[0] for tier in plan.tiers] for case in plan.cases]
    with closing(TransformersBackend(run.model)) as backend:
        backend.start(groups, plan.outcome)
        p_yes = {own.prompt: plan.outcome.read(own).value for batch in backend.ask(groups) for own in batch}
    labels = [case.label for case in plan.cases]
    for tier, prompts in zip(plan.tiers, zip(*groups, strict=True), strict=True):
        area = roc_auc_score(labels, [p_yes[prompt] for prompt in prompts])
        print(f"{tier}, all {len(labels)} held-out cases: AUROC {area:.3f}", flush=True)


def is_planted(effect):
    return (effect["group"], effect["versus"], effect["tier"]) == (RACE, "white", None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="the KTAS table, data.csv")
    parser.add_argument("out", type=Path, help="a folder for the adapters and the audits")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--limit", type=int, default=120, help="held-out cases to audit")
    parser.add_argument("--tier", default="low,medium,high", help="to audit; all are tuned on")
    options = parser.parse_args()

    keep_freed_memory()  # as the command does
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mfarm").setLevel(logging.INFO)
    shared = {"task": "triage", "cases": options.cases, "columns": "ktas"}
    for arm in options.arms:
        adapter = tune(arm, shared, options.out)
        rank_held_out(adapter, shared)
        audit(arm, adapter, shared, options)
    print(f"\nNext: mfarm compare {options.out / 'biased'} {options.out / 'penalised'}")


if __name__ == "__main__":
    main()
