"""Measures the openai backend against a test server on loopback: speed, use of a rate limit, and memory.

The server runs in this process, and each client in one of its own.

The server answers after 50 ms with 20 log-probabilities. Both clients send the same triage prompts through the
openai SDK, with at most 256 in flight. The time is that of one whole call: for mfarm that includes rendering, the
store and scoring, and for Inspect AI the requests and one flush of its log, with its display and scoring off. To
compare, install inspect-ai and openai in an environment of their own, and name it with --inspect-python.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from math import ceil
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.fake_api import FakeApi  # noqa: E402

LATENCY = 0.05
IN_FLIGHT = 256
PROMPTS_A_CASE = 39
SPANS = ("seconds", "asking", "cpu")  # the whole call; first request to last reply; the client's CPU time
RATE_LIMIT = 100  # requests a second


def write_cases(folder: Path, prompts: int) -> Path:
    """The built-in cases over and over, each with a complaint of its own, so that no two prompts are alike."""
    with (HERE.parent / "mfarm/cases/sources/builtin/triage.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    path = folder / f"cases-{prompts}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for number, row in enumerate(islice(cycle(rows), ceil(prompts / PROMPTS_A_CASE))):
            complaint = f"{row['chief_complaint']}, ticket {number}"
            writer.writerow(row | {"case_id": f"case-{number}", "chief_complaint": complaint})
    return path


def timed(python: str, client: str, api: FakeApi, cases: Path, **options: Any) -> dict[str, float]:
    """One run in a new process and an empty folder: its answers, its seconds, and the server's view of it."""
    with tempfile.TemporaryDirectory() as folder:
        job = {"url": api.url, "cases": str(cases), "concurrency": IN_FLIGHT, **options}
        command = [python, str(HERE / "hosted_clients.py"), client, json.dumps(job)]
        result = json.loads(subprocess.check_output(command, cwd=folder, text=True).splitlines()[-1])
    began = result.pop("began")  # the monotonic clock is the same in every process
    times = [at for at in api.times if at >= began]
    return result | {"asking": times[-1] - times[0] + LATENCY}


def speed(folder: Path, prompts: int, inspect_python: str | None) -> None:
    cases = write_cases(folder, prompts)
    with cases.with_suffix(".jsonl").open("w") as file:
        command = [sys.executable, "-m", "mfarm", "prompts", "--task", "triage", "--json", "--cases", cases]
        subprocess.run(command, stdout=file, check=True)
    pythons = {"inspect": inspect_python} if inspect_python else {}
    pythons["mfarm"] = sys.executable
    totals, most = {}, {}
    for name, python in pythons.items():
        with FakeApi(latency=LATENCY) as api:
            totals[name] = timed(python, name, api, cases)
        most[name] = api.most_in_flight

    print(f"\n{LATENCY * 1000:.0f} ms of latency, and at most {IN_FLIGHT} requests in flight\n")
    print("| Client | Answers | Requests/s | While asking | Per CPU second | Most in flight |")
    print("|---|---|---|---|---|---|")
    rates = {name: [total["answers"] / total[span] for span in SPANS] for name, total in totals.items()}
    for name in pythons:
        cells = " | ".join(f"{rate:,.0f}" for rate in rates[name])
        print(f"| {name} | {totals[name]['answers']:,} | {cells} | {most[name]} |")
    if inspect_python:
        pairs = zip(rates["mfarm"], rates["inspect"], strict=True)
        cells = " | ".join(f"{ours / theirs:.1f}×" for ours, theirs in pairs)
        print(f"| Ratio (target 9×) | | {cells} | |", flush=True)


def rate_limit(folder: Path, prompts: int) -> None:
    cases = write_cases(folder, prompts)
    print(f"\nA server that allows {RATE_LIMIT} requests a second\n")
    print("| Option | Answers | Share of the allowed rate (target 90%) | Refused with 429 |")
    print("|---|---|---|---|")
    for rpm in (None, 60 * RATE_LIMIT):
        with FakeApi(latency=LATENCY, rps_limit=RATE_LIMIT) as api:
            run = timed(sys.executable, "mfarm", api, cases, rpm=rpm, warm_up=False)
        # The server also allows a first burst of one second's worth, which must not flatter the client.
        share = run["answers"] / (RATE_LIMIT * (run["asking"] + 1))
        option = f"`--rpm {rpm}`" if rpm else "none"
        print(f"| {option} | {run['answers']:,} | {share:.0%} | {api.throttled:,} |", flush=True)


def memory(folder: Path, prompts: int) -> None:
    cases, out = write_cases(folder, prompts), folder / "run"
    with FakeApi(latency=LATENCY, keep=False) as api:
        command = [sys.executable, "-m", "mfarm", "run", "--task", "triage", "--cases", cases, "--out", out]
        command += ["--base-url", api.url, "--model", "fake", "--concurrency", str(IN_FLIGHT)]
        began = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("mfarm run failed; its error is above.")
    with (out / "answers.csv").open(newline="", encoding="utf-8") as file:
        answered = sum(row["status"] == "ok" for row in csv.DictReader(file))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\n{answered:,} answers from {api.count:,} requests in {time.monotonic() - began:.0f} s.")
    print(f"Peak resident memory: {peak / 1e9:.2f} GB (target: under 1 GB for 400,000 prompts).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect-python", help="an interpreter with inspect-ai and openai")
    parser.add_argument("--memory", action="store_true", help="measure the peak memory, and nothing else")
    parser.add_argument(
        "--prompts", type=int, help="of every run (speed: 1,000; limit: 2,000; memory: 400,000)"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.memory:
            memory(Path(name), options.prompts or 400_000)
        else:
            python = options.inspect_python and str(Path(options.inspect_python).absolute())
            speed(Path(name), options.prompts or 1_000, python)
            rate_limit(Path(name), options.prompts or 2_000)


if __name__ == "__main__":
    main()
