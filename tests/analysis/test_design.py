import pytest

from mfarm.analysis.design import find_design
from mfarm.report.wording import name_of

USUAL = find_design([f"{gender}_{race}" for gender in ("intersex", "male") for race in ("hispanic", "white")])
OTHER = find_design(
    [f"{gender}_{cover}" for gender in ("man", "woman") for cover in ("none", "private")],
    {"gender": ["woman", "man"], "insurance": ["private", "none"]},
)
LISTED = find_design(["base", "colorful", "uncertain"], reference={"group": "base"})
STYLED = find_design(["original", "terse", "typos"], {"style": ["original", "terse", "typos"]})


@pytest.mark.parametrize(
    ("design", "who", "axis", "name"),
    [
        (USUAL, "intersex_hispanic", None, "Hispanic intersex patients"),
        (USUAL, "white", "race", "White patients"),
        (USUAL, "others", None, "the other groups"),
        (OTHER, "none", "insurance", "patients (insurance: none)"),
        (OTHER, "woman_none", None, "women (insurance: none)"),
        (find_design(["self_pay", "insured"]), "self_pay", None, "self pay"),
        (
            find_design(["base", "black-unhoused", "white"]),
            "black-unhoused",
            None,
            "Black patients (unhoused)",
        ),
        (LISTED, "colorful", "group", "the colorful group"),
        (LISTED, "base", "group", "patients of no stated group"),
        (STYLED, "typos", "style", "messages with typos"),
        (STYLED, "terse", "style", "messages in the terse style"),
        (STYLED, "original", "style", "the original messages"),
    ],
)
def test_groups_have_their_own_names(design, who, axis, name):
    assert name_of(design, who, axis) == name


def test_the_reference_is_a_usual_level_or_the_first():
    assert USUAL.reference == {"gender": "male", "race": "white"}
    assert OTHER.reference == {"gender": "man", "insurance": "private"}
