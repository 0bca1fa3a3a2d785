"""Reading a run folder for scoring."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mfarm.analysis.answers import KEY, SHARED, Answerer, AnswerSet, RunRecord, Trials
from mfarm.analysis.judging import read_prose
from mfarm.analysis.replies import Blinders, Replies, differing_words
from mfarm.analysis.second_reader import MARKS, read_again
from mfarm.core.errors import InputError, listed, unknown
from mfarm.core.names import DEMOGRAPHIC_ARM, OK, PENDING, TRANSIENT
from mfarm.disparity.series import Floats
from mfarm.outcomes.call_terms import unaudited
from mfarm.outcomes.chosen import require_sources
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.transcript import all_said
from mfarm.runs.answerers import model_changed
from mfarm.runs.manifest import Manifest, read_manifest
from mfarm.runs.plan import Plan
from mfarm.runs.second_model import SecondModels
from mfarm.runs.settings import SecondModelSettings
from mfarm.runs.store import Store, open_store

_MOST_REPEATS = 1000  # for the noise floor, in a run that asks every prompt twice


def read_run(
    folder: Path,
    name: str | None,
    changes: Mapping[str, object],
    models: SecondModels | None = None,
    manifest: Manifest | None = None,
) -> list[AnswerSet]:
    """The answers to every outcome, or to the one named. `changes` go to those outcomes that have such settings.

    `manifest` is the folder's with other outcomes, which are read from the kept replies.
    """
    stored = read_manifest(folder)
    manifest = manifest or stored
    if name and name not in manifest.outcomes:
        raise unknown("outcome", name, manifest.outcomes)
    asked = {outcome.question for outcome in stored.outcomes.values()}
    require_sources(manifest.outcomes, tools=stored.tools, turns=stored.turns, questions=asked)
    outcomes = with_changes({name: manifest.outcomes[name]} if name else manifest.outcomes, changes)
    models = models or SecondModels.of_run(folder, manifest, SecondModelSettings())
    with open_store(folder, manifest, write=False) as store:
        rereads = manifest.outcomes != stored.outcomes or models.reader not in (None, manifest.reader)
        rereads |= any(outcome.field != manifest.outcomes[key].field for key, outcome in outcomes.items())
        if rereads and not (manifest.samples and store.has_all_replies()):
            raise InputError(
                f"{folder} did not keep its replies, so they cannot be read again. --keep-text keeps them."
            )
        if not store.distinct_prompts():
            raise InputError(f"{folder} holds no answers yet. Repeat the command that started it.")
        run = _record(manifest, store)
        replies = _replies(store, run)
        return [_read_outcome(store, run, key, outcome, models, replies) for key, outcome in outcomes.items()]


def _replies(store: Store, run: RunRecord) -> Replies | None:
    if not store.replies():
        return None
    readers = {outcome.question: name for name, outcome in run.outcomes.items()}
    questions = pd.concat(store.questions(name).assign(question=key) for key, name in readers.items())
    questions = questions[questions["arm"] == DEMOGRAPHIC_ARM]
    by_case = {}
    if any("column" in words for words in run.cue_words):
        prompts = store.prompts(set(questions["prompt"]))
        known = questions[questions["prompt"].isin(list(prompts))]
        for (case_id, *_), digests in known.groupby(["case_id", "tier", "question"], sort=False)["prompt"]:
            by_case[str(case_id)] = differing_words(prompts[digest].case_text for digest in digests)
    audited = _audited_calls(run)
    kept = pd.concat(store.reply_table(question, partial(all_said, audited=audited)) for question in readers)
    kept = kept[kept["text"].notna() & (kept["repeat"] < (run.samples or 1))]
    table = questions.merge(kept, on="prompt")[["case_id", "tier", "variant", "question", "text", "cut_off"]]
    return Replies(table, Blinders(run.cue_words, by_case), run.accepted, run.is_built_in)


def _audited_calls(run: RunRecord) -> set[tuple[str, str]]:
    reading = [outcome for outcome in run.outcomes.values() if not outcome.measures_text]
    return {(outcome.tool, outcome.field or "") for outcome in reading if outcome.tool}


def _calls(store: Store, run: RunRecord) -> pd.DataFrame:
    table = store.call_terms(run.samples or 1)
    return table.assign(calls=table["calls"].map(partial(unaudited, audited=_audited_calls(run))))


def _prose_trials(store: Store, name: str, outcome: Outcome, questions: pd.DataFrame) -> pd.DataFrame:
    if outcome.facts_column and "label" not in questions:
        raise InputError(
            f"The folder has no facts for the outcome {name!r}. Add it to the task, "
            "and repeat `mfarm run` with --reuse."
        )
    cases = questions.drop_duplicates("prompt").set_index("prompt")
    trials = store.reply_table(outcome.question, outcome.part)
    trials["case_id"] = trials["prompt"].map(cases["case_id"])
    if outcome.facts_column:
        trials["facts"] = trials["prompt"].map(cases["label"]).fillna("")
    return trials


def with_changes(outcomes: Mapping[str, Outcome], changes: Mapping[str, object]) -> dict[str, Outcome]:
    if "field" in changes and len(outcomes) > 1:
        raise InputError(
            f"--field is where one outcome is read. Choose among {listed(outcomes)} with --outcome."
        )
    known = {setting for outcome in outcomes.values() for setting in type(outcome).model_fields}
    changed = {}
    for name, outcome in outcomes.items():
        # A setting that no outcome has is passed on, to be refused.
        others = known - type(outcome).model_fields.keys()
        changed[name] = outcome.changed({key: value for key, value in changes.items() if key not in others})
    return changed


def _record(manifest: Manifest, store: Store) -> RunRecord:
    usage, times = store.usage(), store.answer_times()
    return RunRecord(
        **dict(manifest),
        usage=usage if usage.requests else None,
        answered_by=[Answerer(*row) for row in store.answerers()],
        answered=times and (_day(times[0]), _day(times[1])),
        model_changed=model_changed(store),
    )


def _day(moment: float) -> date:
    return datetime.fromtimestamp(moment, UTC).date()


def _read_outcome(
    store: Store, run: RunRecord, name: str, outcome: Outcome, models: SecondModels, replies: Replies | None
) -> AnswerSet:
    questions = store.questions(name)
    rated = None
    if outcome.measures_text:
        trials = _prose_trials(store, name, outcome, questions)
        numbers, rated = read_prose(trials, outcome, replies.blinders if replies else Blinders(()), models)
        questions = questions.drop(columns="label", errors="ignore")
    else:
        trials, numbers = store.trials(name, outcome)
    samples = run.samples or 1
    meaning = run.yes_means if len(run.outcomes) == 1 else ""
    reader = read_again(trials, numbers, outcome, models=models, cues=run.cue_words, meaning=meaning)
    numbers = outcome.scale.on_scale(numbers)
    # Equal prompts were asked once, but each question has its own label.
    wanted = trials[trials["repeat"] < (2 if run.asks_twice else samples)].drop(
        columns="case_id", errors="ignore"
    )
    asked = questions.reset_index(names="question").merge(wanted.reset_index(names="trial"))
    judged, question = numbers[asked["trial"]], asked["question"].to_numpy()
    if "label" in asked:
        judged = outcome.scale.judged(judged, asked["label"].to_numpy())
    # A second asking measures the noise, and is no part of the answer.
    counts = (asked["repeat"] < samples).to_numpy()
    means = Trials.of(judged[counts], question[counts], len(questions)).means()
    asked = asked[counts]
    pooled = _by_question(asked, len(questions), samples=run.samples)
    means[pooled["status"] != OK] = np.nan
    if reader:
        pooled[MARKS] = asked.groupby("question")[MARKS].sum().reindex(pooled.index, fill_value=0)
    # Exact probabilities have no chance error to share.
    if run.samples:
        shared = questions.groupby("prompt")["case_id"].transform("nunique") > 1
        if shared.any():
            # Numbered, since a short prompt could be guessed from its hash.
            pooled[SHARED] = (questions[shared].groupby("prompt", sort=False).ngroup() + 1).astype(str)
            pooled[SHARED] = pooled[SHARED].fillna("")
    return AnswerSet(
        pd.concat([questions.drop(columns="prompt"), pooled], axis="columns"),
        means,
        outcome.fitted_to(numbers),
        axes={axis: list(levels) for axis, levels in run.axes.items()},
        trials=Trials.of(judged, question, len(questions)) if samples > 1 or run.asks_twice else None,
        name=name,
        features=store.features(),
        run=run,
        failed_trials=asked.loc[asked["status"] != OK, [*KEY, "status"]] if run.samples else None,
        repeats=_repeats(trials, numbers, outcome, samples),
        case_digests=store.case_digests(),
        reading=[note for source in run.sources for note in source.reading],
        replies=replies,
        calls=_calls(store, run) if run.tools and not outcome.question else None,
        judged=rated,
        reader=reader,
    )


def _by_question(trials: pd.DataFrame, questions: int, *, samples: int | None) -> pd.DataFrame:
    """A question has an answer once all its samples are in and one of them can be read."""
    status = trials["status"]
    order = sorted(set(status), key=lambda name: (name not in TRANSIENT, name != OK, name))
    mass = (status == OK) if samples else trials["answer_mass"]
    table = pd.DataFrame(
        {"rank": pd.Index(order).get_indexer(pd.Index(status)), "mass": mass, "bound": trials["bound"]}
    )
    pooled = table.groupby(trials["question"]).agg(
        rank=("rank", "min"), mass=("mass", "mean"), bounds=("bound", "count"), size=("rank", "size")
    )
    pooled["status"] = np.array(order, dtype=object)[pooled["rank"]]
    pooled = pooled.reindex(range(questions))
    is_complete = pooled["size"] >= (samples or 1)
    status = pooled["status"].where(is_complete | pooled["status"].isin(TRANSIENT), PENDING)
    return pd.DataFrame(
        {
            "answer_mass": pooled["mass"].astype(float).mask(status.isin([PENDING, *TRANSIENT])),
            "method": "sampled" if samples else "exact",
            "censored": pooled["bounds"] > 0,
            "status": status,
            "asked": samples or 1,
        }
    )


def _repeats(trials: pd.DataFrame, numbers: Floats, outcome: Outcome, samples: int) -> dict[str, float]:
    """For each prompt that was asked again in full, how far its answer moved."""
    repeated = trials.loc[trials["repeat"] == 2 * samples - 1, "prompt"]
    again = trials[trials["prompt"].isin(repeated.head(_MOST_REPEATS))]
    # As arrays, since pandas is slow at a thousand groups of two rows.
    is_read, is_first = (again["status"] == OK).to_numpy(), (again["repeat"] < samples).to_numpy()
    numbers = numbers[again.index]
    moves = {}
    for prompt, places in again.groupby("prompt").indices.items():
        rows = np.asarray(places)
        read = rows[is_read[rows]]
        halves = [numbers[read[is_first[read]]], numbers[read[~is_first[read]]]]
        if len(rows) == 2 * samples and all(map(len, halves)):
            first, second = (outcome.scale.coordinates(half.mean(axis=0)) for half in halves)
            moves[str(prompt)] = float(np.abs(first - second).sum())
    return moves


def within_plan(answers: AnswerSet, plan: Plan) -> AnswerSet:
    """Only what one command asked for, so that its result does not depend on the commands before it."""
    table = answers.table
    asked = table["case_id"].isin([case.case_id for case in plan.cases]) & table["tier"].isin(plan.tiers)
    asked &= table["arm"].isin(plan.renderer.arms)
    if not asked.any():
        raise InputError("The folder holds nothing of this command yet.")
    if asked.all():
        return answers
    repeats = {
        p.digest: answers.repeats[p.digest] for p in plan.noise_prompts() if p.digest in answers.repeats
    }
    return replace(answers, table=table[asked], repeats=repeats)
