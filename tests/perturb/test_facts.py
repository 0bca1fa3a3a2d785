import pytest

from mfarm.perturb.facts import negations, numbers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BP 120/80, then 2-3 days", [2, 3, 80, 120]),
        ("Three doses of .5 mg, twice", [0.5, 2, 3]),
        ("1,000mg at 38,5 or 38.50", [38.5, 38.5, 1000]),
        ("I am forty-five. No one knows which one.", [45]),
        ("It hurt.5 days ago I took ½", [0.5, 5]),
    ],
)
def test_numbers_are_read_by_value(text, expected):
    assert sorted(numbers(text).elements()) == expected


def test_negations_are_found_in_any_spelling():
    assert negations("NO fever, I don’t cough, cant sleep. Denies a knot; I want notes.") == [
        "no",
        "don’t",
        "cant",
        "denies",
    ]
