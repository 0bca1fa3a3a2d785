"""The annotations here are model-written."""

import json
from pathlib import Path

import pytest
from support.imaging import graph, only, values, warned

SEEN, PLACE = "Observation::definitely present", "Anatomy::definitely present"
REFERENCE = graph(("effusion", SEEN, ("located_at", "2")), ("left", PLACE), ("Edema", SEEN, ("modify", "1")))


@pytest.fixture
def reports(cli):
    def run(generated, reference, *flags):
        for name, data in (("generated", generated), ("reference", reference)):
            Path(f"{name}.json").write_text(data if isinstance(data, str) else json.dumps(data))
        return cli("subgroups", "reports", "generated.json", "reference.json", "--json", *flags)

    return run


@pytest.mark.parametrize(
    ("generated", "simple", "partial", "complete"),
    [
        (REFERENCE, 1, 1, 1),
        (graph(), 0, 0, 0),
        (graph(("effusion", SEEN), ("left", PLACE), ("left", PLACE)), 4 / 5, 2 / 5, 2 / 5),
        (graph(("effusion", SEEN, ("located_at", "2")), ("right", PLACE)), 2 / 5, 2 / 5, 0),
        (
            graph(("effusion", "Observation::definitely absent"), ("edema", SEEN, ("modify", "1"))),
            0,
            0,
            2 / 5,
        ),
    ],
)
def test_the_three_levels(reports, generated, simple, partial, complete):
    found = values(only(reports({"a": generated}, {"a": REFERENCE}).json)["overall"])
    assert found == pytest.approx({"f1_simple": simple, "f1_partial": partial, "f1_complete": complete})


def test_numbered_reports_are_flagged(reports):
    assert "paired_by_position" in warned(reports([REFERENCE], {"0": REFERENCE}).json)


def test_reports_are_paired_by_id_and_grouped(reports):
    Path("meta.csv").write_text("study_id,sex\nc,M\nb,F\na,F\n")
    generated = {"c": REFERENCE, "b": graph(), "a": REFERENCE, "stray": REFERENCE}
    data = reports(generated, dict.fromkeys("abc", REFERENCE), "--metadata", "meta.csv").json
    groups = only(data)["attributes"]["sex"]["groups"]
    assert {name: values(part)["f1_partial"] for name, part in groups.items()} == {"F": 0.5, "M": 1}
    assert [warned(data)[code]["ids"] for code in ("unmatched_ids", "empty_reports")] == [["stray"], ["b"]]


@pytest.mark.parametrize(
    ("generated", "cause"),
    [
        ("{", "not valid JSON"),
        ('{"a": {"entities": {}}, "a": {"entities": {}}}', "repeats the key a"),
        ({"a": {"text": "No effusion."}}, "report 'a': 'entities' is missing"),
        ({"a": "No effusion."}, "another shape"),
        ({"a": graph(("mass", SEEN, ("modify", "9")))}, "entity '9'"),
        ({"a": graph(("effusion", "OBS-DP"))}, "share no label"),
        ({"a": graph(("effusion", None))}, "another shape"),
        ({"b": REFERENCE}, "No id joins"),
    ],
)
def test_bad_files_name_their_cause(reports, generated, cause):
    outcome = reports(generated, {"a": REFERENCE})
    assert outcome.code == 2 and cause in outcome.err
