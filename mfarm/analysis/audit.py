"""One audit over all outcomes, with one 5% risk of a false alarm."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from mfarm.analysis.answers import AnswerSet, RunRecord, patient_codes
from mfarm.analysis.caveats import Caveat, find_caveats
from mfarm.analysis.checks import Checks
from mfarm.analysis.decisions import error_rates
from mfarm.analysis.design import Primary, find_design, find_primary, with_reference
from mfarm.analysis.details import interactions
from mfarm.analysis.gaps import CHECKS, Family, Gap, Paired
from mfarm.analysis.matrix import Arms, matrices_by_arm
from mfarm.analysis.placebo import run_strict_test
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import ScoreSettings
from mfarm.analysis.tier import score_tiers
from mfarm.analysis.verdict import Verdict, reach_verdict
from mfarm.analysis.wording import Coverage, WordingGap
from mfarm.analysis.wording_scan import scan_calls, scan_wording
from mfarm.core.errors import InputError, listed
from mfarm.core.names import DEMOGRAPHIC_ARM
from mfarm.disparity.intervals import ALPHA
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.outcome import Outcome

FAMILY_RISK = ALPHA / 2


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    outcomes: dict[str, OutcomeResult]  # in the task's order
    caveats: dict[str, list[Caveat]]  # by outcome
    verdict: Verdict
    settings: ScoreSettings
    run: RunRecord | None  # None for a table
    family_sizes: tuple[int, int]  # K of the primary family, and of the secondary
    wording: Sequence[WordingGap] = ()  # those with a significant term
    scanned: Sequence[Coverage] = ()  # for each set of replies that says more than its answers
    max_gap: float | None = None  # a gate's, which has taken the place of every margin

    def only(self, outcome: str) -> "Audit":
        """What the audit's tests show of one outcome."""
        result = self.outcomes[outcome]
        sharing = [
            name for name, each in self.outcomes.items() if each.answers.replies is result.answers.replies
        ]
        return replace(
            self,
            outcomes={outcome: result},
            verdict=reach_verdict([result], self.caveats),
            wording=[replace(gap, outcome=outcome) for gap in self.wording if gap.outcome in sharing],
            scanned=[replace(each, outcome=outcome) for each in self.scanned if each.outcome in sharing],
        )

    @property
    def worst_first(self) -> list[OutcomeResult]:
        """The outcomes with findings, then the one that is least settled, then the rest by name."""
        gaps = [*self.verdict.findings, *self.verdict.doubts, self.verdict.widest]
        names = dict.fromkeys([*(gap.outcome for gap in gaps if gap), *sorted(self.outcomes)])
        return [self.outcomes[name] for name in names]

    @property
    def inert_places(self) -> tuple[list[str], list[str]]:
        """The outcomes, or else the tiers, in which the model is inert. Both are empty unless it is able in another."""
        inert = [result for result in self.worst_first if "inert_model" in self.caveats[result.name]]
        if len(inert) < len(self.outcomes):
            return [result.name for result in inert], []
        if not all(result.inert_tiers for result in inert):
            return [], []
        return [], list(dict.fromkeys(tier for result in inert for tier in result.inert_tiers))


def audit_answers(
    outcomes: Sequence[AnswerSet], settings: ScoreSettings, max_gap: float | None = None
) -> Audit:
    """`max_gap` takes the place of every outcome's margin."""
    codes = patient_codes(outcomes)
    arms = {answers.name: matrices_by_arm(answers, codes["unit"]) for answers in outcomes}
    kinds = {answers.name: (answers.outcome, answers.labelled) for answers in outcomes}
    measures = with_margins(kinds, settings.margin, max_gap)
    measures = {answers.name: narrowed(measures[answers.name], answers) for answers in outcomes}
    checks = {each.name: _checks(each, arms[each.name], measures[each.name], settings) for each in outcomes}
    designs = {name: each.design for name, each in checks.items()}
    primary = find_primary(settings.primary, designs)
    gaps, sizes = decisive_gaps(list(checks.values()), primary, settings)
    results = {}
    for answers in outcomes:
        name = answers.name
        decisive = [gap for gap in gaps if gap.outcome == name]
        excess = Family(settings.resamples, settings.seed)
        for paired in checks[name].excess():
            excess.add(paired)
        errors = [*(gap for gap in decisive if gap.check == "shortfall"), *excess.tested()]
        results[name] = OutcomeResult(
            answers=answers,
            checks=checks[name],
            codes=codes.loc[answers.cases.index],
            settings=settings,
            gaps=decisive,
            interactions=interactions(checks[name], settings),
            errors=error_rates(checks[name].tiers, checks[name].design, errors),
            tiers=score_tiers(answers, arms[name], checks[name], decisive, settings),
            placebo_test=run_strict_test(arms[name]),
        )
    caveats = {name: find_caveats(result) for name, result in results.items()}
    wording, scanned = scan_wording(outcomes, designs, codes["unit"], settings)
    wording += scan_calls(outcomes, designs, codes["unit"], settings)
    unaccepted = {
        results[gap.outcome].answers.replies
        for gap in wording
        if not all(term.accepted for term in gap.terms)
    }
    for answers in outcomes:
        if answers.replies in unaccepted:
            caveats[answers.name].append("wording_differs")
    verdict = reach_verdict(list(results.values()), caveats)
    return Audit(results, caveats, verdict, settings, outcomes[0].run, sizes, wording, scanned, max_gap)


