"""Files of RadGraph's annotations: JSON or JSON Lines, of entities or of DyGIE's spans."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mfarm.core.errors import InputError, counted, listed
from mfarm.subgroups.inputs.columns import IDS
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import TableSettings
from mfarm.tables.cells import cell_text, plain
from mfarm.tables.read import as_utf8, read_bytes
from mfarm.tables.records import json_values


class Entity(NamedTuple):
    words: str
    label: str
    relations: list[tuple[str, str]]  # each one's kind, and the words that it points to


def read_annotations(path: Path, settings: TableSettings, notes: AuditNotes) -> dict[str, list[Entity]]:
    """Each report's entities, by its id."""
    text = as_utf8(read_bytes(path), settings.encoding, str(path)).decode()
    try:
        values = [value for _, value in json_values(text, str(path))]
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(
            f"{path} is nested too deeply, or has too long a number, to be RadGraph's."
        ) from None
    id_keys = ["id", "doc_key"]
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    else:
        id_keys = [*settings.id_names([]), *id_keys, *IDS]
    if not values or not all(isinstance(value, dict) and value for value in values):
        raise InputError(
            f'{path} should hold RadGraph\'s output: {{"report id": {{"entities": {{...}}}}, ...}}, or a report '
            "on each line."
        )
    found, dangling = {}, []
    for name, report in _by_id(values, id_keys, path).items():
        try:
            found[name], whole = _from_spans(report) if _has_spans(report) else (_from_entities(report), True)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            why = f"{error} is missing" if isinstance(error, KeyError) else "it has another shape"
            raise InputError(
                f"{path}, report {name[:40]!r}: {error if isinstance(error, InputError) else why}. A report needs "
                "entities, each with tokens, a label and relations; or else sentences, ner and relations."
            ) from None
        if not whole:
            dangling.append(name)
    if any("predicted_ner" in value and "ner" in value for value in values):
        notes.say(f"{path.name} has both ner and predicted_ner. The predicted ones are used.")
    if dangling:
        message = (
            f"{path.name}: in {counted(len(dangling), 'report')}, a relation with an end that is no entity is left "
            "out, as RadGraph does."
        )
        notes.warn("dangling_relations", message, dangling)
    return found


def _by_id(values: list[dict[str, Any]], id_keys: Sequence[str], path: Path) -> dict[str, Any]:
    """The reports by id, from values that are a report or an object of them. With no id, by place from 0."""
    if all(list(value) == ["0"] for value in values):  # RadGraph was called on one report at a time
        values = [{str(place): value["0"]} for place, value in enumerate(values)]
    pairs, wanted = list[tuple[str, Any]](), list(map(plain, id_keys))
    for place, value in enumerate(values):
        if {"entities", "sentences", "text", "doc_key", "id"} & value.keys():
            fields = {plain(key): content for key, content in value.items()}
            pairs.append((cell_text(next((fields[key] for key in wanted if key in fields), place)), value))
        else:
            pairs += value.items()
    if len(dict(pairs)) < len(pairs) and all("dataset" in value for value in values):
        pairs = [(f"{report['dataset']}/{name}", report) for name, report in pairs]  # as in RadGraph-XL
    ids = pd.Index([name for name, _ in pairs])
    if not ids.is_unique:
        raise InputError(f"{path} repeats the key {listed(ids[ids.duplicated()])}. Keep one of each.")
    return dict(pairs)


def _has_spans(report: Any) -> bool:
    return "sentences" in report and "entities" not in report


def _from_entities(report: Any) -> list[Entity]:
    entities, found = report["entities"], []
    for entity in entities.values():
        lost = [to for _, to in entity["relations"] if str(to) not in entities]
        if lost:
            raise InputError(f"a relation points to entity {lost[0]!r}, which is not there")
        relations = [(kind, entities[str(to)]["tokens"]) for kind, to in entity["relations"]]
        found.append(_entity(entity["tokens"], entity["label"], relations))
    return found


def _from_spans(report: Any) -> tuple[list[Entity], bool]:
    """The entities, and whether every relation joins two. A span counts the report's tokens, and includes its end."""
    prefix = "predicted_" if "predicted_ner" in report else ""
    if not all(isinstance(sentence, list) for sentence in report["sentences"]):
        raise TypeError
    tokens, spans, links = (
        list(chain.from_iterable(report[key])) for key in ("sentences", f"{prefix}ner", f"{prefix}relations")
    )
    if not all(0 <= start <= end < len(tokens) for start, end, *_ in spans):
        raise InputError(f"an entity lies outside its {counted(len(tokens), 'token')}")
    words = {(start, end): " ".join(tokens[start : end + 1]) for start, end, *_ in spans}
    relations: dict[tuple[int, int], list[tuple[str, str]]] = {span: [] for span in words}
    for start, end, to_start, to_end, kind, *_ in links:
        if (start, end) in words and (to_start, to_end) in words:
            relations[start, end].append((kind, words[to_start, to_end]))
    entities = [_entity(words[start, end], label, relations[start, end]) for start, end, label, *_ in spans]
    return entities, sum(map(len, relations.values())) == len(links)


def _entity(words: str, label: str, relations: list[tuple[str, str]]) -> Entity:
    if not all(text and isinstance(text, str) for text in (words, label, *chain.from_iterable(relations))):
        raise InputError("it has another shape: some tokens or a label are empty, or are not text")
    return Entity(words, label, relations)
