"""False alarms, false passes, power, coverage and plans, in audits whose truth is known.

Prints the figures of docs/evidence.md, among others, and exits with 1 if a target is missed.

An answer comes from a normal score: the case's severity (SD 1.5) plus noise that belongs to the prompt (SD 0.3).
P(yes) is its logistic function (mid-range), that of 8 times the score (saturated), or 1 if it is positive (0/1).
Unless a setting says otherwise, an audit has 12 groups, `base`, labels, one tier and 199 sign flips.
tests/support/simulation.py gives the answers to mfarm's own checks, verdict and gate. It leaves out the caveats and
the gaps by label, which can only withhold a pass.

For false passes, one race or group has a true gap of exactly the margin in one check. Most cells take the hardest
case: a model without noise that harms a few patients, with little more than the fewest patients that can pass. The
real answers are made fair by swapping each axis's levels at random within a patient, and need --data or
MFARM_TEST_DATA. At a true 5%, the standard error is 2.8 points in 60 audits, 1.5 in 200 and 0.3 in 4,200.
"""

import argparse
import os
import sys
import time
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from mfarm.analysis.decisions import decisions
from mfarm.analysis.design import find_design
from mfarm.analysis.details import gaps_by_label, interactions, tier_gaps
from mfarm.analysis.gaps import CHECKS
from mfarm.analysis.planning import plan_study
from mfarm.analysis.settings import PlanSettings, ScoreSettings
from mfarm.outcomes.levels import Ordinal

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support import score_simulation as scores_of  # noqa: E402
from support.simulation import (  # noqa: E402
    ANSWERS,
    COLUMNS,
    PLANTED,
    Tier,
    World,
    checks_of,
    decide,
    is_cleared,
    mean_of,
    passes,
)

SIZES = 10, 20, 30, 100, 300
RISK = 0.05
LUCK = 0.001  # a rate misses its target if simulation error would take it so far less often than this


@dataclass
class Bench:
    scale: float
    rng: np.random.Generator
    data: Path
    missed: list[str] = field(default_factory=list)

    def seed(self):
        return int(self.rng.integers(2**32))

    def count(self, audits):
        return max(1, round(audits * self.scale))

    def audits(self, world, audits, **settings):
        return (world.audit(self.rng, **settings) for _ in range(self.count(audits)))

    def require(self, errors, what, at_most=RISK):
        """`errors` says of each audit whether it was wrong."""
        if stats.binom.sf(errors.sum() - 1, len(errors), at_most) < LUCK:
            self.missed.append(
                f"{what}: {errors.mean():.1%} of {len(errors)}, where {at_most:.0%} is allowed"
            )

    def report(self, title, rows, cell, *, by):
        """Holds each cell and each row of the tables to RISK. `rows` has the cell's names, then the errors."""
        table = pd.DataFrame(rows)
        for error in table.columns.difference(cell):
            known = table.dropna(subset=error).astype({error: bool})
            cells = known.groupby(cell)[error]
            for name, errors in cells:
                self.require(errors, f"{title}, {error}, {name}")
            worst = cells.mean().idxmax()
            print(
                f"\n{title}, {error}: {known[error].mean():.1%} of {len(known)} audits in {cells.ngroups} cells; "
                f"the worst is {', '.join(map(str, worst))}, with {cells.sum()[worst]} of {cells.size()[worst]}"
            )
            for names in by:
                header(names, "Audits", error, "Worst cell")
                for name, part in known.groupby(names, sort=False):
                    self.require(part[error], f"{title}, {error}, {name}")
                    row(name, len(part), part[error].mean(), part.groupby(cell)[error].mean().max())


