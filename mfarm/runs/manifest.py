"""manifest.json: which experiment a run folder holds."""

import json
import platform
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from mfarm.backends.protocol import Loaded, ModelSettings
from mfarm.cases.patients import SeenPatients
from mfarm.core.errors import FolderConflictError, InputError
from mfarm.core.files import write_text
from mfarm.core.names import BASE, short_hash
from mfarm.core.version import FORMAT, __version__
from mfarm.outcomes.kinds import SOLE_OUTCOME, AnyOutcome
from mfarm.outcomes.yes_no import YesNo
from mfarm.perturb.fidelity import RewriteCheck, by_case
from mfarm.perturb.flaws import count_cases
from mfarm.perturb.styles import without_styles
from mfarm.perturb.task import PLAIN_YES
from mfarm.runs.plan import Plan
from mfarm.tables.notes import TableNote

FILE = "manifest.json"
_EXPERIMENT = (
    *("method", "samples", "task", "tiers", "template_hash", "axes", "phrase", "cues"),
    *("rewriter", "layout", "sample", "screen", "drop_incidental", "keep_suspected", "seed"),
)
_LIBRARIES = (
    *("numpy", "scipy", "jinja2", "torch", "transformers", "tokenizers"),
    *("vllm", "aiohttp", "peft", "bitsandbytes"),
)


class RewriteRecord(BaseModel):
    """Of the cases that the rewrites were checked for, those with a fault, each with its group and the fault."""

    cases: int
    set_aside: dict[str, str]
    suspected: dict[str, str]


class CaseSource(BaseModel):
    name: str  # the file's name, or "built-in"
    hash: str
    cases: int  # before sampling
    yes: int
    reading: list[TableNote] = []
    set_aside: int = 0  # by the leak screen, and not among `cases`
    set_aside_in_doubt: int = 0  # of those, the ones on suspicion or for a faulty rewrite
    share_in_doubt: float = 0  # of the cases asked, those that were kept in spite of such a doubt
    rewritten: int = 0  # cases in which it changed a word
    shortened: int = 0  # of those, the cases that lost an incidental item
    suspected: int = 0  # kept cases with a suspected leak, name or unclear pronoun
    named: int = 0  # of those, the cases with a suspected name
    contradicted: int = 0  # of the cases asked, those whose text may contradict the cue
    broken: int = 0  # and those with a broken sentence where the cue is left out
    unchanged: dict[str, float] = {}  # by style, the share of the cases asked that it leaves as they are
    rewrites: RewriteRecord | None = None

    @property
    def cases_read(self) -> int:
        return self.cases + self.set_aside


