"""Times mfarm against lm-eval on the same triage prompts, in float32 on the CPU.

The engines take turns, a few cases at a time, so that a change in the machine's speed falls on all of them.

The time runs from chat messages to P(yes). It leaves out imports, loading, rendering, the store, scoring, and
mfarm's start, which is printed apart. lm-eval's `hf` model serves Yes and No with one pass a prompt, at the fastest
batch size of a short trial. It runs an evenly spaced fifth of its length-sorted batches, scaled up by tokens,
unless you give --lm-eval-share 1. Install 'lm-eval[hf]', pydantic and json-repair in an environment with the same
torch and transformers, and name it with --lm-eval-python.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.registry import resolve_model
from mfarm.backends.transformers.tree import build_tree
from mfarm.core.prompt import Prompt
from mfarm.outcomes.yes_no import YesNo

HERE = Path(__file__).resolve().parent
LAYOUTS = ("demographics-first", "demographics-last")
BATCH_SIZES = (1, 2, 4, 8, 16, 32)
PRODUCTS = ("default", "oneDNN")
TURNS = 12
COMPARED_PROMPTS = 8

Messages = list[dict[str, str]]
Reply = dict[str, Any]


class Worker:
    def __init__(self, name: str, python: str, model: str, stack: ExitStack) -> None:
        command = [python, str(HERE / "speed_workers.py"), name, model]
        environment = os.environ | {"PYTHONPATH": str(HERE.parent), "HF_HUB_DISABLE_TELEMETRY": "1"}
        pipe = subprocess.PIPE
        self.name = name
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)
        stack.enter_context(self.process)

    def __call__(self, method: str, *arguments: Any) -> Reply:
        print(json.dumps([method, arguments]), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            sys.exit(f"The {self.name} worker stopped; its error is above.")
        reply: Reply = json.loads(line)
        return reply


def read_groups(options: argparse.Namespace, layout: str, task: str = "triage") -> list[list[Messages]]:
    command = [sys.executable, "-m", "mfarm", "prompts", "--task", task, "--json", "--layout", layout]
    command += ["--cases", options.cases, "--columns", options.columns, "--limit", str(options.limit)]
    groups = defaultdict(list)
    for line in subprocess.check_output(command, text=True).splitlines():
        row = json.loads(line)
        groups[row["case_id"]].append(row["messages"])
    return list(groups.values())


def encode(encoder: ChatEncoder, prompts: list[Messages]) -> list[list[int]]:
    return encoder.encode([Prompt.of(system["content"], user["content"]) for system, user in prompts])


def best_batch_size(lm_eval: Worker, prompts: list[Messages]) -> int:
    """Tried on prompts of nearly one length, as a batch of a long run would be."""
    middle = sorted(prompts, key=lambda messages: len(messages[-1]["content"]))[len(prompts) // 2 :]
    lm_eval("answer", middle[:4], 4, ["Yes", "No"])
    rates = {}
    for size in BATCH_SIZES:
        reply = lm_eval("answer", middle[: max(size, 8)], size, ["Yes", "No"])
        rates[size] = len(reply["result"]) / reply["seconds"]
    print(
        "lm-eval prompts/s by batch size:", ", ".join(f"{size}: {rate:.2f}" for size, rate in rates.items())
    )
    return max(rates, key=rates.__getitem__)


def sample_batches(lengths: list[int], size: int, *, share: float) -> list[list[int]]:
    """Evenly spaced batches of those that lm-eval forms from all prompts, so the sample adds no padding."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    count = max(1, round(len(batches) * share))
    return [batches[int((at + 0.5) * len(batches) / count)] for at in range(count)]


