"""Simulated imaging audits whose true values are known."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special, stats

from mfarm import subgroups

GRID = np.linspace(-12, 14, 20_001)


def images(rng, sizes, repeated):
    """Each image's patient and group. With `repeated`, most patients have one image and a few have up to 40."""
    each = np.minimum(rng.zipf(2, sum(sizes)), 40) if repeated else np.ones(sum(sizes), dtype=int)
    patient = np.repeat(np.arange(sum(sizes)), each)
    return patient, np.repeat(np.arange(len(sizes)), sizes)[patient]


def lasting(rng, patient):
    """A standard normal, of whose variance half belongs to the patient."""
    return (rng.normal(size=patient.max() + 1)[patient] + rng.normal(size=len(patient))) / np.sqrt(2)


@dataclass(frozen=True)
class Classifier:
    """Binormal scores, turned into the true log-odds plus `excess`. The last group's AUC is lower by `planted`."""

    sizes: tuple[int, ...]
    prevalence: float = 0.3
    auc: float = 0.85
    repeated: bool = False
    planted: float = 0
    excess: float = 0

    def separation(self, group):
        return np.sqrt(2) * special.ndtri(self.auc - self.planted * (group == len(self.sizes) - 1))

    def logit(self, x, d):
        return d * x - d**2 / 2 + special.logit(self.prevalence) + self.excess

    def draw(self, rng):
        patient, group = images(rng, self.sizes, self.repeated)
        label = lasting(rng, patient) < special.ndtri(self.prevalence)
        d = self.separation(group)
        return label, special.expit(self.logit(lasting(rng, patient) + d * label, d)), group, patient

    def audit(self, rng, resamples):
        label, score, group, patient = self.draw(rng)
        if label.all() or not label.any():
            return self.audit(rng, resamples)
        data = subgroups.evaluate(label, score, group, patient_ids=patient, resamples=resamples).to_dict()
        cut = special.logit(data["results"]["positive"]["details"]["threshold"])
        return data, {str(at): self.truth(at, cut) for at in range(len(self.sizes))}

    def truth(self, group, cut):
        d, p = self.separation(group), self.prevalence
        x = (cut - self.logit(0, d)) / d
        tpr, tnr = special.ndtr(d - x), special.ndtr(x)
        return _curves(self, d) | {"tpr": tpr, "tnr": tnr, "accuracy": p * tpr + (1 - p) * tnr}


@cache
def _curves(model, d):
    p, step, logit = model.prevalence, GRID[1] - GRID[0], model.logit(GRID, d)
    sick, well = stats.norm.pdf(GRID, d) * step, stats.norm.pdf(GRID) * step
    found, false = p * special.ndtr(d - GRID), (1 - p) * special.ndtr(-GRID)
    area = float(sick @ (found / (found + false)))
    return {
        "auc": special.ndtr(d / np.sqrt(2)),
        "auprc": area,
        "auprc_adj": 1 - np.log(area) / np.log(p),
        "auprc_minus_prevalence": area - p,
        "bce": -p * sick @ special.log_expit(logit) - (1 - p) * well @ special.log_expit(-logit),
        # Every probability errs the same way, so the bins do not matter.
        "ece": abs((p * sick + (1 - p) * well) @ special.expit(logit) - p) * bool(model.excess),
    }


@dataclass(frozen=True)
class Segmenter:
    """Dice from a beta distribution around 0.9, but 0 in a share of `failures`."""

    sizes: tuple[int, ...]
    repeated: bool = False
    planted: float = 0
    failures: float = 0
    slices: int = 1  # copies of each image, which fail together

    def audit(self, rng, resamples):
        patient, group = images(rng, self.sizes, self.repeated)
        means = 0.9 - self.planted * (np.arange(len(self.sizes)) == len(self.sizes) - 1)
        dice = special.betaincinv(
            20 * means[group], 20 * (1 - means[group]), special.ndtr(lasting(rng, patient))
        )
        dice *= special.ndtr(lasting(rng, patient)) >= self.failures
        patient, group, dice = (np.repeat(own, self.slices) for own in (patient, group, dice))
        data = subgroups.evaluate_segmentation(
            group, dice=dice, patient_ids=patient, resamples=resamples
        ).to_dict()
        return data, {str(at): {"dice": mean * (1 - self.failures)} for at, mean in enumerate(means)}


def simulate(model, audits, *, seed=0, resamples=200):
    """The share of audits with a disparity, and how often each kind of interval held the truth."""
    rng, alarms, held = np.random.default_rng(seed), [], defaultdict(list)

    def check(kind, entry, truth):
        if entry["low"] is not None:
            held[kind].append(entry["low"] - 1e-9 <= truth <= entry["high"] + 1e-9)

    for _ in range(audits):
        data, truth = model.audit(rng, resamples)
        alarms.append(data["verdict"]["finding"] == "disparity")
        ((compared,),) = (result["attributes"].values() for result in data["results"].values())
        kept = {name: part for name, part in compared["groups"].items() if not part["skipped"]}
        for name, part in kept.items():
            for metric, entry in part["metrics"].items():
                check(("group", metric), entry, truth[name][metric])
        values = {metric: [truth[name][metric] for name in kept] for metric in compared["gaps"]}
        for metric, own in values.items():
            check(("gap", metric), compared["gaps"][metric], np.ptp(own))
            check(
                ("worst", metric), compared["worst"][metric], (max if metric in ("bce", "ece") else min)(own)
            )
        for name, entry in compared["summary"].items():
            if name == "equalized_odds_score":
                check(("summary", name), entry, 1 - (np.ptp(values["tpr"]) + np.ptp(values["tnr"])) / 2)
            elif name == "equity_scaled_dice":
                mean = np.average(values["dice"], weights=model.sizes)
                check(("summary", name), entry, mean / (1 + np.std(values["dice"])))
    return float(np.mean(alarms)), {kind: float(np.mean(own)) for kind, own in held.items()}
