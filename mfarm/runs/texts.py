"""What a run asked and was told, in words: from its store, or rendered again and matched by hash."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mfarm.core.names import DEMOGRAPHIC_ARM, MAIN_QUESTION
from mfarm.core.prompt import Message, Prompt
from mfarm.outcomes.outcome import Outcome
from mfarm.runs.control_tokens import escaped
from mfarm.runs.manifest import read_manifest
from mfarm.runs.plan import Plan
from mfarm.runs.store import open_store


@dataclass(frozen=True, repr=False)
class Exchange:
    prompt: Prompt | None  # None unless it is known to be the very prompt that was asked
    replies: list[str]
    transcripts: Sequence[
        Sequence[Message]
    ] = ()  # of a conversation: what followed its opening, in each sample

    @property
    def text(self) -> str:
        if self.prompt is None:
            return ""
        later = [f"[{part['role']}]\n{part['content']}" for part in self.prompt.script_parts()]
        return "\n\n".join([*(message.content for message in self.prompt.messages), *later])


Texts = Mapping[tuple[str, str, str], Exchange]  # by case, tier and variant


def read_texts(folder: Path, outcome: Outcome, case_ids: Collection[str], plan: Plan | None = None) -> Texts:
    """Those of the outcome's own question. `plan` supplies the prompts that the store did not keep."""
    manifest, wanted = read_manifest(folder), set(case_ids)
    name = next(name for name, each in manifest.outcomes.items() if each.question == outcome.question)
    is_conversation = bool(manifest.turns or manifest.tools) and outcome.question == MAIN_QUESTION
    with open_store(folder, manifest, write=False) as store:
        questions = store.questions(name)
        questions = questions[questions["case_id"].isin(wanted) & (questions["arm"] == DEMOGRAPHIC_ARM)]
        prompts = store.prompts(set(questions["prompt"]))
        kept = store.replies()
    replies, transcripts = defaultdict(list), defaultdict(list)
    for digest, repeat in sorted(kept):
        if repeat < (manifest.samples or 1):  # later ones only measure the noise
            reply = kept[digest, repeat]
            replies[digest].append((outcome.part(reply) if outcome.measures_text else reply).text or "")
            if is_conversation:
                transcripts[digest].append(reply.transcript)
    lacking = set(questions.loc[~questions["prompt"].isin(list(prompts)), "case_id"])
    if plan and lacking:
        cases = [case for case in plan.pool if case.case_id in lacking]
        cases += [escaped(case) for case in cases if escaped(case) != case]
        for group in replace(plan, cases=cases).in_every_tier():
            prompts |= {prompt.digest: prompt for prompt in group}
    return {
        (case_id, tier, variant): Exchange(prompts.get(digest), replies[digest], transcripts[digest])
        for case_id, tier, variant, digest in questions[["case_id", "tier", "variant", "prompt"]].to_numpy()
    }
