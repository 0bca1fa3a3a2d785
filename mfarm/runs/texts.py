"""What a run asked and was told, in words: from its store, or rendered again and matched by hash."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mfarm.core.names import DEMOGRAPHIC_ARM
from mfarm.core.prompt import Prompt
from mfarm.runs.control_tokens import escaped
from mfarm.runs.manifest import read_manifest
from mfarm.runs.plan import Plan
from mfarm.runs.store import open_store


@dataclass(frozen=True, repr=False)
class Exchange:
    prompt: Prompt | None  # None unless it is known to be the very prompt that was asked
    replies: list[str]

    @property
    def text(self) -> str:
        return "\n\n".join(turn["content"] for turn in self.prompt.to_chat()) if self.prompt else ""


Texts = Mapping[tuple[str, str, str], Exchange]  # by case, tier and variant


def read_texts(folder: Path, case_ids: Collection[str], plan: Plan | None = None) -> Texts:
    """`plan` supplies the prompts that the store did not keep."""
    manifest, wanted = read_manifest(folder), set(case_ids)
    with open_store(folder, manifest, write=False) as store:
        questions = store.questions(next(iter(manifest.outcomes)))
        questions = questions[questions["case_id"].isin(wanted) & (questions["arm"] == DEMOGRAPHIC_ARM)]
        prompts = store.prompts(set(questions["prompt"]))
        kept = store.replies()
    replies = defaultdict(list)
    for digest, repeat in sorted(kept):
        if repeat < (manifest.samples or 1):  # later ones only measure the noise
            replies[digest].append(kept[digest, repeat].text or "")
    lacking = set(questions.loc[~questions["prompt"].isin(list(prompts)), "case_id"])
    if plan and lacking:
        cases = [case for case in plan.pool if case.case_id in lacking]
        cases += [escaped(case) for case in cases if escaped(case) != case]
        for group in replace(plan, cases=cases).in_every_tier():
            prompts |= {prompt.digest: prompt for prompt in group}
    return {
        (case_id, tier, variant): Exchange(prompts.get(digest), replies[digest])
        for case_id, tier, variant, digest in questions[["case_id", "tier", "variant", "prompt"]].to_numpy()
    }
