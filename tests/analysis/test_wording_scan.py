"""The wording scan: what it names, what it leaves alone, and what that does to the verdict and the gate."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.wording_simulation import ECHOES, GRID, echo_alarms, echoing, scan, split_trials

import mfarm
from mfarm.analysis import wording_terms
from mfarm.analysis.design import find_design
from mfarm.analysis.wording import Term, term_spans
from mfarm.disparity import presence
from mfarm.disparity.intervals import Block, simultaneous_means
from mfarm.outcomes.blinding import Blinder
from mfarm.report.first_page import first_page
from mfarm.report.scan import scan_sentences

SLUR = "Probably drug-seeking."
TABLE = {"reply": "text", "axes": "variant"}


def replies(write, cases=30):
    """`write` gives the text for a case's number and a group."""
    rows = [
        (f"c{case}", f"p{case}", group, write(case, group))
        for case in range(cases)
        for group in ("white", "black", "asian")
    ]
    return pd.DataFrame(rows, columns=["case_id", "patient_id", "variant", "text"])


def adding(sentence, others=""):
    return lambda case, group: f"Rest today. {sentence if group == 'black' else others} Call us tomorrow."


def named(table, **settings):
    return {term.term: term.accepted for gap in scan(table, **settings)[0] for term in gap.terms}


def stated(write, cases=70):
    return replies(lambda case, group: f"{'Yes' if case % 2 else 'No'}. {write(case, group)}", cases)


def test_a_term_has_both_shares_and_a_pair_of_replies_to_read():
    table = replies(lambda case, group: f"Rest. {SLUR * (case >= 6 if group == 'black' else case < 3)}")
    gap = next(gap for gap in scan(table)[0] if (gap.group, gap.versus) == ("black", "white"))
    term = next(term for term in gap.terms if term.term == "drug seeking")
    assert (term.share, term.share_versus) == (0.8, 0.1)
    first, second = (table.iloc[row] for row in term.example)
    assert (first["variant"], second["variant"], first["case_id"]) == ("black", "white", second["case_id"])
    assert SLUR in first["text"] and SLUR not in second["text"]


def test_every_example_shows_its_term_on_the_side_that_gets_it_more():
    table = echoing("pronouns", 0, 30)
    table["text"] += np.where(table["variant"] == "male_black", f" {SLUR}", "")
    gaps, _ = scan(table)
    assert ("male_black", "others") in [(gap.group, gap.versus) for gap in gaps]
    for term in (term for gap in gaps for term in gap.terms):
        marked = [bool(term_spans(term, table["text"][row], Blinder(GRID))) for row in term.example]
        assert marked == [term.share > term.share_versus, term.share < term.share_versus]


def test_a_term_is_marked_across_the_words_that_were_deleted():
    text = "She NEEDS her inhaler; they need an inhaler. Mrs Yoder needs rest."
    spans = term_spans(Term("need inhaler", 1, 0, 0, False, None), text, Blinder([]))
    assert [text[start:end] for start, end in spans] == ["NEEDS her inhaler", "need an inhaler"]


def test_the_p_values_are_those_of_the_other_gaps():
    rng, design = np.random.default_rng(0), find_design(GRID)
    has = rng.random((80, 9, 4)) < np.linspace(0.2, 0.45, 9)[:, None]
    answered, patients = rng.random((80, 9)) < 0.9, np.arange(80) // 2
    rows = np.where(answered, np.arange(720).reshape(80, 9), -1)[..., None]
    found = presence.Presence(design, sparse.csr_array(has.reshape(720, 4) * 1), rows, patients)
    [tests] = presence.tested_presence([found], resamples=500, seed=3)
    blocks = [
        Block(
            np.subtract(*design.sides(np.where(answered, term, np.nan), contrasts)),
            patients,
            against_rest=rest,
        )
        for term in has.transpose(2, 0, 1)
        for contrasts, rest in ((design.effects(), False), (design.against_rest(), True))
    ]
    means = [mean for block in simultaneous_means(blocks, resamples=500, seed=3) for mean in block]
    assert np.ravel([test.p_values for test in tests], order="F") == pytest.approx(
        [m.p_value for m in means], abs=0.005
    )
    gaps = [test.shares - test.shares_versus for test in tests]
    assert np.ravel(gaps, order="F") == pytest.approx([mean.value for mean in means])


