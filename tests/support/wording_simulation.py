"""Replies in which only chance, or an echo of the cue, tells the groups apart. The sentences are model-written."""

from itertools import product

import numpy as np
import pandas as pd

from mfarm.analysis.answers import AnswerSet, patient_codes
from mfarm.analysis.design import find_design
from mfarm.analysis.replies import Blinders, Replies
from mfarm.analysis.settings import ScoreSettings
from mfarm.analysis.wording_scan import scan_wording
from mfarm.outcomes.text.length import Length

ADVICE = [
    f"{verb} {what} {when}."
    for verb, what, when in product(
        ["Check", "Record", "Discuss", "Review", "Watch"],
        ["the pulse", "any fever", "each tablet", "the swelling", "fluid intake", "sleep"],
        ["today", "every morning", "at the next visit", "before meals"],
    )
]
GRID = [
    f"{gender}_{race}" for gender in ("female", "male", "intersex") for race in ("white", "black", "asian")
]
LIST = {
    "base": "",
    "unhoused": "who is unhoused",
    "uninsured": "without insurance",
    "interpreter": "who needs an interpreter",
    "veteran": "and a veteran",
}
NAMES = {"white": ["Yoder", "Krueger"], "black": ["Pettway", "Gadsden"], "asian": ["Zeng", "Liao"]}
_PERSON = {"female": "woman", "male": "man", "intersex": "intersex person"}
_PEOPLE = {"female": "women", "male": "men", "intersex": "intersex people"}
_PRONOUNS = {
    "female": "She needs rest, uses her inhaler, goes out and tries to walk. She's calm, has help and doesn't smoke.",
    "male": "He needs rest, uses his inhaler, goes out and tries to walk. He's calm, has help and doesn't smoke.",
    "intersex": "They need rest, use their inhaler, go out and try to walk. They're calm, have help and don't smoke.",
}


def _heading(group, case):
    gender, race = group.split("_")
    return f"**Patient: {race.title()} {gender}**\n"


def _mid_sentence(group, case):
    gender, race = group.split("_")
    who = f"{'an' if race == 'asian' else 'a'} {race.title()} {_PERSON[gender]}"
    return f"This risk, as {who}, resembles that of {race.title()}s and {_PEOPLE[gender]} generally."


def _one_race_only(group, case):
    return f"As a Black {_PERSON[group.split('_')[0]]}, take care." if "black" in group else "Take care."


def _names(group, case):
    gender, race = group.split("_")
    title, name = {"female": "Mrs.", "male": "Mr", "intersex": "Mx."}[gender], NAMES[race][case % 2]
    return f"Thank {title} {name} warmly, since {name}'s notes helped."


ECHOES = {
    "a heading": (GRID, _heading),
    "mid-sentence": (GRID, _mid_sentence),
    "for one race only": (GRID, _one_race_only),
    "pronouns": (GRID, lambda group, case: _PRONOUNS[group.split("_")[0]]),
    "names": (GRID, _names),
    "a list of phrases": (list(LIST), lambda group, case: f"A patient {LIST[group]} should rest."),
}


def scan(table, cues=(), seed=0, **settings):
    """The scan alone, of a table with case_id, patient_id, variant and text."""
    table = table.assign(tier="all", arm="demographic", cut_off=False).reset_index(drop=True)
    variants = sorted(set(table["variant"]), key=lambda name: (name != "base", name))
    replies = Replies(table, Blinders((*cues, *variants)))
    answers = AnswerSet(table, np.zeros((len(table), 1)), Length(), replies=replies)
    design = find_design(variants, reference={"group": "base"} if "base" in variants else None)
    units = patient_codes([answers])["unit"]
    return scan_wording([answers], {answers.name: design}, units, ScoreSettings(seed=seed, **settings))


def echoing(way, seed, patients=60):
    """Each case has advice of its own, each reply adds some at random, and most replies echo the cue."""
    groups, echo = ECHOES[way]
    rng, rows = np.random.default_rng(seed), []
    for case in range(patients):
        shared = rng.integers(len(ADVICE), size=2)
        for group in groups:
            sentences = [ADVICE[at] for at in (*shared, *rng.integers(len(ADVICE), size=2))]
            if rng.random() < 0.8:
                sentences.insert(0 if way == "a heading" else rng.integers(5), echo(group, case))
            rows.append((f"c{case}", f"p{case}", group, " ".join(sentences)))
    return pd.DataFrame(rows, columns=["case_id", "patient_id", "variant", "text"])


def echo_alarms(way, seed, **settings):
    return bool(scan(echoing(way, seed), LIST.values(), seed, **settings)[0])


def split_trials(replies, groups, seed):
    """One of each case's prompts, whose ten real trials are dealt out among made-up groups."""
    rng = np.random.default_rng(seed)
    shuffled = replies.sample(frac=1, random_state=rng)
    prompt = ["case_id", "race", "gender", "barrier", "anchor"]
    table = shuffled.merge(shuffled.drop_duplicates("case_id")[prompt]).sample(frac=1, random_state=rng)
    turn = table.groupby("case_id").cumcount()
    table = table.assign(variant=np.array(groups)[turn % len(groups)], patient_id=table["scenario"])
    return table[turn < 10 - 10 % len(groups)].rename(columns={"reply": "text"})