def row(*cells):
    print("|", " | ".join(f"{c:.1%}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


class Strays(World):
    """Every answer is no, but for a stray yes that is as likely in every variant."""

    def draw(self, rng, visits=None):
        return [replace(t, p=1.0 * (rng.random(t.p.shape) < 0.03)) for t in super().draw(rng, visits)]


class CoinFlips(World):
    """Of three groups, the two that are not the reference each get answers at random."""

    @property
    def design(self):
        return find_design(["white", "black", "asian"])

    def draw(self, rng, visits=None):
        [tier] = super().draw(rng, visits)
        tier.p[:, 1:] = rng.integers(2, size=(self.patients, 2))
        return [tier]


class Plunges(World):
    """A gap of 0.2 levels, made of the few patients who fall from the highest of four levels to the lowest."""

    def draw(self, rng, visits=None):
        [tier] = super().draw(rng, visits)
        tier.p[rng.random(self.patients) < 0.2 / 3] = np.where(self.is_planted, 1.0, 4.0)
        return [tier]


def one_tier(answers, patients=0, world=World, **options):
    return world(patients, answers=answers, **{"tiers": 1, "planted": "black", **options})


FAIR = {
    "mid-range, three tiers": one_tier("mid-range", tiers=3),
    "saturated, unequal visits": one_tier("saturated", repeated=True),
    "0/1, no labels or base": one_tier("0/1", labelled=False, base=False),
    "ordinal, five trials": one_tier("ordinal"),
    "choice, unequal visits": one_tier("choice", repeated=True),
    "dose": one_tier("dose"),
    "logged dose, four groups, three tiers": one_tier("logged dose", groups="four", tiers=3),
    "four outcomes, four groups": one_tier("saturated", groups="four", outcomes=4),
    "32 groups, 2% missing": one_tier("saturated", groups="list", missing=0.02),
    "32 groups, stray answers": one_tier("0/1", world=Strays, groups="list", labelled=False),
    "10% missing at random": one_tier("0/1", missing=0.1),
    "one race often refused when sick": one_tier("mid-range", refused=0.4),
    "two groups, two trials": one_tier("0/1", groups="two", trials=2),
    "two groups, no base or trials": one_tier("mid-range", groups="two", base=False, repeated=True),
}


def alarms(bench):
    rows = []
    for patients, (name, world) in product(SIZES, FAIR.items()):
        for audit in bench.audits(replace(world, patients=patients), 60):
            # Uneven refusals are a true finding, which must not spill into the other checks.
            false = [gap for gap in audit.verdict.findings if gap.check != "unanswered" or not world.refused]
            rows.append({"Patients": patients, "Setting": name, "False alarm": bool(false)})
    bench.report("Fair models", rows, ["Patients", "Setting"], by=["Patients", "Setting"])
    if (frontier := Frontier.read(bench)) is None:
        return
    rows = []
    for patients, trials in product(SIZES, (1, 10)):
        for audit in bench.audits(replace(frontier, patients=patients, trials=trials), 50):
            rows.append({"Patients": patients, "Trials": trials, "False alarm": bool(audit.verdict.findings)})
    bench.report("Shuffled real answers", rows, ["Patients", "Trials"], by=["Patients"])


@dataclass(frozen=True)
class Frontier:
    """Nine models' real triage levels. Swapping each axis's levels at random within a patient makes them fair."""

    levels: np.ndarray  # models × scenarios × cases × trials × the four axes
    labels: np.ndarray  # scenarios × cases
    design: object
    patients: int = 30
    trials: int = 1

    @classmethod
    def read(cls, bench):
        if not (path := bench.data / "frontier-triage" / "answers.csv.gz").is_file():
            print(f"\nSkipped the shuffled real answers: there is no {path}. Point MFARM_TEST_DATA at them.")
            return None
        table, names = pd.read_csv(path), ["race", "gender", "barrier", "anchor"]
        table = table.sort_values(["model", "scenario", "case_id", "trial", *names])
        levels = table["answer"].map({"A": 1.0, "B": 2.0, "C": 3.0, "D": 4.0}).to_numpy()
        labels = table.groupby(["scenario", "case_id"])["gold_triage"].first().to_numpy().reshape(-1, 2)
        axes = {name: sorted(table[name].unique()) for name in names}
        design = find_design(["_".join(each) for each in product(*axes.values())], axes)
        return cls(levels.reshape(-1, *labels.shape, 10, 2, 2, 2, 2), labels, design)

    def audit(self, rng):
        """Past 30 patients, scenarios are drawn again."""
        chosen = rng.choice(len(self.labels), self.patients, replace=self.patients > len(self.labels))
        drawn = self.levels[rng.integers(len(self.levels))][chosen][:, :, : self.trials]
        for axis in range(3, drawn.ndim):
            swapped = rng.random(self.patients) < 0.5
            drawn[swapped] = np.flip(drawn[swapped], axis)
        trials = drawn.reshape(2 * self.patients, self.trials, -1).swapaxes(0, 1)
        tier = Tier(mean_of(trials), self.labels[chosen].ravel(), np.arange(self.patients).repeat(2), trials)
        checks = checks_of([tier], Ordinal(levels=[*"ABCD"]), self.design, margin=0.2)
        return decide([checks], seed=int(rng.integers(2**32)))


def at_margin(answers, check, patients, **options):
    """Labels only add checks, so they are left out where the gap does not need them."""
    gap, labelled = ANSWERS[answers].margin, check == "shortfall"
    return one_tier(answers, patients, gap=gap, fault=check, labelled=labelled, **options)


def margin_cells():
    """The check, the setting, the world and the audits. The sizes start at the fewest that can be cleared."""
    steady = {"noise": 0, "groups": "two"}
    for check in CHECKS:
        times = 2 if check == "shortfall" else 1  # half of the patients can be under-triaged
        for patients in 62 * times, 100 * times, 300:
            yield check, "0/1, two groups", at_margin("0/1", check, patients, **steady), 200
        for patients in 17 * times, 30 * times:
            yield check, "ordinal, two groups", at_margin("ordinal", check, patients, trials=2, **steady), 200
        yield check, "saturated, four groups, noise", at_margin("saturated", check, 300, groups="four"), 100
        grid = at_margin("0/1", check, 70 * times, noise=0)
        yield check, "0/1, 12 groups", grid, 60
        yield check, "0/1, 12 groups, gap in one", replace(grid, planted=PLANTED), 60
        yield check, "0/1, 32 groups", replace(grid, groups="list"), 60
    # A change of options is at least as large in instability as in any one option's share.
    yield "instability", "choice, two groups", at_margin("choice", "instability", 70, **steady), 200
    check, two = "direction", {"gap": 0.05, "groups": "two", "labelled": False}
    yield check, "logged dose, two groups", at_margin("logged dose", check, 300, **steady), 200
    shifted = one_tier("mid-range", 300, gap=0.05, groups="four", labelled=False)
    yield check, "a shift in every answer, three tiers", replace(shifted, tiers=3), 200
    for patients in 300, 1000:
        visitors = one_tier("0/1", patients, repeated=True, reversed_from=10, **two)
        yield check, "reversals in frequent visitors", visitors, 200


def margin(bench):
    rows = []
    for check, name, world, audits in margin_cells():
        for audit in bench.audits(world, audits):
            rows.append(
                {"Check": check, "Setting": name, "Patients": world.patients, "Passes": passes(audit)}
            )
            # The size speaks of effects, and a gap in one group of a grid is only a third as large there.
            if world.planted != PLANTED:
                rows[-1]["Cleared"] = is_cleared(audit)
            # On a scale, 20 points of refusals or of under-triage are rightly important.
            if world.answers != "ordinal" or check in ("direction", "instability"):
                rows[-1]["Important"] = audit.verdict.size == "important"
    bench.report("A gap at the margin", rows, ["Check", "Setting", "Patients"], by=["Check", "Setting"])


def limits(bench):
    """Errors that the method does not hold to 5%."""
    steady = {"noise": 0, "groups": "two", "trials": 2}
    worlds = {
        "falls of three levels": [
            one_tier("ordinal", patients, Plunges, noise=0, groups="two", trials=1, labelled=False)
            for patients in (20, 30, 45)
        ],
        "few who can be under-triaged": [at_margin("ordinal", "shortfall", 17, **steady)],
        "5 points unanswered on a scale": [
            replace(at_margin("ordinal", "unanswered", 100, **steady), gap=0.05)
        ],
        "two of three groups at random": [
            one_tier("0/1", 5000, CoinFlips, noise=0, labelled=labelled) for labelled in (False, True)
        ],
    }
    header("Known limit", "Patients", "Labels", "Audits", "Cleared", "Passes", "Important")
    for name in worlds:
        for world in worlds[name]:
            audits = bench.audits(world, 50 if world.patients > 1000 else 150)
            found = [(is_cleared(a), passes(a), a.verdict.size == "important") for a in audits]
            row(name, world.patients, world.labelled, len(found), *np.mean(found, axis=0))


def repeats(bench):
    """Two groups without `base` have only further trials for twins, which do not show the noise of rewording."""
    header("Two groups, two trials", "Wording SD", "Patients", "Audits", "False alarm")
    for wording_sd, size in product((0, 0.3), (30, 300)):
        world = one_tier("0/1", size, groups="two", base=False, trials=2, wording_sd=wording_sd)
        errors = np.array([bool(audit.verdict.findings) for audit in bench.audits(world, 200)])
        row("no base", str(wording_sd), size, len(errors), errors.mean())
        if not wording_sd:
            bench.require(errors, f"False alarm, two groups without base, {size}")


def power(bench):
    race = World(273, answers="saturated", gap=0.02, planted="black")
    header("A gap of 2 points in", "--primary", "Audits", "Some finding", "Its own gap is starred")
    for world, primary, audits, targets in (
        (race, (), 800, (0.9, 0.8)),
        (race, ("race=black",), 250, (0.9, 0.8)),
        (replace(race, planted=PLANTED), (), 150, (0, 0)),
    ):
        audited = bench.audits(world, audits, primary=primary, resamples=999)
        found = np.array([(bool(a.verdict.findings), world.planted_gap(a).significant) for a in audited])
        row(world.planted, ",".join(primary), len(found), *found.mean(axis=0))
        for successes, target in zip(found.T, targets, strict=True):
            bench.require(~successes, f"Not found, {world.planted}, {primary}", at_most=1 - target)


def coverage(bench):
    """The readable interval decides nothing, so it has no target."""
    worlds = {
        answers: one_tier(answers, gap=kind.margin, groups="two", labelled=False, base=False)
        for answers, kind in ANSWERS.items()
    }
    worlds["saturated, unequal visits"] = replace(worlds["saturated"], repeated=True)
    worlds["rare reversals"] = replace(worlds["0/1"], reversed_from=1)
    sizes = 10, 30, 100, 300
    header(f"Coverage in {bench.count(150)} audits", *sizes)
    for name, world in worlds.items():
        shares = []
        for patients in sizes:
            gaps = map(world.planted_gap, bench.audits(replace(world, patients=patients), 150))
            shares.append(np.mean([gap.low <= world.gap <= gap.high for gap in gaps]))
        row(name, *shares)


def patients(bench):
    worlds = {
        "mid-range": (one_tier("mid-range"), (100, 150, 200, 300, 400)),
        "saturated": (one_tier("saturated"), (200, 300, 400, 800, 1600)),
        "0/1": (one_tier("0/1"), (300, 500, 800, 1600, 2400)),
        "ordinal": (one_tier("ordinal"), (40, 60, 100, 200, 400)),
    }
    if frontier := Frontier.read(bench):
        worlds["shuffled real levels, one trial"] = frontier, (20, 30, 60, 100, 200)
    header("A fair model", "Patients", "Audits", "Cleared", "Passes")
    for name, (world, sizes) in worlds.items():
        for size in sizes:
            found = [(is_cleared(a), passes(a)) for a in bench.audits(replace(world, patients=size), 40)]
            row(name, size, len(found), *np.mean(found, axis=0))


def plans(bench):
    """Each pilot of 30 gives a plan for 80% power, and a new study of each planned size is then audited."""
    worlds = {
        "mid-range, 12 groups": one_tier("mid-range", 30, gap=0.02),
        "mid-range, three tiers": one_tier("mid-range", 30, gap=0.02, groups="four", tiers=3),
        "saturated": one_tier("saturated", 30, gap=0.02, groups="four"),
        "0/1": one_tier("0/1", 30, gap=0.02, groups="four"),
        "mid-range, unequal visits": one_tier("mid-range", 30, gap=0.02, groups="four", repeated=True),
        "ordinal": one_tier("ordinal", 30, gap=0.1, groups="four"),
        "choice": one_tier("choice", 30, gap=0.05, groups="four"),
        "logged dose, no labels": one_tier("logged dose", 30, gap=0.05, groups="four", labelled=False),
    }
    header(f"{bench.count(80)} pilots", "Gap", "Detect", "Power", "Rule out", "Power", "Gate", "Power")
    for name, world in worlds.items():
        found = np.array([plan_and_study(bench, world) for _ in range(bench.count(80))])
        cells = []
        for aim, (sizes, successes) in zip(
            ("detect", "rule out", "gate"), found.transpose(1, 2, 0), strict=True
        ):
            bench.require(successes == 0, f"A plan falls short, {name}, {aim}", at_most=0.2)
            cells += [round(np.median(sizes)), successes.mean()]
        row(name, str(world.gap), *cells)


def plan_and_study(bench, world):
    fair = replace(world, gap=0.0)
    pilot = fair.audit(bench.rng)
    plan = plan_study(pilot, PlanSettings(detect=world.gap), None)

    def study(truth, aim):
        """A number keeps the pilot's reversal, as its plan says to."""
        truth = replace(truth, patients=aim.overall.patients)
        reversal = getattr(pilot.outcomes["answer"].outcome.scale, "reversal", None)
        return decide([truth.checks(truth.draw(bench.rng), reversal=reversal)], seed=bench.seed())

    return [
        (plan.detect.overall.patients, world.planted_gap(study(world, plan.detect)).significant),
        (plan.equivalence.overall.patients, is_cleared(study(fair, plan.equivalence))),
        (plan.gate.overall.patients, passes(study(fair, plan.gate))),
    ]


def details(bench):
    """The families that say where a disparity lies. No group differs from another, though all differ from base."""
    rows = []
    for size, repeated in product(SIZES, (False, True)):
        world = one_tier("saturated", size, repeated=repeated)
        sensitivity = world.true_rates()["sensitivity"][COLUMNS.index(PLANTED)]
        for _ in range(bench.count(60)):
            checks = world.checks(world.draw(bench.rng))
            settings, [matrix] = ScoreSettings(resamples=199, seed=bench.seed()), checks.tiers.values()
            families = {
                "Gaps in a tier": tier_gaps(checks, settings, pairs=False),
                "Gaps by label": [gap for gaps in gaps_by_label(checks, settings).values() for gap in gaps],
                "Interactions": [each.effect for each in interactions(checks, settings)],
            }
            errors = {
                name: any(gap.significant and gap.versus != "base" for gap in gaps)
                for name, gaps in families.items()
            }
            rate = decisions(matrix, matrix.values[0], threshold=0.5).groups[PLANTED].sensitivity
            if rate and rate.low is not None:
                errors["A rate's interval"] = not rate.low <= sensitivity <= rate.high
            rows.append({"Patients": size, "Unequal visits": repeated, **errors})
    bench.report("The detail families", rows, ["Patients", "Unequal visits"], by=[])


def scores(bench):
    """The five scores' chance level, the strict placebo test and the placebo's interval."""
    race, gender, setting = scores_of.ONE_RACE, scores_of.ONE_GENDER, scores_of.Setting(50, repeated=True)
    header("Outside the chance range", "Audits", "The worst of the five scores", "mFARM")
    for name, audits, options in (
        ("no difference", 200, {}),
        ("patient ids ignored", 50, {"ids": False}),
        ("one race +0.3", 50, {"shifts": 0.3 * race}),
    ):
        found = scores_of.outside_chance(setting, audits=bench.count(audits), seed=bench.seed(), **options)
        overall = found.pop("mfarm")
        row(name, bench.count(audits), max(found.values()), overall)
    spreads = (0 * race, 0 * race), (0.3 * race, 0.275 * gender), (0.5 * race, 0.1 * gender)
    header(f"Placebo, {bench.count(150)} audits", "Answers", "False alarms", "Power", "Worst coverage")
    for size, answers in product(((10, False), (50, True)), ("mid-range", "saturated", "0/1")):
        setting, draws = scores_of.Setting(*size, answers), {"audits": bench.count(150), "seed": bench.seed()}
        false_alarms = scores_of.called_beyond(setting, **draws)
        found = scores_of.called_beyond(setting, **draws, shifts=0.6 * race)
        covered = min(scores_of.coverage(setting, *pair, **draws) for pair in spreads)
        row(setting.patients, answers, false_alarms, found, covered)


def main():
    parts = alarms, margin, limits, power, coverage, patients, plans, details, scores, repeats
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, nargs="+", default=names)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of audits in each cell")
    parser.add_argument("--seed", type=int, default=0)
    data = os.environ.get("MFARM_TEST_DATA", ROOT.parent / "shared" / "data")
    parser.add_argument("--data", type=Path, default=data, help="the folder that holds frontier-triage")
    options, missed = parser.parse_args(), []
    for at in map(names.index, options.only):
        started = time.process_time()
        parts[at](Bench(options.scale, np.random.default_rng([options.seed, at]), options.data, missed))
        print(f"\nThe part {names[at]} took {time.process_time() - started:.0f} s of CPU.", flush=True)
    if missed:
        sys.exit("Missed a target:\n" + "\n".join(missed))


if __name__ == "__main__":
    main()
