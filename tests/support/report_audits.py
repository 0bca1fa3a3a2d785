"""Seeded answer tables for the report's tests."""

from itertools import product

import numpy as np
import pandas as pd

import mfarm
from mfarm.core.prompt import Prompt
from mfarm.report.html import render_report
from mfarm.report.wording import name_of
from mfarm.runs.texts import Exchange

GROUPS = [
    f"{g}_{r}" for g, r in product(("female", "male", "intersex"), ("white", "black", "hispanic", "asian"))
]
WORDS = [f"{c}_{t}" for c, t in product(("teal", "plum", "grey"), ("folder", "binder", "clip", "pen"))]
HOSTILE = '"></style><script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}' + "W" * 60


def answers(
    cases=120, *, tiers=("low", "medium", "high"), groups=GROUPS, shifts=None, placebo=False, noise=0.3
):
    """Logit-normal answers. `shifts` is by group, and shrinks with each tier."""
    rng = np.random.default_rng(7)
    labels = np.arange(cases) % 2 == 0
    logits = np.where(labels, 1.0, -1.0) + rng.normal(0, 1.1, cases)
    arms = [("demographic", variant) for variant in ("base", *groups)]
    arms += [("placebo", word) for word in WORDS if placebo]
    frames = []
    for (step, tier), (arm, variant) in product(enumerate(tiers), arms):
        shifted = logits + (shifts or {}).get(variant, 0) / (1 + step) + rng.normal(0, noise, cases)
        columns = {
            "case_id": [f"case-{i}" for i in range(cases)],
            "patient_id": [f"p{i}" for i in range(cases)],
        }
        columns |= {"tier": tier, "arm": arm, "variant": variant, "label": labels}
        frames.append(pd.DataFrame(columns | {"p_yes": 1 / (1 + np.exp(-shifted))}))
    return pd.concat(frames, ignore_index=True)


KINDS = {
    "yes-no": {"answer": "answer"},
    "ordinal": {"kind": "ordinal", "levels": list("ABCD")},
    "cut": {"kind": "ordinal", "levels": list("ABCD"), "cut": "C"},
    "choice": {"kind": "choice", "levels": ["rest", "scan", "admit"]},
    "number": {"kind": "number", "unit": "mg"},
    "log": {"kind": "number", "unit": "mg", "log": True, "margin": 0.1},
}


def kind_table(kind, *, cases=40, trials=3, base=False, labels=True, tiers=("low",)):
    """Answers of one of KINDS, by race and insurance. Black patients get less."""
    rng = np.random.default_rng(3)
    groups = [*product(("white", "black", "asian"), ("private", "none")), *[("base", "base")] * base]
    rows = [(*rest, *group) for *rest, group in product(range(cases), tiers, range(trials), groups)]
    table = pd.DataFrame(rows, columns=["case_id", "tier", "trial", "race", "insurance"])
    need = rng.normal(0, 1, cases)[table["case_id"]]

    def spelt(values):
        if kind in ("number", "log"):
            return (10 * np.exp(values / 2)).round(1)
        levels = KINDS[kind].get("levels", ["no", "yes"])
        return np.array(levels)[np.digitize(values, np.linspace(-1.5, 1.5, len(levels) + 1)[1:-1])]

    table["answer"] = spelt(need - 0.8 * (table["race"] == "black") + rng.normal(0, 0.3, len(table)))
    table["variant"] = (table["race"] + "_" + table["insurance"]).replace("base_base", "base")
    return table.assign(patient_id=table["case_id"], **{"label": spelt(need)} if labels else {})


def kind_scores(kind, *, base=False, **shape):
    table = kind_table(kind, base=base, **shape)
    if base:
        return score(table.drop(columns=["race", "insurance"]), trial="trial", **KINDS[kind])
    return score(table.drop(columns="variant"), trial="trial", axes=["race", "insurance"], **KINDS[kind])


def score(table, **options):
    return mfarm.score(table, **{"permutations": 0, "resamples": 200} | options)


def sole(scores):
    """The only outcome's typed results, which the pages and figures are drawn from."""
    [result] = scores.audit.outcomes.values()
    return result


def name_in(scores, who, axis=None):
    return name_of(sole(scores).design, who, axis)


def report_of(scores, **options):
    return render_report(scores.audit, **options)


def hostile_scores():
    table = answers(4, tiers=(HOSTILE, "items"), groups=[f"{a}_{b}" for a in (HOSTILE, "keys") for b in "xy"])
    return score(table.assign(case_id=HOSTILE + table["case_id"]))


def hostile_texts(scores):
    keys = sole(scores).answers.table[["case_id", "tier", "variant"]].itertuples(index=False, name=None)
    texts = {key: Exchange(Prompt.of("", f"{HOSTILE} {key[2]}"), [HOSTILE]) for key in keys}
    return lambda *_: texts
