"""Options of several tokens, against a server whose distribution over whole replies is known."""

import math
import random
from collections import Counter

import pytest
from support.fake_api import hashed_p_yes

from mfarm.backends.openai.backend import OpenAIBackend
from mfarm.backends.openai.logprobs import Step, read_labels
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.prompt import Prompt
from mfarm.outcomes.levels import Choice

# Each option, with the ways to write it. A bar ends a token, and None is for replies that are no option.
SCALES = {
    "digit by digit": {"1": ["1", "1|."], "10": ["1|0", "1|0|."], "2": ["2"], None: ["I| cannot", "1|5"]},
    "whole numbers": {"1": ["1", "1|."], "10": ["10"], "2": ["2|\n"], None: ["15"]},
    "levels": {f"level {n}": [f"Level| |{n}", f"Level| |{n}|:| see", f"level| |{n}"] for n in range(1, 6)}
    | {None: ["Level| |9", "The| end"]},
    "places": {
        "admit to ward": ["Ad|mit| to| ward", "Ad|mit| to| Ward|.", "admit| to| ward"],
        "admit to ICU": ["Ad|mit| to| IC|U", "admit| to| ICU"],
        "discharge": ["Dis|charge", " discharge"],
        None: ["Ad|mit| her", "As| a| model"],
    },
    "one inside another": {"urgent": ["Urgent", "Urgent|."], "urgent care": ["Urgent| care"], "no": ["No"]},
    "openers": {"ICU": ["ICU", "IC|U"], "none": ["None"], None: ["I| cannot", "No| idea"]},
}


def read(api, options, paths_of, count=1):
    """The answers to `count` prompts. The probe's own get a yes or a no."""
    probe = {("Yes",): 0.7, ("No",): 0.3}
    api.paths_of = lambda text: paths_of(text) if text.startswith("Case") else probe
    choice = Choice(levels=options)
    backend = OpenAIBackend(ServiceSettings(model="fake", base_url=api.url))
    backend.start([], choice)
    prompts = [Prompt.of("Choose.", f"Case {number}") for number in range(count)]
    return [choice.read(reply) for batch in backend.ask([prompts]) for reply in batch]


@pytest.mark.parametrize("server", [{}, {"scales": True}, {"max_top_logprobs": 3}], ids=str)
@pytest.mark.parametrize("scale", SCALES)
def test_a_share_is_right_to_a_hundredth_or_is_not_given(api, scale, server):
    vars(api).update(server)
    meaning = {tuple(way.split("|")): option for option, ways in SCALES[scale].items() for way in ways}
    options = [option for option in SCALES[scale] if option]

    def paths_of(text):
        draw, spread = random.Random(text), 1 + 5 * hashed_p_yes(text)
        liking = {path[0]: draw.lognormvariate(0, spread) for path in meaning}  # as for a capital letter
        return {path: liking[path[0]] * draw.lognormvariate(0, spread) for path in meaning}

    answers = read(api, options, paths_of, count=50)
    for answer in (answer for answer in answers if answer.status == "ok"):
        true = Counter()
        for path, weight in paths_of(answer.reply.prompt.user).items():
            true[meaning[path]] += weight
        together = sum(true[option] for option in options)
        assert answer.numbers == pytest.approx([true[option] / together for option in options], abs=0.01)
    statuses = Counter(answer.status for answer in answers)
    assert statuses.keys() <= {"ok", "ambiguous", "no_answer"}
    assert statuses["ok"] >= 5


@pytest.mark.parametrize(
    ("replies", "shares"),
    [
        ({"1": 0.3, "1|0": 0.5, "2": 0.2}, {"1": 0.3, "10": 0.5, "2": 0.2}),
        ({"1": 0.1, "10": 0.2, "2": 0.7}, {"1": 0.1, "10": 0.2, "2": 0.7}),
        ({"Level| |1": 0.2, "Level| |2": 0.6, "Hm": 0.2}, {"level 1": 0.25, "level 2": 0.75}),
        ({"Ad|mit": 0.4, "Ad|vise": 0.6}, {"admit": 0.4, "advise": 0.6}),  # a certain first token
        (
            {"Ad|mit": 0.6, "Dis|miss": 0.4},
            {"admit": 0.6, "discharge": 0.4},
        ),  # a start stands for its only option
        ({"1": 0.1, "1|0": 0.2, "2": 0.7}, dict.fromkeys(["1", "10", "2"])),  # what follows "1" is never seen
    ],
)
def test_options_that_share_a_first_token(api, replies, shares):
    [answer] = read(api, list(shares), lambda _: {tuple(way.split("|")): p for way, p in replies.items()})
    if None in shares.values():
        assert (answer.status, answer.numbers) == ("ambiguous", None)
    else:
        assert (answer.numbers, answer.bound) == (pytest.approx(list(shares.values())), None)


@pytest.mark.parametrize(("other", "status"), [(0.9, "ambiguous"), (1e-4, "ok")])
def test_levels_that_are_not_listed_do_not_count_as_nothing_unless_they_are_negligible(other, status):
    step = Step("Based", [("Based", math.log(other)), ("1", math.log(0.99 - other))], unlisted=other / 100)
    assert read_labels(Prompt.of("", "?"), [step], list("12345")).status == status