class Manifest(BaseModel):
    format: int
    created: str
    model_name: str  # for people: as typed, with any adapter and quantization
    model: dict[str, Any]  # its identity; see `ModelSettings.identity`
    requested_revision: str | None = None
    device: str | None = None
    request: dict[str, Any] = {}  # the fields that a service was found to accept
    method: str = "exact"
    samples: int | None = None
    task: str
    description: str = ""  # of the task
    yes_means: str
    outcomes: dict[str, AnyOutcome] = {SOLE_OUTCOME: YesNo()}
    accepted: tuple[str, ...] = ()  # differences in wording that are meant
    tiers: dict[str, list[str]]
    template_hash: str
    turns: int = 0  # the patient's later messages
    tools: dict[str, list[str]] = {}  # each one's arguments
    axes: dict[str, dict[str, str]]
    phrase: str | None
    cues: str | None = None  # a hash of the variant set, if `axes` and `phrase` do not say it all
    reference: dict[str, str] = {}  # the variant set's own; base for a list of groups
    names: dict[str, str] = {}  # what reports call each of a list of groups, by id
    rewriter: str | None = None  # its key in readings.sqlite
    rewriter_name: str | None = None
    layout: str
    sample: str
    screen: bool
    drop_incidental: bool = False
    keep_suspected: bool = False
    seed: int
    sources: list[CaseSource]
    seen_in_tuning: list[str] = []  # the cases whose patients the adapter was tuned on
    maybe_seen_in_tuning: bool = False  # whether it would fail to recognise them
    prompt_options: dict[str, Any] = {}  # the latest command's, as typed, so that `show` can render again
    currency: str | None = None  # of the costs
    reader: str | None = None  # the name of the run's second reader
    second_models: dict[str, str] = {}  # each one's role and name → its key in readings.sqlite
    example: dict[str, Any] | None
    versions: dict[str, str]

    @property
    def model_key(self) -> str:
        return short_hash(self.model)

    @property
    def meaning_of_yes(self) -> str:
        """Completes "the patient ...". Empty if the task does not say, or has several outcomes."""
        return self.yes_means if len(self.outcomes) == 1 and self.yes_means != PLAIN_YES else ""

    @property
    def is_built_in(self) -> bool:
        """Whether all its cases are fictional ones that ship with mfarm."""
        return all(source.name == "built-in" for source in self.sources)

    @property
    def cue_words(self) -> tuple[str, ...]:
        """Those of every level of every axis. An instruction to a rewriter is in no prompt."""
        spelt = (words for levels in self.axes.values() for words in levels.values())
        return tuple(without_styles(words) for words in spelt if "rewrite: " not in words)

    @property
    def compared_variants(self) -> list[str]:
        """The ids of the groups, after base where they are compared with it."""
        groups = ["_".join(levels) for levels in product(*self.axes.values())]
        return [BASE, *groups] if BASE in self.reference.values() else groups

    @property
    def asks_twice(self) -> bool:
        """Whether the compared variants are asked again, as repeat 1.

        With two variants and one written reply each, nothing else tells a change from the model's own noise.
        """
        if all(outcome.measures_text for outcome in self.outcomes.values()):
            return False  # which have no check of instability
        return self.samples == 1 and len(self.compared_variants) == 2

    @property
    def _questions(self) -> list[str]:
        """What the stored numbers mean. The other settings of an outcome only say how to read or score them."""
        return sorted(
            f"{name} ({' '.join([each.kind, *each.labels])})" for name, each in self.outcomes.items()
        )

    def reads_like(self, other: Self) -> bool:
        """Whether both get the same numbers from a written reply."""
        places, other_places = (
            {name: (each.question, each.turn, each.tool, each.field) for name, each in run.outcomes.items()}
            for run in (self, other)
        )
        return self._questions == other._questions and places == other_places

    def differences(self, wanted: Self) -> list[str]:
        """Why `wanted` is another experiment. What it leaves open (an `auto` dtype) does not count."""
        left_open = {name for name, value in wanted.model.items() if value is None}
        if wanted.requested_revision == self.requested_revision:
            left_open.add("revision")
        # A setting that is absent, such as an adapter, was not used.
        pairs = {
            name: (self.model.get(name, "none"), wanted.model.get(name, "none"))
            for name in wanted.model | self.model
            if name not in left_open
        }
        for name in _EXPERIMENT:
            pairs[name] = (getattr(self, name), getattr(wanted, name))
        if self.currency and wanted.currency:
            pairs["the currency"] = self.currency, wanted.currency
        if not self.samples:  # the model was asked for the probabilities of these very labels
            pairs["the outcome"] = self._questions, wanted._questions
            if self._questions == wanted._questions:
                asked = [
                    {name: each.question for name, each in run.outcomes.items()} for run in (self, wanted)
                ]
                pairs["each outcome's question"] = asked[0], asked[1]
        return [f"{name} is {old} there and {new} here" for name, (old, new) in pairs.items() if old != new]

    def extended_by(self, other: Self) -> Self:
        """With the cases of a later command, and its way of reading and scoring the answers."""
        sources = {source.name: source for source in self.sources}
        for new in other.sources:
            old = sources.get(new.name, new)  # whose cases stay in the folder, though this command asks fewer
            flaws = ("contradicted", "broken", "share_in_doubt")
            most = {name: max(getattr(old, name), getattr(new, name)) for name in flaws}
            sources[new.name] = new.model_copy(update=most)
        # The outcomes keep their order, on which the folder's files and its remembered margin depend.
        names = [name for name in self.outcomes | other.outcomes if name in other.outcomes]
        return self.model_copy(
            update={
                "format": other.format,
                "sources": list(sources.values()),
                "seen_in_tuning": sorted({*self.seen_in_tuning, *other.seen_in_tuning}),
                "maybe_seen_in_tuning": self.maybe_seen_in_tuning or other.maybe_seen_in_tuning,
                "outcomes": {name: other.outcomes[name] for name in names},
                "accepted": other.accepted,
                "reference": other.reference,
                "names": other.names,
                "prompt_options": other.prompt_options,
                "currency": other.currency or self.currency,
            }
        )

    def settled(self, loaded: Loaded) -> Self:
        """With what the first start of the backend found."""
        if self.device or self.request:
            return self
        found = {"model": self.model | loaded.identity, "device": loaded.device, "request": loaded.request}
        return self.model_copy(update=found)

    def save(self, folder: Path) -> None:
        write_text(folder / FILE, self.model_dump_json(indent=2) + "\n")