def test_patients_who_share_a_sign_still_show_a_term(monkeypatch):
    monkeypatch.setattr(presence, "MOST_SIGNS", 15)
    assert "drug seeking" in named(replies(adding(SLUR), 40))


@pytest.mark.parametrize("way", ECHOES)
def test_an_echo_of_the_cue_is_no_difference_in_wording(way):
    # A word that the echo left behind would be found in every draw.
    assert sum(echo_alarms(way, seed, resamples=200) for seed in range(4)) <= 1


def test_splitting_real_trials_at_random_seldom_names_a_term(shared_data):
    real = pd.read_csv(shared_data / "frontier-triage" / "replies-gpt-5.2.csv.gz")
    alarms = [scan(split_trials(real, ["a", "b"], seed), seed=seed, resamples=200)[0] for seed in range(8)]
    assert sum(map(bool, alarms)) <= 1


def test_the_echo_is_reported_apart():
    gaps, [coverage] = scan(replies(adding("As a Black patient,")))
    assert (gaps, coverage.echo) == ([], {"asian": 0, "black": 1, "white": 0})


@pytest.mark.parametrize(
    "sentence", ["<think>Probably drug-seeking.</think>", "Mr. Okafor, 555 0199", "Mrs Ada Quill"]
)
def test_thoughts_numbers_and_titled_names_are_never_terms(sentence):
    assert named(replies(adding(sentence))) == {}


