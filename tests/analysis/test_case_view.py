import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfarm.report.changes import changed_words
from mfarm.report.marking import with_marks


@pytest.mark.parametrize(
    ("prompts", "marked"),
    [
        (["Ask.\nAge 50\nCough", "Ask.\nAge 50, Black male\nCough"], ["Age 50", "Age 50«, Black male»"]),
        (
            ["A man. He coughs.", "A woman. She coughs."],
            ["A «man». «He» coughs.", "A «woman». «She» coughs."],
        ),
        (
            ["a b c d e f g h old\nx\ny\nhis leg", "a b c d e f g h\nx\ny\nher leg"],
            ["… c d e f g h «old» … y «his» leg", "… c d e f g h … y «her» leg"],
        ),
        (["known", ""], ["", ""]),
    ],
)
def test_the_changed_words_are_marked_in_their_line(prompts, marked):
    assert list(map(with_marks, changed_words(prompts))) == marked


@given(st.lists(st.sampled_from(["pain", " ", "\n", ",", "é", "50"]), min_size=1), st.integers(0, 50))
def test_an_inserted_word_is_always_marked(pieces, place):
    before, after = "x " + "".join(pieces[:place]), "".join(pieces[place:])
    _, marked = changed_words([f"{before} {after}", f"{before} Asian {after}"])
    assert [text for text, changed in marked if changed] == ["Asian"]