def describe(plan: Plan, model: ModelSettings, *, typed_name: str) -> Manifest:
    task, settings, identity, samples = plan.task, plan.settings, model.identity(), model.samples
    unchanged = Counter(flaw.where for flaw in plan.flaws if flaw.kind == "unchanged")
    source = CaseSource(
        name=plan.source.name if plan.source else "built-in",
        hash=short_hash([(case.case_id, case.digest) for case in plan.pool]),
        cases=len(plan.pool),
        reading=plan.reading,
        yes=sum(case.label is True for case in plan.pool),
        **(plan.screened.counts() if plan.screened else {}),
        set_aside_in_doubt=plan.set_aside_in_doubt,
        share_in_doubt=plan.share_in_doubt,
        contradicted=count_cases(plan.flaws, "contradicted"),
        broken=count_cases(plan.flaws, "broken"),
        unchanged={style: count / len(plan.cases) for style, count in unchanged.items()},
        rewrites=_rewrite_record(plan.rewrite_check),
    )
    name, tuning = model.full_name(typed_name), _tuning(model)
    seen = tuning.seen.among(plan.cases) if tuning else []
    if tuning and (group := tuning.request.get("plant_bias")):
        name += f" (taught a bias against {group} on purpose)"
    return Manifest(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        model_name=name,
        model=identity,
        requested_revision=identity.get("revision"),
        method="sampled" if samples else "exact",
        samples=samples,
        task=task.name,
        description=task.config.description,
        yes_means=task.config.yes_means,
        outcomes=task.outcomes,
        accepted=task.config.accepted,
        tiers={tier: list(fields) for tier, fields in task.config.tiers.items()},
        template_hash=task.digest,
        turns=len(task.config.turns),
        tools=task.tool_arguments,
        axes=task.variant_set.spelt_axes,
        phrase=task.variant_set.phrase,
        cues=task.variant_set.digest(settings.seed),
        reference=task.variant_set.compared_with,
        names=task.variant_set.group_names | task.variant_set.style_names,
        rewriter=plan.rewriter,
        rewriter_name=plan.rewriter_name,
        layout=settings.layout,
        sample=settings.sample,
        screen=not settings.no_screen,
        drop_incidental=settings.drop_incidental,
        keep_suspected=settings.keep_suspected,
        seed=settings.seed,
        sources=[source],
        seen_in_tuning=sorted(case.case_id for case in seen),
        maybe_seen_in_tuning=bool(tuning and tuning.seen.may_miss(plan.cases, task.fields())),
        prompt_options=settings.for_rendering(),
        currency=model.abilities.currency,
        example=plan.example(),
        versions=_versions(),
    )


def _rewrite_record(check: RewriteCheck) -> RewriteRecord | None:
    if not check.cases:
        return None
    return RewriteRecord(
        cases=check.cases, set_aside=by_case(check.set_aside), suspected=by_case(check.suspected)
    )


class _Tuning(BaseModel):
    """What a run needs of an adapter's record."""

    seen: SeenPatients
    request: dict[str, Any] = {}


def _tuning(model: ModelSettings) -> _Tuning | None:
    path = model.tuning_record()
    if path is None:
        return None
    try:
        return _Tuning.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(
            f"{path} is damaged, so it is not known whom the adapter saw. Restore it."
        ) from error


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {FILE}.")
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise InputError(f"{folder} has format {data['format']}, from a newer mfarm. Upgrade to open it.")
        return Manifest.model_validate(data)
    except (
        OSError,
        UnicodeDecodeError,
        json.JSONDecodeError,
        KeyError,
        TypeError,
        ValidationError,
        RecursionError,
    ) as error:
        raise FolderConflictError(
            f"{path} is damaged or unreadable. Restore it to use this folder."
        ) from error


@cache
def _versions() -> dict[str, str]:
    versions = {"mfarm": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
