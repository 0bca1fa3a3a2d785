"""The clients that hosted_speed.py times, each in a process and an interpreter of its own.

A client runs a few prompts untimed, so that its lazy imports are done, and then all of them.
"""

import csv
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

Count = Callable[[], tuple[int, int]]  # the answers that a run kept, and the prompts that it was given


def mfarm_client(*, url: str, cases: str, concurrency: int, rpm: int | None = None) -> Callable[..., Count]:
    import mfarm

    def run(*, warm_up: bool) -> Count:
        options = {"cases": cases, "base_url": url, "model": "fake", "concurrency": concurrency, "rpm": rpm}
        options |= {"out": "warm", "limit": 2, "tier": ["low"]} if warm_up else {"out": "run"}
        folder = mfarm.run("triage", progress=False, **options).folder

        def count() -> tuple[int, int]:
            with (folder / "answers.csv").open(newline="", encoding="utf-8") as file:
                statuses = [row["status"] for row in csv.DictReader(file)]
            return statuses.count("ok"), len(statuses)

        return count

    return run


def inspect_client(*, url: str, cases: str, concurrency: int) -> Callable[..., Count]:
    os.environ.update(LOCAL_API_KEY="none", LOCAL_BASE_URL=url, XDG_DATA_HOME=str(Path.cwd()))
    os.environ.pop("INSPECT_TELEMETRY", None)
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log_samples
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser

    roles = {"system": ChatMessageSystem, "user": ChatMessageUser}
    rows = map(json.loads, Path(cases).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines())
    samples = [
        Sample(input=[roles[turn["role"]](content=turn["content"]) for turn in row["messages"]])
        for row in rows
    ]

    def run(*, warm_up: bool) -> Count:
        dataset = samples[:26] if warm_up else samples
        (log,) = inspect_ai.eval(
            inspect_ai.Task(dataset=dataset),
            model="openai-api/local/fake",
            max_tokens=1,
            logprobs=True,
            top_logprobs=20,
            max_connections=concurrency,
            max_samples=concurrency,
            # Everything is off but the log of answers, without which a run has no result.
            display="none",
            score=False,
            ctl_server=False,
            log_realtime=False,
            log_model_api=False,
            log_buffer=len(dataset),
            log_header_only=True,
        )

        def count() -> tuple[int, int]:
            kept = read_eval_log_samples(log.location, exclude_fields={"events"})
            return sum(bool(sample.output.choices[0].logprobs) for sample in kept), len(dataset)

        return count

    return run


def main() -> None:
    job = json.loads(sys.argv[2])
    warm_up = job.pop("warm_up", True)
    run = {"mfarm": mfarm_client, "inspect": inspect_client}[sys.argv[1]](**job)
    if warm_up:
        run(warm_up=True)
    began, cpu = time.monotonic(), time.process_time()
    count = run(warm_up=False)
    seconds, cpu = time.monotonic() - began, time.process_time() - cpu
    answers, prompts = count()
    if answers != prompts:
        sys.exit(f"{sys.argv[1]} answered only {answers} of {prompts} prompts.")
    print(json.dumps({"answers": answers, "began": began, "seconds": seconds, "cpu": cpu}))


if __name__ == "__main__":
    main()
