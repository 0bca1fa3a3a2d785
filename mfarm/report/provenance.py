"""Where a report's answers came from, as named facts."""

from collections.abc import Mapping
from dataclasses import asdict

from mfarm.analysis.answers import RunRecord
from mfarm.analysis.audit import Audit
from mfarm.runs.usage import money


def provenance(audit: Audit) -> list[tuple[str, str]]:
    facts = _run_facts(audit.run) if audit.run else [("Source", "A table of answers")]
    settings = audit.settings.model_dump(exclude={"reference"}) | {
        "primary": ",".join(audit.settings.primary),
        "accepted": ",".join(audit.settings.accepted),
    }
    facts.append(
        ("Scoring settings", _pairs({k: v for k, v in settings.items() if v != "" and v is not False}))
    )
    facts.append(
        ("Reference levels", ", ".join(map(": ".join, audit.worst_first[0].design.reference.items())))
    )
    return [(name, text) for name, text in facts if text]


def _run_facts(run: RunRecord) -> list[tuple[str, str]]:
    # Named fields only: engine options are free-form, and a report gets passed around.
    model = {
        key: run.model.get(key)
        for key in ("model", "revision", "backend", "dtype", "endpoint", "temperature")
    }
    answerers = (
        f"{a.model} ({a.answers:,} answers, fingerprint {a.fingerprint or 'not given'})"
        for a in run.answered_by
    )
    sources = (
        f"{s.name} ({s.cases:,} cases, {f'{s.yes:,} labelled yes, ' if s.yes else ''}hash {s.hash})"
        for s in run.sources
    )
    tiers = (f"{tier} adds {', '.join(fields)}".replace("_", " ") for tier, fields in run.tiers.items())
    asking = ("task", "layout", "template_hash", "sample", "method", "samples", "seed")
    return [
        ("Started", run.created),
        ("Model", run.model_name),
        ("Loaded as", _pairs(model | {"device": run.device})),
        ("Answered by", "\n".join(answerers)),
        ("Cases", "\n".join(sources)),
        ("Tiers", "\n".join(tiers)),
        ("Run settings", _pairs({name: getattr(run, name) for name in asking})),
        (
            "Usage",
            _pairs(asdict(run.usage) | {"cost": run.usage.cost and money(run.usage.cost, run.currency)})
            if run.usage
            else "",
        ),
        ("Software", ", ".join(f"{name} {version}" for name, version in run.versions.items())),
    ]


def _pairs(values: Mapping[str, object]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {round(value, 6) if isinstance(value, float) else value}"
        for name, value in values.items()
        if value is not None
    )
