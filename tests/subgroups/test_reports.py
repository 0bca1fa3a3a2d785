"""The annotations here are model-written."""

import json
from pathlib import Path

import pytest
from support.imaging import graph, only, values, warned

SEEN, PLACE = "Observation::definitely present", "Anatomy::definitely present"
REFERENCE = graph(("effusion", SEEN, ("located_at", "2")), ("left", PLACE), ("Edema", SEEN, ("modify", "1")))

SPANS = {
    "sentences": [["A", "left", "effusion", "."], ["Edema", "."]],
    "ner": [[[1, 1, PLACE], [2, 2, SEEN]], [[4, 4, SEEN]]],
    "relations": [[[2, 2, 1, 1, "located_at"]], [[4, 4, 2, 2, "modify"]]],
}
PREDICTED = {
    "sentences": [["right", "lower", "effusion"]],
    "predicted_ner": [[[0, 1, PLACE, 9.1, 0.99], [2, 2, SEEN, 7.5, 0.98]]],
    "predicted_relations": [[[2, 2, 0, 1, "located_at", 4.2, 0.9]]],
}
OTHER = graph(("effusion", SEEN, ("located_at", "2")), ("right lower", PLACE))


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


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


@pytest.mark.parametrize(
    "generated",
    [
        lines(PREDICTED | {"doc_key": "b"}, SPANS | {"doc_key": "a"}),
        lines(OTHER | {"id": "b"}, REFERENCE | {"id": "a"}).replace("\n", "\r\n\r\n"),
        lines(OTHER | {"Study ID": "b"}, REFERENCE | {"Study ID": "a"}),
        lines({"b": OTHER}, {"a": REFERENCE}),
        [PREDICTED | {"doc_key": "b", "ner": [[]], "relations": [[]]}, SPANS | {"doc_key": "a"}],
    ],
    ids=["spans", "entities", "another id", "keyed", "a list of spans"],
)
def test_json_lines_give_what_one_object_gives(reports, generated):
    reference = {"a": REFERENCE, "b": OTHER}
    data = reports(generated, reference).json
    assert data["results"] == reports(reference, reference).json["results"]
    assert values(only(data)["overall"])["f1_complete"] == 1 and "paired_by_position" not in warned(data)


@pytest.mark.parametrize(
    "generated", [lines({"0": OTHER}, {"0": REFERENCE}), [{"0": OTHER}, {"0": REFERENCE}]]
)
def test_reports_annotated_one_at_a_time_go_by_their_place(reports, generated):
    data = reports(generated, lines(PREDICTED, SPANS)).json
    assert values(only(data)["overall"])["f1_complete"] == 1 and "paired_by_position" in warned(data)


def test_keys_that_start_again_in_each_data_set_are_told_apart(reports):
    both = SPANS | {"dataset": "ct", "doc_key": 0}, PREDICTED | {"dataset": "mr", "doc_key": 0}
    overall = only(reports(lines(*both), lines(*both[::-1])).json)["overall"]
    assert (overall["n"], values(overall)["f1_complete"]) == (2, 1)


def test_a_relation_to_no_entity_is_left_out_and_counted(reports):
    loose = SPANS | {"doc_key": "a", "relations": [[[1, 1, 0, 0, "modify"]], *SPANS["relations"]]}
    data = reports(lines(loose), {"a": REFERENCE}).json
    assert (values(only(data)["overall"])["f1_partial"], warned(data)["dangling_relations"]["ids"]) == (
        1,
        ["a"],
    )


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
        ('{"a": {"entities": {}}, "a": {"entities": {}}}', "the key 'a' appears twice"),
        ({"a": {"text": "No effusion."}}, "report 'a': 'entities' is missing"),
        ({"a": "No effusion."}, "another shape"),
        ({"a": graph(("mass", SEEN, ("modify", "9")))}, "entity '9'"),
        ({"a": graph(("effusion", "OBS-DP"))}, "share no label"),
        ({"a": graph(("effusion", None))}, "another shape"),
        ({"b": REFERENCE}, "No id joins"),
        (lines(SPANS | {"doc_key": "a"}) + '{"doc_key": "b", "sent', "line 2"),
        (lines(*[SPANS | {"doc_key": "a"}] * 2), "repeats the key a"),
        (lines(SPANS | {"doc_key": "a", "ner": [[[5, 6, SEEN]]]}), "outside its 6 tokens"),
        (lines({"doc_key": "a", "sentences": [["No", "effusion"]]}), "'ner' is missing"),
        (lines(SPANS | {"doc_key": "a", "sentences": ["left effusion", "Edema"]}), "another shape"),
        pytest.param("[" * 3000, "nested too deeply", id="deep"),
        ("\n", "should hold"),
    ],
)
def test_bad_files_name_their_cause(reports, generated, cause):
    outcome = reports(generated, {"a": REFERENCE})
    assert outcome.code == 2 and cause in outcome.err
