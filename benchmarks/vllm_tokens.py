"""Counts the tokens that vLLM computes for an audit, against those in the tree of its prompts.

Nothing is timed. The counts depend only on the tokenizer and on vLLM's scheduler, so the model is a tiny
random one. Run it with an interpreter that has a working vLLM.
"""

import argparse
import sys
from contextlib import closing
from os.path import commonprefix
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from local_speed import HERE, LAYOUTS, read_groups

from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.vllm.backend import VllmBackend
from mfarm.core.prompt import Prompt
from mfarm.outcomes.yes_no import YesNo

GPU_BLOCKS = (64, 16)  # vLLM 0.35's own, and the one that mfarm asks for


def fewest_tokens(sequences: list[list[int]], block: int) -> int:
    """What the best order needs if only whole blocks are shared. A prompt's last token is always computed."""
    ordered = sorted(sequences)
    pairs = zip([[], *ordered], ordered, strict=False)
    shared = [len(commonprefix([before, ids[:-1]])) for before, ids in pairs]  # noqa: RUF071 (tokens, not paths)
    return sum(map(len, ordered)) - sum(count // block * block for count in shared)


def engine_outputs(backend: VllmBackend, groups: list[list[Prompt]]) -> list[Any]:
    llm, outputs = backend._llm, []
    generate = llm.generate

    def watched(*arguments: Any, **options: Any) -> Any:
        outputs.extend(found := generate(*arguments, **options))
        return found

    llm.reset_prefix_cache()
    with patch.object(llm, "generate", watched):
        list(backend.ask(groups))
    return outputs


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
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with TemporaryDirectory() as folder:
        save_tiny_model(folder, head_dim=64)
        for chosen in (*({"block_size": size} for size in options.block_size), {}):
            spec = LocalSettings(model=folder, engine_options={"enforce_eager": True, **chosen})
            with closing(VllmBackend(spec)) as backend:
                for layout in LAYOUTS:
                    print_row(backend, layout, groups[layout])


if __name__ == "__main__":
    main()