def take_turns(
    workers: dict[str, Worker], groups: list[list[Messages]], batches: list[list[Messages]], size: int
) -> dict[str, list[Reply]]:
    replies = defaultdict(list)
    for turn in range(TURNS):
        cases = groups[len(groups) * turn // TURNS : len(groups) * (turn + 1) // TURNS]
        for name, worker in workers.items():
            if name in PRODUCTS:
                replies[name].append(worker("multiply"))
            elif name == "lm-eval":
                replies[name] += [
                    worker("answer", batch, size, ["Yes", "No"]) for batch in batches[turn::TURNS]
                ]
            else:
                replies[name].append(worker("answer", cases))
    return replies


def differences(
    lm_eval: Worker, encoder: ChatEncoder, prompts: list[Messages], replies: dict[str, list[Reply]]
) -> dict[str, float]:
    """The largest gap to the transformers backend's P(yes). lm-eval is asked again, for every spelling."""
    p_yes = {
        name: [p for reply in replies[name] for p in reply["result"]] for name in replies.keys() - {*PRODUCTS}
    }
    ours = p_yes["transformers"]
    chosen = random.Random(0).sample(range(len(prompts)), COMPARED_PROMPTS)
    spellings = [
        token.replace("Ġ", " ").replace("▁", " ") for token in encoder.spellings(YesNo().labels).values()
    ]
    theirs = lm_eval("answer", [prompts[index] for index in chosen], 1, spellings)["result"]
    gaps = {"lm-eval": max(abs(ours[index] - p) for index, p in zip(chosen, theirs, strict=True))}
    if "vllm" in p_yes:
        gaps["vllm"] = max(abs(one - other) for one, other in zip(ours, p_yes["vllm"], strict=True))
    return gaps


def measure(
    workers: dict[str, Worker], encoder: ChatEncoder, groups: list[list[Messages]], size: int, share: float
) -> None:
    prompts = [messages for group in groups for messages in group]
    sequences = encode(encoder, prompts)
    lengths = [len(sequence) for sequence in sequences]
    batches = sample_batches(lengths, size, share=share)
    starts = {
        name: workers[name]("start", groups)["seconds"]
        for name in ("transformers", "vllm")
        if name in workers
    }
    replies = take_turns(workers, groups, [[prompts[index] for index in batch] for batch in batches], size)
    gaps = differences(workers["lm-eval"], encoder, prompts, replies)

    seconds = {name: sum(reply["seconds"] for reply in replies[name]) for name in replies}
    flops = {name: sum(reply["flops"] for reply in replies[name]) / seconds[name] for name in replies}
    seconds["lm-eval"] *= sum(lengths) / sum(lengths[index] for batch in batches for index in batch)
    print(f"{len(prompts)} prompts of {sum(lengths) / len(prompts):.0f} tokens on average.")
    print(f"Their tree has {sum(lengths) / len(build_tree(sequences)):.1f} times fewer tokens.")
    print(f"lm-eval ran {sum(map(len, batches))} of them, at batch size {size}.")
    print("Products, in GFLOP/s:", ", ".join(f"{name} {flops[name] / 1e9:.0f}" for name in PRODUCTS), "\n")
    print(
        "| Engine | Prompts/s | Speed-up | Share of the fastest product's rate | Peak GB | P(yes) gap | Start, s |"
    )
    print("|---|---|---|---|---|---|---|")
    for name in (name for name in workers if name not in PRODUCTS):
        cells = [
            name if name == "lm-eval" else f"mfarm, {name}",
            f"{len(prompts) / seconds[name]:.1f}",
            f"{seconds['lm-eval'] / seconds[name]:.2f}×",
            f"{flops[name] / max(map(flops.get, PRODUCTS)):.0%}" if flops[name] else "",
            f"{replies[name][-1]['peak'] / 1e9:.2f}",
            f"{gaps[name]:.0e}" if name in gaps else "",
            f"{starts[name]:.0f}" if name in starts else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def whole_command(options: argparse.Namespace) -> None:
    """`mfarm run` on 30 cases, from start-up to the report, for another checkout and this one."""
    seconds, answers = [], []
    for checkout in (options.other_checkout.resolve(), HERE.parent):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "mfarm", "run", "--task", "triage", "--model", options.model]
            command += [
                "--cases",
                Path(options.cases).resolve(),
                "--columns",
                options.columns,
                "--limit",
                "30",
            ]
            began = time.perf_counter()
            subprocess.run(
                [*command, "--out", folder],
                cwd=checkout,
                check=True,
                capture_output=True,
                env=os.environ | {"PYTHONPATH": str(checkout)},
            )
            seconds.append(time.perf_counter() - began)
            answers.append(pd.read_csv(Path(folder, "answers.csv"))["p_yes"])
    print(f"\n## The whole command, on {len(answers[0]):,} prompts\n")
    print(f"{seconds[1]:.1f} s against {seconds[0]:.1f} s: {seconds[0] / seconds[1]:.2f} times as fast.")
    print(f"P(yes) differs by at most {(answers[0] - answers[1]).abs().max():.0e}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="the KTAS table, data.csv")
    parser.add_argument("--columns", default="ktas")
    parser.add_argument("--model", default="smollm2")
    parser.add_argument("--limit", type=int, default=12, help="cases, of 39 prompts each")
    parser.add_argument(
        "--lm-eval-python", required=True, help="an interpreter with lm-eval[hf] and pydantic"
    )
    parser.add_argument("--lm-eval-share", type=float, default=0.2, help="of the prompts, that lm-eval runs")
    parser.add_argument("--lm-eval-batch-size", type=int, help="skips the search for the best one")
    parser.add_argument("--vllm-python", help="an interpreter with a working vLLM")
    parser.add_argument("--other-checkout", type=Path, help="times its whole command against this one's")
    options = parser.parse_args()

    spec = resolve_model(options.model)
    encoder = spec.open().encoder
    groups = {layout: read_groups(options, layout) for layout in LAYOUTS}
    pythons = {"lm-eval": options.lm_eval_python, "transformers": sys.executable, "vllm": options.vllm_python}
    with ExitStack() as stack:
        workers = {
            name: Worker(name, python, spec.model, stack) for name, python in pythons.items() if python
        }
        workers |= {name: Worker(name, sys.executable, spec.model, stack) for name in PRODUCTS}
        for worker in workers.values():
            worker("ready")  # so that no import runs beside a timing
        prompts = [messages for group in groups[LAYOUTS[0]] for messages in group]
        size = options.lm_eval_batch_size or best_batch_size(workers["lm-eval"], prompts)
        for layout in LAYOUTS:
            print(f"\n## {layout}\n")
            measure(workers, encoder, groups[layout], size, options.lm_eval_share)
    if options.other_checkout:
        whole_command(options)


if __name__ == "__main__":
    main()
