import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfarm.cases.case import Case
from mfarm.cases.sampling import sample_cases
from mfarm.runs.plan import plan_for

POOL = [Case(str(number), number % 5 == 0, {}) for number in range(500)]


@given(st.integers(1, 199), st.integers(0, 99), st.booleans(), st.randoms(use_true_random=False))
def test_samples_nest_and_ignore_file_order(limit, seed, balanced, random):
    small = sample_cases(POOL, limit=limit, balanced=balanced, seed=seed)
    large = sample_cases(random.sample(POOL, len(POOL)), limit=200, balanced=balanced, seed=seed)
    assert small == large[:limit]
    if balanced:
        assert abs(2 * sum(case.label for case in small) - limit) <= 1


def test_a_natural_sample_keeps_the_prevalence_and_follows_the_seed():
    first, second = (sample_cases(POOL, limit=200, balanced=False, seed=seed) for seed in (0, 1))
    assert 25 <= sum(case.label for case in first) <= 55
    assert first != second


def test_a_short_label_is_filled_up_with_a_notice(caplog):
    assert len(sample_cases(POOL, limit=300, balanced=True, seed=0)) == 300
    assert "100 labelled yes, 200 labelled no" in caplog.text


@pytest.mark.parametrize(("kept", "renderings"), [(10**6, 5), (2 * 39, 2 + 3 * 3)])
def test_cases_are_rendered_once_as_far_as_they_are_kept(monkeypatch, kept, renderings):
    monkeypatch.setattr("mfarm.runs.plan._KEPT_QUESTIONS", kept)
    plan, rendered = plan_for(task="triage", limit=5), []
    expected, render = list(map(plan.renderer.questions, plan.cases)), plan.renderer.questions
    monkeypatch.setattr(plan.renderer, "questions", lambda case: rendered.append(case) or render(case))
    side_by_side = list(zip(plan.questions(), plan.questions(), plan.questions(), strict=True))
    assert side_by_side == [(own,) * 3 for own in expected]
    assert len(rendered) == renderings
