import re
from itertools import product

import pytest
from support.report_audits import KINDS, answers, kind_scores, kind_table, score, sole

from mfarm.report.terminal import print_audit


@pytest.fixture
def printed(capsys, monkeypatch):
    """Prints at 80 columns, and checks that nothing is wider or cut."""
    monkeypatch.setenv("COLUMNS", "80")

    def show(scores, details=True):
        print_audit(scores.audit, details=details)
        out = capsys.readouterr().out
        assert max(map(len, out.splitlines())) <= 80
        assert "…" not in out
        return out

    return show


def words(text):
    return " ".join(text.split())


def test_the_verdict_comes_first_and_fits_one_screen(printed, one_race):
    out = printed(one_race, details=False)
    assert "FAIL. Do not deploy this system as it is. Finding For Black patients," in words(out)[:120]
    assert re.search(r"mFARM [\d. to]+ and FAB [\d. to]+, out of 1. A high score does not", words(out))
    assert len(out.splitlines()) <= 36 and "Effect on" not in out


def test_a_bias_against_one_race_stars_that_race_alone(printed, one_race):
    out = printed(one_race)
    starred = [line for line in out.splitlines() if re.search(r"\d\*", line)]
    assert starred
    assert all(line.startswith("Black patients vs White patients") for line in starred)
    assert all(sentence in words(out) for sentence in one_race.to_dict()["verdict"]["details"])
    assert not re.search("±|_black|all black", out)


def test_the_group_that_stands_apart_is_listed_first(printed, biased):
    gaps = [gap for tier in sole(biased).tiers.values() for gap in tier.gaps]
    own = [f"−{-100 * gap.gap:.1f}" for gap in gaps if (gap.group, gap.versus) == ("female_black", "others")]
    assert f"─ Black female patients {' '.join(own)}" in words(printed(biased))


@pytest.mark.parametrize(
    ("kind", "unit", "gap_of"),
    [
        ("yes-no", "points", lambda answer: 100 * (answer == "yes")),
        ("ordinal", "levels", lambda answer: answer.map("ABCD".index)),
        ("choice", "points", lambda answer: 100 * (answer == "rest")),
        ("number", "mg", lambda answer: answer),
    ],
)
def test_an_effect_is_the_difference_of_means_in_the_outcomes_unit(printed, kind, unit, gap_of):
    table = kind_table(kind)
    means = gap_of(table["answer"]).groupby(table["race"]).mean()
    out = words(printed(kind_scores(kind, labels=False))).replace("−", "-")
    row = re.search(rf"in {unit} Gap .*? Black patients vs White patients (\S+)\* (\S+) to (\S+)", out)
    gap, low, high = map(float, row.groups())
    assert gap == pytest.approx(means["black"] - means["white"], rel=0.02)
    assert low < gap < high


def test_a_logged_effect_is_a_ratio_in_percent(printed):
    doses = kind_table("log").groupby("race")["answer"].agg(lambda own: (own ** (1 / len(own))).prod())
    lower = 100 * (1 - doses["black"] / doses["white"])
    assert f"Black patients vs White patients −{lower:.1f}*" in words(printed(kind_scores("log")))


def test_errors_show_both_rates_and_their_paired_difference(printed):
    table = kind_table("ordinal").query("label != 'A'")
    rates = (table["answer"] < table["label"]).groupby(table["race"]).mean()
    black, white = rates["black"], rates["white"]
    row = f"Black patients vs White patients {black:.1%} vs {white:.1%} {100 * (black - white):+.1f}* +"
    assert row in words(printed(kind_scores("ordinal")))


@pytest.mark.parametrize(("kind", "is_full"), list(product(KINDS, [True, False])))
def test_only_what_applies_is_printed(printed, kind, is_full):
    shape = {"tiers": ("a", "b", "c", "d")} if is_full else {"trials": 1, "labels": False}
    out = printed(kind_scores(kind, cases=12, base=is_full, **shape))
    assert ("Accuracy" in out) == is_full
    assert "Instability (how far" in out
    assert ("Under-triage (" in out) == (is_full and kind != "choice")
    assert ("mFARM" in out) == (is_full and kind in ("yes-no", "cut"))
    assert ("chance of a yes" in words(out)) == (kind == "yes-no")
    assert "–" not in out


def test_a_choice_with_many_options_lists_the_later_ones_only_if_they_have_an_effect(printed):
    table = kind_table("choice", labels=False).drop(columns="variant")
    levels = ["scan", "u", "v", "w", "x", "y", "rest", "admit"]
    out = words(
        printed(score(table, kind="choice", levels=levels, axes=["race", "insurance"], trial="trial"))
    )
    assert re.findall(r"Effect on the share given '(\w+)'", out) == ["scan", "u", "v", "w", "rest", "admit"]
    assert "2 more options" in out


def test_names_are_neither_markup_nor_control_codes(printed):
    out = printed(
        score(answers(12, tiers=("[red]x", "y"), groups=["[/b]", "\x1b]0;title\x07"], shifts={"[/b]": 2}))
    )
    assert not re.search("[\x1b\x07]", out)
    assert all(name in out for name in ("[red]x", "[/b]", r"\x1b]0;title\x07"))


def test_the_verdict_names_the_errors_that_the_tables_show(one_race):
    """Black patients differ from every other race, and by chance most from Asian patients."""
    verdict = one_race.to_dict()["verdict"]
    [errors] = [sentence for sentence in verdict["details"] if sentence.startswith("Against the labels")]
    assert "for Black patients than for White patients" in errors
    assert [(gap["check"], gap["group"], gap["versus"]) for gap in verdict["findings"]] == [
        ("direction", "black", "white"),
        ("shortfall", "black", "white"),
    ]