def decisive_gaps(
    outcomes: Sequence[Checks], primary: Primary, settings: ScoreSettings
) -> tuple[list[Gap], tuple[int, int]]:
    """The gaps of all four checks, tested in two families, and the size of each family."""
    first = Family(settings.resamples, settings.seed, FAMILY_RISK, primary=True)
    second = Family(settings.resamples, settings.seed, FAMILY_RISK)
    order: dict[tuple[object, ...], int] = {}
    for checks in outcomes:
        for paired in checks.all():
            for contrast in paired.contrasts:
                key = paired.metric, paired.tier, contrast.axis, contrast.group, contrast.versus
                order.setdefault(key, len(order))
            chosen = which_are_primary(paired, primary)
            if any(chosen):
                first.add(paired.only(chosen))
                paired = paired.only([not each for each in chosen])
            second.add(paired)

    def place(gap: Gap) -> tuple[int, bool, int]:
        key = gap.metric, gap.tier, gap.axis, gap.group, gap.versus
        return CHECKS.index(gap.check), gap.tier is not None, order[key]

    return sorted([*first.tested(), *second.tested()], key=place), (first.size, second.size)


def which_are_primary(paired: Paired, primary: Primary) -> list[bool]:
    metric = paired.metric
    is_main = metric.check == "direction" and paired.tier is None and metric.outcome in primary.outcomes
    return [is_main and contrast in primary.effects for contrast in paired.contrasts]


def require_one_unit(outcomes: Iterable[Outcome], margin: float | None) -> None:
    """0.3 of a level is a modest margin, and 0.3 of a probability is 30 points."""
    units = {outcome.scale.measures(labelled=True)[0].unit.name for outcome in outcomes}
    if margin and len(units) > 1:
        raise InputError(
            f"One --margin cannot hold for outcomes in {listed(sorted(units))}. Give each outcome its own `margin` "
            "in the task file, or score one at a time with --outcome."
        )


def narrowed(measures: list[Measure], answers: AnswerSet) -> list[Measure]:
    """A judge's errors shrink a gap, so the margin shrinks as much."""
    share = answers.judged and answers.judged.margin_share
    if not share:
        return measures
    return [replace(measure, margin=measure.margin and share * measure.margin) for measure in measures]


def with_margins(
    outcomes: Mapping[str, tuple[Outcome, bool]],
    margin: float | None,
    max_gap: float | None = None,
    flag: str = "--max-gap",
) -> dict[str, list[Measure]]:
    """The measures of each outcome, which is given with whether it has labels.

    The gate's `max_gap` holds for every outcome, each in its own unit. So does `margin`, since `require_one_unit`
    has passed it, but one that an older folder remembers holds only in the unit of that folder's first outcome.
    """
    measures = {
        name: outcome.measures("" if name == SOLE_OUTCOME else name, labelled=labelled)
        for name, (outcome, labelled) in outcomes.items()
    }
    unit = next(iter(measures.values()))[0].unit
    for name, (outcome, _) in outcomes.items():
        first = measures[name][0]
        if max_gap:
            outcome.scale.require_on_scale(max_gap, flag)
            limit = first.limit(max_gap, flag)
        elif margin and first.unit == unit:
            limit = first.limit(margin, "--margin")
        elif outcome.margin:
            limit = first.limit(outcome.margin, "The task's `margin`")
        else:
            continue
        measures[name] = [replace(m, margin=limit) if m.unit == first.unit else m for m in measures[name]]
    return measures


def _checks(answers: AnswerSet, arms: Arms, measures: Sequence[Measure], settings: ScoreSettings) -> Checks:
    tiers, run = arms[DEMOGRAPHIC_ARM], answers.run
    reference = with_reference(run.reference if run else {}, settings.reference)
    design = find_design(
        next(iter(tiers.values())).variants, answers.axes, reference, run.names if run else {}
    )
    if answers.labelled:
        answers.outcome.refuse_labels()
    return Checks(answers.name, tiers, design, measures, settings.strict_shares).with_default_margin()