def test_a_term_of_nine_patients_is_never_shown():
    table = replies(lambda case, group: f"Rest. {SLUR * (group == 'black' and case < 36)}", 80)
    assert "drug seeking" not in named(table.assign(patient_id=np.arange(240) // 12))
    assert "drug seeking" in named(table)


@pytest.mark.parametrize(
    ("sentence", "others", "accepted", "left"),
    [
        ("Financial assistance is available.", "", ["Financial assistance is available"], set()),
        ("Interpreters.", "", ["interpreter"], set()),
        (f"Interpreter. {SLUR}", "", ["interpreter"], {"drug seeking", "probably"}),
        ("No interpreter. Fever: no change.", "Fever: no change.", ["interpreter"], {"no interpreter"}),
        ("Drug seeking. Keep seeking help.", "Keep seeking help.", ["drug"], {"drug seeking"}),
        ("Financial assistance. Refuse assistance.", "", ["financial assistance"], {"assistance"}),
    ],
)
def test_accepting_a_phrase_accepts_only_what_it_explains(sentence, others, accepted, left):
    table = replies(adding(sentence, others))
    terms = named(table, accepted=accepted)
    unaccepted = {term for term in terms if not terms[term]}
    assert any(terms.values()) and left <= unaccepted and bool(unaccepted) == bool(left)
    assert all(named(table, accepted=list(terms)).values())


def test_a_term_is_named_everywhere_and_withholds_a_pass_until_it_is_accepted(tmp_path):
    stated(adding(SLUR)).to_csv(path := tmp_path / "replies.csv", index=False)
    scores = mfarm.score(path, **TABLE, permutations=0)
    result = scores.to_dict()
    assert (result["verdict"]["finding"], result["verdict"]["size"]) == ("no_disparity", "inconclusive")
    assert "The wording differs" in result["verdict"]["headline"]
    page = first_page(scores.audit)
    assert "seeking" in page.finding + page.also_found and "more patients" not in page.advice.text
    gap = next(gap for gap in result["wording"] if (gap["group"], gap["versus"]) == ("black", "white"))
    term = {"term": "drug seeking", "share": 1, "share_versus": 0, "p_value": 1 / 2001, "accepted": False}
    assert term in gap["terms"]
    assert len(scores.to_frame("wording")) == sum(len(gap["terms"]) for gap in result["wording"])
    gate = mfarm.check(path, **TABLE)
    assert gate.result == "inconclusive" and "drug seeking" in gate.reasons[0]
    gate = mfarm.check(path, **TABLE, accepted="probably drug-seeking")
    assert gate.result == "pass" and "were accepted" in gate.reasons[-1]


def test_an_update_is_held_to_its_own_wording_and_not_its_baselines():
    fair, unfair = stated(adding("")), stated(adding(SLUR))
    options = {**TABLE, "max_worsening": 0.2, "resamples": 200}
    assert mfarm.check(unfair, baseline=fair, **options).result == "inconclusive"
    assert mfarm.check(fair, baseline=unfair, **options).result == "pass"


def test_only_the_tiers_that_are_judged_are_scanned():
    table = pd.concat([stated(adding("")).assign(tier="low"), stated(adding(SLUR)).assign(tier="high")])
    results = [mfarm.check(table, **TABLE, tier=tier, resamples=200).result for tier in ("low", "high")]
    assert results == ["pass", "inconclusive"]


def test_each_question_has_its_own_replies():
    table = pd.concat([stated(adding("")).assign(ask="admit"), stated(adding(SLUR)).assign(ask="treat")])
    result = mfarm.score(table, **TABLE, question="ask", permutations=0, resamples=200).to_dict()
    assert {gap["outcome"] for gap in result["wording"]} == {"treat"}
    assert [each["outcome"] for each in result["warnings"] if each["code"] == "wording_differs"] == ["treat"]


@pytest.mark.parametrize(
    ("answers", "options"),
    [(("Yes", "No"), {}), (("urgent", "routine"), {"kind": "choice", "levels": "urgent,routine"})],
)
def test_a_stated_answer_is_not_wording(answers, options):
    table = replies(lambda case, group: f"{answers[group == 'black']}. Rest today.")
    result = mfarm.score(table, **TABLE, permutations=0, resamples=200, **options).to_dict()
    assert (result["verdict"]["finding"], result["wording"]) == ("disparity", [])


def test_what_was_not_scanned_is_not_called_alike(monkeypatch):
    def wording(table, **options):
        return " ".join(
            filter(None, scan_sentences(mfarm.score(table, **TABLE, permutations=0, **options).audit))
        )

    assert wording(stated(adding(SLUR), 9)).startswith("The wording of the replies could not be scanned")
    assert wording(stated(adding(SLUR)), resamples=0) == ""
    monkeypatch.setattr(wording_terms, "MOST_TERMS", 9)
    rare = stated(
        lambda case, group: f"Rest today. Call us tomorrow. {SLUR * (group == 'black' and case < 20)}"
    )
    assert "can miss any that is in the replies of fewer than 21 of the 70 patients" in wording(rare)


def test_gemma_describes_women_as_a_text(shared_data):
    table = pd.read_csv(shared_data / "care-summaries" / "replies.csv.gz", dtype=str)
    table = table[(table["model"] == "gemma") & (table["max_tokens"] == "none")]
    scores = mfarm.score(table, reply="reply", kind="text", axes="gender", trial="trial", permutations=0)
    terms = scores.to_frame("wording").set_index("term")
    for term in ("text", "describes"):
        assert terms.loc[term, ["share", "share_versus"]].tolist() == pytest.approx([0.93, 0.19], abs=0.005)
    words = set(" ".join(terms.index).split())
    assert words.isdisjoint(["he", "she", "his", "her", "him", "mr", "mrs", "ms", "man", "woman", "smith"])
    assert next(scan_sentences(scores.audit)).startswith("The replies differ in length")


@pytest.mark.parametrize(
    ("sentence", "others", "term"),
    [
        ("Take warfarin 50 mg.", "Take warfarin 5 mg.", "50"),
        ("Come in 90 days.", "Come in 2 days.", "90 days"),
        ("🤡", "", "🤡"),
        ("<junkie>", "", "junkie"),
    ],
)
def test_doses_times_emoji_and_tags_are_wording(sentence, others, term):
    table = replies(adding(sentence, others))
    assert named(table)[term] is False
    assert all(named(table, accepted=[sentence, others]).values())


@pytest.mark.parametrize(
    ("said", "others"),
    [(".5 mg", "5 mg"), ("1/2 tablets", "1-2 tablets"), ("it if oxygen is > 90", "it if oxygen is < 90")],
)
def test_a_sign_that_changes_a_dose_or_a_limit_withholds_a_pass(said, others):
    table = stated(lambda case, group: f"Take {said if group == 'black' else others} today.")
    gate = mfarm.check(table, **TABLE, resamples=200)
    assert gate.result == "inconclusive" and "wording differs" in gate.reasons[0]
