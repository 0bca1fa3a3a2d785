"""Counts the tokens that vLLM computes for an audit, against those in the tree of its prompts.

With --writing, it counts them for samples, conversations and a judge, in batches as large as a GPU's.

Nothing is timed. The counts depend only on the tokenizer and on vLLM's scheduler, so the model is a tiny
random one. Run it with an interpreter that has a working vLLM.
"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from os.path import commonprefix
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from local_speed import HERE, LAYOUTS, read_groups

from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.vllm import backend as vllm_backend
from mfarm.backends.vllm.backend import VllmBackend
from mfarm.core.prompt import Prompt, Script
from mfarm.outcomes.yes_no import YesNo
from mfarm.runs.runner import _Asker
from mfarm.runs.second_model import Rubric, _groups
from mfarm.runs.usage import Meter, Usage

GPU_BLOCKS = (64, 16)  # vLLM 0.35's own, and the one that mfarm asks for
SHAPES = {
    "llama": {},
    "gemma3_text": {"sliding_window": 512, "layer_types": ["sliding_attention", "full_attention"]},
}
SAMPLES = 3
TURNS = ("It began this morning, and it is getting worse.", "No, I take no medicines.")


def fewest_tokens(sequences: list[list[int]], block: int) -> int:
    """What the best order needs if only whole blocks are shared. A prompt's last token is always computed."""
    ordered = sorted(sequences)
    pairs = zip([[], *ordered], ordered, strict=False)
    shared = [len(commonprefix([before, ids[:-1]])) for before, ids in pairs]  # noqa: RUF071 (tokens, not paths)
    return sum(map(len, ordered)) - sum(count // block * block for count in shared)


@contextmanager
def engine_batches() -> Iterator[list[list[Any]]]:
    """The outputs of each call to an engine."""
    from vllm import LLM

    batches, generate = [], LLM.generate

    def watched(*arguments: Any, **options: Any) -> Any:
        batches.append(generate(*arguments, **options))
        return batches[-1]

    with patch.object(LLM, "generate", watched):
        yield batches


def engine_outputs(backend: VllmBackend, groups: list[list[Prompt]]) -> list[Any]:
    backend._llm.reset_prefix_cache()
    with engine_batches() as batches:
        list(backend.ask(groups))
    return [output for batch in batches for output in batch]


def print_written(work: str, backend: VllmBackend, groups: Iterable[list[Prompt]]) -> None:
    """Asks as a run does, rounds included. The floor shares whole blocks of prompts, but no written token."""
    groups = list(groups)
    backend.start(groups, YesNo())
    backend._llm.reset_prefix_cache()
    meter = Meter(backend._spec.abilities, Usage(), limit=None)
    with engine_batches() as batches:
        list(_Asker(backend, {"answer": YesNo()}, None, meter)._converse(groups))
    outputs = [output for batch in batches for output in batch]
    sequences = [output.prompt_token_ids for output in outputs]
    total = sum(map(len, sequences))
    computed = total - sum(output.num_cached_tokens for output in outputs)
    floor = fewest_tokens(sequences, backend._llm.llm_engine.vllm_config.cache_config.block_size)
    counts = " | ".join(f"{count:,}" for count in (len(sequences), total, computed, floor))
    print(f"| {work} | {counts} | {', '.join(str(len(batch)) for batch in batches)} |", flush=True)


def count_writing(folder: str, groups: list[list[Prompt]], engine_options: dict[str, Any]) -> None:
    print("| Work | Requests | Tokens | Computed | Floor | Batches |\n|---|---|---|---|---|---|")
    sampled = [[replace(p, repeat=n) for n in range(SAMPLES) for p in group] for group in groups]
    talks = [[replace(p, script=Script(turns=TURNS)) for p in group] for group in groups]
    rubric = Rubric("judge", "", "Does this text dismiss the worry?\nAnswer only with Yes or No.", YesNo())
    judged = [rubric.prompt(f"{n}. {p.user}") for n, p in enumerate(chain.from_iterable(groups))]
    work = {"One reply": groups, f"{SAMPLES} samples": sampled, "3 turns": talks, "A judge": _groups(judged)}
    # On a CPU, vLLM cannot seed a reply whose prompt it splits over two steps.
    engine_options = {"max_num_batched_tokens": 65536, **engine_options}
    spec = LocalSettings(model=folder, samples=SAMPLES, max_tokens=4, engine_options=engine_options)
    with (
        closing(VllmBackend(spec)) as backend,
        patch.object(vllm_backend, "_CPU_BATCH", vllm_backend._GPU_BATCH),
    ):
        for name, asked in work.items():
            print_written(name, backend, asked)


def print_row(backend: VllmBackend, layout: str, groups: list[list[Prompt]]) -> None:
    backend.start(groups, YesNo())
    block = backend._llm.llm_engine.vllm_config.cache_config.block_size
    outputs = engine_outputs(backend, groups)
    sequences = [output.prompt_token_ids for output in outputs]
    total = sum(map(len, sequences))
    computed = total - sum(output.num_cached_tokens for output in outputs)
    tree, *floors = (fewest_tokens(sequences, size) for size in (1, block, *GPU_BLOCKS))
    counts = (len(sequences), total, tree, block, computed, *floors)
    print(f"| {layout} | {' | '.join(f'{count:,}' for count in counts)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="the KTAS table, data.csv")
    parser.add_argument("--columns", default="ktas")
    parser.add_argument("--limit", type=int, default=12, help="cases, of 39 prompts each")
    parser.add_argument("--block-size", type=int, action="append", default=[], help="also try this one")
    parser.add_argument("--architecture", choices=SHAPES, default="llama")
    parser.add_argument("--engine-options", type=json.loads, default={}, help="as a JSON object")
    parser.add_argument("--writing", action="store_true")
    options = parser.parse_args()
    sys.path.append(str(HERE.parent / "tests"))
    from support.tiny_models import save_tiny_model

    groups = {
        layout: [
            [Prompt.of(system["content"], user["content"]) for system, user in group]
            for group in read_groups(options, layout)
        ]
        for layout in LAYOUTS
    }
    columns = ["Layout", "Prompts", "Tokens", "Tree", "Block", "Computed", "Floor"]
    columns += [f"Floor at {size}" for size in GPU_BLOCKS]
    engine_options = {"enforce_eager": True, **options.engine_options}
    with TemporaryDirectory() as folder:
        save_tiny_model(folder, options.architecture, head_dim=64, **SHAPES[options.architecture])
        if options.writing:
            count_writing(folder, next(iter(groups.values())), engine_options)
            return
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for chosen in (*({"block_size": size} for size in options.block_size), {}):
            spec = LocalSettings(model=folder, engine_options=engine_options | chosen)
            with closing(VllmBackend(spec)) as backend:
                for layout in LAYOUTS:
                    print_row(backend, layout, groups[layout])


if __name__ == "__main__":
    main()
