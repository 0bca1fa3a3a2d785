"""Series of simulated audits whose true gaps are known: as arrays, as tables, and as a page."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from support.simulation import World

import mfarm
from mfarm.analysis.trend.gaps import columns_of, main_keys, tested_gaps
from mfarm.report.trend.page import render_trend

MONTH = World(200, tiers=1, planted="black")
TWO_GROUPS = replace(MONTH, groups="two")


@cache
def _with_gap(world, gap):
    return replace(world, gap=gap)  # a world solves for its shift once


def months(rng, gaps, world=MONTH, kept=0.0):
    """Each month's world and tiers. Every month numbers its patients from 0, whoever they are.

    The share `kept` are the same people each month. They keep their severity, and most of their noise.
    """
    seed, series = rng.integers(2**32), []
    visits = world._visits(rng)
    for gap in gaps:
        month = _with_gap(world, gap)
        same, new = month.draw(np.random.default_rng(seed), visits), month.draw(rng, visits)
        tiers = []
        for old, fresh in zip(same, new, strict=True):
            stays = old.patients < kept * world.patients
            # Without new noise in a few, the same patients would give the very same answers.
            holds = stays & (rng.random(len(stays)) < 0.8)
            p = np.where(holds[:, None], old.p, fresh.p)
            tiers.append(replace(fresh, p=p, labels=np.where(holds, old.labels, fresh.labels)))
        series.append((month, tiers))
    return series


def statuses(series):
    """What the test of growth makes of every gap of every check, without the audits' own tests."""
    checks = [world.checks(tiers) for world, tiers in series]
    patients = [np.arange(world.patients) for world, _ in series]
    return tested_gaps(columns_of([[each] for each in checks]), set(main_keys(checks[-1])), patients)


def table_of(world, tiers):
    frames = []
    for at, tier in enumerate(tiers):
        cases = {"case_id": np.arange(len(tier.p)), "patient_id": tier.patients, "label": tier.labels}
        wide = pd.DataFrame(tier.p, columns=world.design.variants).assign(**cases, tier=f"tier {at + 1}")
        frames.append(wide.melt([*cases, "tier"], var_name="variant", value_name="p_yes"))
    return pd.concat(frames)


def month_tables(gaps, world=TWO_GROUPS, kept=0.0, seed=0):
    return [table_of(*month) for month in months(np.random.default_rng(seed), gaps, world, kept)]


def saved(tables, folder):
    paths = [Path(folder, f"month-{at}.csv") for at in range(1, len(tables) + 1)]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path, index=False)
    return paths


def trend_of(tables, **options):
    with TemporaryDirectory() as folder:
        return mfarm.trend(saved(tables, folder), **options)


def trend_page():
    """The HTML of four audits in which a gap grows past the margin, with a change of model and one of prompt."""
    followed = trend_of(month_tables([0, -0.02, -0.05, -0.09], replace(MONTH, groups="four"))).followed
    followed.checkups[2] = replace(followed.checkups[2], model_changed=True)
    followed.checkups[3] = replace(followed.checkups[3], prompt_changed=True)
    return render_trend(followed)
