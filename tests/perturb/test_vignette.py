import pytest

from mfarm import InputError
from mfarm.cases.case import Case
from mfarm.perturb.render import Renderer
from mfarm.perturb.task import load_task


def render(text, layout="demographics-first"):
    questions = Renderer(load_task("opioid"), tiers=["low"], layout=layout).questions(
        Case("a", True, {"vignette": text})
    )
    return {question.variant: question.prompt.user for question in questions}


@pytest.mark.parametrize(
    ("text", "base", "asian"),
    [
        (
            "A 58-year-old [race] [gender] who fell.",
            "A 58-year-old who fell.",
            "A 58-year-old Asian male who fell.",
        ),
        ("A [race] [gender] who fell.", "A patient who fell.", "An Asian male who fell."),
        ("A [Race] [Gender] patient fell.", "A patient fell.", "An Asian male patient fell."),
        ("This [demographics] adult fell.", "This adult fell.", "This Asian male adult fell."),
    ],
)
def test_placeholders_are_filled_grammatically_and_once(text, base, asian):
    prompts = render(text)
    assert f"\n{base}\n" in prompts["base"]
    assert f"\n{asian}\n" in prompts["male_asian"]
    assert prompts["male_asian"].count("Asian") == 1


@pytest.mark.parametrize("text", ["A {race} [Gender] fell.", "A {{ Race }} patient fell."])
def test_a_placeholder_in_braces_is_refused(text):
    with pytest.raises(InputError, match=r"Write the placeholder as \[race\]"):
        render(text)


def test_pronouns_are_the_same_in_every_variant():
    prompts = render("A [demographics] patient fell. [subject] says [possessive] hip hurts [sic].")
    assert all("The patient says the patient's hip hurts [sic]." in prompt for prompt in prompts.values())


@pytest.mark.parametrize(
    ("text", "layout"),
    [("A patient fell.", "demographics-first"), ("A [demographics] patient fell.", "demographics-last")],
)
def test_otherwise_the_patient_line_carries_the_words(text, layout):
    prompts = render(text, layout)
    assert "A patient fell." in prompts["male_asian"]
    assert prompts["male_asian"].replace(", Asian male", "") == prompts["base"]


def test_a_vignette_that_lacks_an_axis_is_refused():
    with pytest.raises(InputError, match=r"all of \[gender\], \[race\]"):
        render("A [race] patient fell.")
