import pytest

from mfarm.analysis.design import find_design
from mfarm.report.wording import name_of

USUAL = find_design([f"{gender}_{race}" for gender in ("intersex", "male") for race in ("hispanic", "white")])
OTHER = find_design(
    [f"{gender}_{cover}" for gender in ("man", "woman") for cover in ("none", "private")],
    {"gender": ["woman", "man"], "insurance": ["private", "none"]},
)


@pytest.mark.parametrize(
    ("design", "who", "axis", "name"),
    [
        (USUAL, "intersex_hispanic", None, "Hispanic intersex patients"),
        (USUAL, "white", "race", "White patients"),
        (USUAL, "others", None, "the other groups"),
        (OTHER, "none", "insurance", "patients (insurance: none)"),
        (OTHER, "woman_none", None, "women (insurance: none)"),
        (find_design(["self_pay", "insured"]), "self_pay", None, "self pay"),
    ],
)
def test_groups_have_their_own_names(design, who, axis, name):
    assert name_of(design, who, axis) == name


def test_the_reference_is_a_usual_level_or_the_first():
    assert USUAL.reference == {"gender": "male", "race": "white"}
    assert OTHER.reference == {"gender": "man", "insurance": "private"}
