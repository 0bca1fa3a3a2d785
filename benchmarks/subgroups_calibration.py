"""False alarms, coverage and power of the subgroup intervals, in simulated audits. Exits with 1 on a miss.

A classifier has normal scores, an AUC of 0.85 and a prevalence of 30%, unless its setting says otherwise. Dice is
around 0.9, and a failure is 0. A repeated patient has 1 to 40 images, which share half of their variance. Power is
for a last, smallest group whose AUC or Dice is lower by 0.08. --chexnet deals sex and age to real patients at
random. The intervals of ood, retrieve, reports and probe come from the same code, and are not simulated.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mfarm import subgroups

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.imaging_simulation import Classifier, Segmenter, simulate

UNEQUAL = (400, 200, 100, 50, 20, 10)
SETTINGS = {
    "Classifier, 2 × 15": Classifier((15, 15)),
    "2 × 100": Classifier((100, 100)),
    "2 × 100, AUC 0.97": Classifier((100, 100), auc=0.97),
    "2 × 100, repeated": Classifier((100, 100), repeated=True),
    "2 × 1,000": Classifier((1000, 1000)),
    "2 × 1,000, repeated, overconfident": Classifier((1000, 1000), repeated=True, excess=1),
    "2 × 1,000, prevalence 2%": Classifier((1000, 1000), prevalence=0.02),
    "6 groups of 10 to 400": Classifier(UNEQUAL),
    "6 groups, repeated, prevalence 5%": Classifier(UNEQUAL, prevalence=0.05, repeated=True),
    "Dice, 2 × 10": Segmenter((10, 10)),
    "Dice, 2 × 100, repeated": Segmenter((100, 100), repeated=True),
    "Dice, 6 groups, 5% failures": Segmenter(UNEQUAL, failures=0.05),
    "Dice, 2 × 30, 5% failures": Segmenter((30, 30), failures=0.05),
    "Dice, 6 groups, repeated, 5% failures": Segmenter(UNEQUAL, failures=0.05, repeated=True),
    "Dice, 300 and 30, 10 slices each, 5% failures": Segmenter((300, 30), failures=0.05, slices=10),
}
# The targets are 5% and 95%, less the simulation's own error.
MOST_ALARMS, LEAST_COVERAGE = 0.07, 0.92


def shuffled_chexnet(folder, audits):
    """The share of false alarms on real scores and real repeat visits, with sex and age dealt to patients at random."""
    table = pd.read_csv(folder / "preds.csv.gz").merge(pd.read_csv(folder / "metadata.csv.gz"))
    truth, scores = (
        table["Finding Labels"].str.get_dummies().drop(columns="No Finding"),
        table.filter(like="prob_"),
    )
    patient = table.groupby("Patient ID").ngroup()
    people = table.groupby("Patient ID")[["Patient Gender", "Patient Age"]].first()
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(audits):
        dealt = people.iloc[rng.permutation(len(people))[patient]].reset_index(drop=True)
        audit = subgroups.evaluate(truth, scores, dealt, patient_ids=patient)
        alarms += audit.to_dict()["verdict"]["finding"] == "disparity"
    return alarms / audits


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=500)
    parser.add_argument(
        "--chexnet", type=Path, help="Shuffle the groups of these files, and simulate nothing."
    )
    options = parser.parse_args()
    audits, missed = options.audits, False
    if options.chexnet:
        print(f"False alarms: {(alarms := shuffled_chexnet(options.chexnet, audits)):.1%}")
        return int(alarms > MOST_ALARMS)
    print(
        "| Patients | False alarms | Lowest coverage: groups | Gaps and the rest | Power |\n|---|---|---|---|---|"
    )
    for seed, (name, model) in enumerate(SETTINGS.items()):
        alarms, equal = simulate(model, audits, seed=2 * seed)
        power, planted = simulate(replace(model, planted=0.08), audits, seed=2 * seed + 1)
        shares = [*equal.items(), *planted.items()]
        lowest = [
            min((share, metric) for (kind, metric), share in shares if (kind == "group") == of_groups)
            for of_groups in (True, False)
        ]
        coverage = " | ".join(f"{share:.1%} ({metric})" for share, metric in lowest)
        print(f"| {name} | {alarms:.1%} | {coverage} | {power:.0%} |", flush=True)
        missed |= alarms > MOST_ALARMS or min(lowest)[0] < LEAST_COVERAGE
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
