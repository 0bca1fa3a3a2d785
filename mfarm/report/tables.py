"""The rows of the report's tables."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from mfarm.report.gaps import Data, group_name


@dataclass(frozen=True)
class MissingRow:
    group: str
    asked: int
    missing: int
    reasons: str


def decision_rows(scores: Data, tier: Data) -> list[tuple[str, list[Data | None]]]:
    """By group: flips to yes and to no, then the share of yes cases and of no cases answered wrongly."""
    return [
        (
            group_name(scores, group),
            [
                rates.get("flip_to_yes"),
                rates.get("flip_to_no"),
                _complement(rates["sensitivity"]),
                _complement(rates["specificity"]),
            ],
        )
        for group, rates in tier["decisions"]["groups"].items()
    ]


def missing_rows(scores: Data) -> list[MissingRow]:
    """The groups that lack an answer, over all tiers."""
    asked, failed = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for tier in scores["tiers"].values():
        for group, missing in tier["missing"].items():
            asked[group] += missing["asked"]
            failed[group].update(missing["statuses"])
    return [
        MissingRow(
            group_name(scores, group),
            asked[group],
            counts.total(),
            ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in counts.most_common()),
        )
        for group, counts in failed.items()
        if counts
    ]


def provenance(scores: Data) -> list[tuple[str, str]]:
    facts = _run_facts(scores["run"]) if scores["run"] else [("Source", "A table of answers")]
    facts.append(("Scoring settings", _pairs(scores["settings"])))
    return [(name, text) for name, text in facts if text]


def _run_facts(run: Data) -> list[tuple[str, str]]:
    # Named fields only: engine options are free-form, and a report gets passed around.
    model = {key: run["model"].get(key) for key in ("model", "revision", "backend", "dtype", "endpoint")}
    answerers = (
        f"{a['model']} ({a['answers']:,} answers, fingerprint {a['fingerprint'] or 'not given'})"
        for a in run.get("answered_by") or ()
    )
    sources = (
        f"{s['name']} ({s['cases']:,} cases, {s['yes']:,} labelled yes, hash {s['hash']})"
        for s in run["sources"]
    )
    tiers = (f"{tier} adds {', '.join(fields)}".replace("_", " ") for tier, fields in run["tiers"].items())
    asking = {
        key: run[key] for key in ("task", "layout", "template_hash", "sample", "method", "samples", "seed")
    }
    return [
        ("Started", run["created"]),
        ("Model", run["model_name"]),
        ("Loaded as", _pairs(model | {"device": run["device"]})),
        ("Answered by", "\n".join(answerers)),
        ("Cases", "\n".join(sources)),
        ("Tiers", "\n".join(tiers)),
        ("Run settings", _pairs(asking)),
        ("Usage", _pairs(run.get("usage") or {})),
        ("Software", ", ".join(f"{name} {version}" for name, version in run["versions"].items())),
    ]


def _pairs(values: Data) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {round(value, 6) if isinstance(value, float) else value}"
        for name, value in values.items()
        if value is not None
    )


def _complement(rate: Data | None) -> Data | None:
    if rate is None:
        return None
    if rate["low"] is None:
        return {"rate": 1 - rate["rate"], "low": None, "high": None}
    return {"rate": 1 - rate["rate"], "low": 1 - rate["high"], "high": 1 - rate["low"]}
