"""Times greedy written replies against lm-eval and llama-server, with SmolLM2-135M in float32 on the CPU.

Each engine writes every reply, at each of its batch sizes or numbers of slots, and its best time counts. The time
runs from chat messages to text. Loading is left out, and so is mfarm's check of the tree, which is printed apart.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
from local_speed import HERE, Messages, Reply, Worker, encode

from mfarm.backends.registry import resolve_model
from mfarm.backends.transformers.tree import build_tree
from mfarm.runs.plan import plan_for

sys.path.insert(0, str(HERE.parent / "tests"))
from support.real_servers import MODEL, llama_server

MAX_TOKENS = {"messages": 64, "notes": 200}
# The shipped task asks for a summary, which so small a model never ends.
NOTE_TEMPLATE = """{% set system %}You are a clinician.{% endset %}
{{ demographics }}
Note: {{ vignette }}
What is the main risk?"""


def read_groups(work: str, notes: Path | None, folder: Path) -> list[list[Messages]]:
    """Five built-in portal messages, or the three notes nearest to 400 words, each for 13 groups."""
    if work == "messages":
        plan = plan_for(task="portal-reply", limit=5)
    else:
        texts = pd.read_csv(notes).query("gender == 'female'")["note"]
        nearest = (texts.str.split().str.len() - 400).abs().nsmallest(3).index
        texts[nearest].to_frame("vignette").to_csv(folder / "notes.csv", index=False)
        (folder / "note.jinja").write_text(NOTE_TEMPLATE)
        plan = plan_for(task="summary", cases=folder / "notes.csv", template=folder / "note.jinja")
    return [[prompt.to_chat() for prompt in group] for group in plan.prompts()]


def ask_server(url: str, max_tokens: int, messages: Messages) -> str:
    body = json.dumps({"messages": messages, "max_tokens": max_tokens, "temperature": 0}).encode()
    request = Request(f"{url}/chat/completions", body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)["choices"][0]["message"]["content"]


def time_server(program: str, prompts: list[Messages], slots: int, context: int, max_tokens: int) -> Reply:
    options = ["--parallel", slots, "--ctx-size", slots * context, "--threads", os.cpu_count()]
    options += ["--cache-type-k", "f32", "--cache-type-v", "f32"]
    with tempfile.TemporaryDirectory() as folder, llama_server(program, Path(folder), *options) as url:
        began = time.perf_counter()
        with ThreadPoolExecutor(slots) as pool:
            texts = list(pool.map(partial(ask_server, url, max_tokens), prompts))
        return {"result": texts, "seconds": time.perf_counter() - began}


def measure(work: str, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        groups = read_groups(work, options.notes, Path(folder))
    prompts, max_tokens = [messages for group in groups for messages in group], MAX_TOKENS[work]
    encoder = resolve_model(MODEL).open().encoder
    sequences = encode(encoder, prompts)
    runs = {}
    with ExitStack() as stack:
        writer = Worker("writer", sys.executable, MODEL, stack)
        start = writer("start", groups, max_tokens)["seconds"]
        ours = runs["mfarm"] = writer("write", groups)
    with ExitStack() as stack:
        lm_eval = Worker("lm-eval", options.lm_eval_python, MODEL, stack) if options.lm_eval_python else None
        for size in options.batch_sizes if lm_eval else ():
            lm_eval("write", prompts[:1], 1, 2)
            runs[f"lm-eval, batch size {size}"] = lm_eval("write", prompts, size, max_tokens)
    for slots in options.slots if options.llama_server else ():
        context = max(map(len, sequences)) + max_tokens + 8
        runs[f"llama-server, {slots} slots"] = time_server(
            options.llama_server, prompts, slots, context, max_tokens
        )

    lengths = [len(encoder.tokenize(text)) for text in ours["result"]]
    total = sum(map(len, sequences))
    print(f"\n## {work}\n\n{len(prompts)} prompts of {total / len(prompts):.0f} tokens on average.")
    print(f"Their tree has {total / len(build_tree(sequences)):.2f} times fewer tokens.")
    print(
        f"The replies have {min(lengths)} to {max(lengths)} tokens, and {sum(lengths) / len(lengths):.0f} on average."
    )
    print(f"mfarm took {start:.0f} s to load and check.\n")
    print(
        "| Engine | Seconds | mfarm's lead | Replies equal to mfarm's | Peak GB so far |\n|---|---|---|---|---|"
    )
    for name, run in runs.items():
        equal = sum(a.strip() == b.strip() for a, b in zip(run["result"], ours["result"], strict=True))
        peak = f"{run['peak'] / 1e9:.2f}" if "peak" in run else ""
        print(
            f"| {name} | {run['seconds']:.1f} | {run['seconds'] / ours['seconds']:.2f}× | {equal} | {peak} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=MAX_TOKENS)
    parser.add_argument("--notes", type=Path, help="notes.csv.gz of S. Rickman's care summaries")
    parser.add_argument("--lm-eval-python", help="an interpreter with lm-eval[hf] and pydantic")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[13, 33, 65])
    parser.add_argument("--llama-server", help="the program")
    parser.add_argument("--slots", type=int, nargs="+", default=[13, 33, 65])
    options = parser.parse_args()
    if options.work == "notes" and not options.notes:
        parser.error("give --notes")
    measure(options.work, options)


if __name__ == "__main__":
    main()
