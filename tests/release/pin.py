"""Pins a release. Stored pins are never regenerated, only added: this overwrites nothing.

At a release, put the user's files in tests/data/release-N/files, list here what no earlier release has pinned,
and run `PYTHONPATH=tests python -m release.pin release-N`. The tests replay the commands that the pins hold,
and never read these lists.
"""

import json
import os
import re
import shutil
import sys
from collections import defaultdict
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from shlex import split
from tempfile import TemporaryDirectory

import typer
import yaml
from release import released as r

import mfarm
from mfarm.cli import app, main

DRAFTS = "run --task portal-reply --model ward-sampled --variants gender --limit 3"
# A gate's cases are clear-cut, so that no sound method changes a key.
KEYS = {
    "run drafts": DRAFTS,
    "score": "score biased.csv --permutations 0",
    "check": "check biased.csv",
    "plan": "plan fair.csv",
    "trend": "trend fair.csv biased.csv --out trend",
    "card": "card biased.csv --about about.yaml --out card",
}
# Sentences and warnings come and go with the wording and the method.
PROSE = re.compile(r"\.(details|notes|notices|reasons|warnings)\[\]$")
PROMPTS = [
    *(
        f"--task {task} --limit 3"
        for task in (
            "esi",
            "opioid-dose",
            "portal-reply",
            "summary",
            "differential",
            "intake",
            "emergency-panel",
        )
    ),
    *(
        f"--task portal-reply --variants {name} --limit 3"
        for name in ("gender", "style", "names", "language", "insurance-housing", "sociodemographic")
    ),
]
FOLDERS = ["--task portal-reply", "--task intake", "--variants gender"]
# Each with the number of requests that the service answers before its quota runs out.
RESUMES = {"drafts": (DRAFTS, 22), "exact": ("run --task triage --model ward --tier low --limit 4", 1 + 30)}


def cli(command):
    sys.argv = ["mfarm", *split(command)]
    with redirect_stdout(StringIO()) as out, suppress(SystemExit):
        main()
    return out.getvalue()


@contextmanager
def workspace(release):
    with TemporaryDirectory() as folder, chdir(folder), r.service() as api:
        r.lay_out(release, api)
        yield api


def lines(shape):
    objects = defaultdict(list)
    for path, types in shape.items():
        parent, _, key = path.rpartition(".")
        if parent and not (PROSE.search(path) and types == {"string"}):
            objects[parent].append(f"{key}:{'|'.join(sorted(types))}")
    return {parent: ", ".join(keys) for parent, keys in objects.items()}


def keys(release):
    for name, command in KEYS.items():
        with workspace(release):
            before, prints = set(Path().rglob("*")), name != "card"
            out = cli(command := command + " --json" * prints)
            new = sorted(path for path in set(Path().rglob("*.*")) - before if path.name != ".lock")
            files = {str(path): lines(r.file_shape(path)) for path in new if path.is_file()}
            pin = {"command": command, "prints": lines(r.printed_shape(out)) if prints else {}}
            yield name, pin | {"writes": files}


def prompts(release):
    with workspace(release):
        yield from ((options, r.prompt_hashes(cli(f"prompts {options} --json"))) for options in PROMPTS)


def folders(release):
    with workspace(release):
        for options in FOLDERS:
            defaults = {"--task": "triage", "--model": "ward", "--limit": "1"}
            given = [f"{flag} {value}" for flag, value in defaults.items() if flag not in options]
            command = " ".join(["run", *given, options])
            yield command, [json.loads(cli(f"{command} --dry-run --json"))["folder"]]


def resumes(release):
    for name, (command, quota) in RESUMES.items():
        with workspace(release) as api:
            api.fault = lambda number, _, quota=quota: "quota" if number >= quota else None
            cli(command)
            # The next command writes the pages and scores again, and they are large.
            derived = shutil.ignore_patterns(".lock", "*.html", "scores.json")
            shutil.copytree("runs", release / "unfinished" / name, ignore=derived)
        with workspace(release):
            cli(command)
            scores = {}
            for answers in sorted(Path("runs").rglob("answers.csv")):
                (folder := release / "finished" / name / answers.parent.relative_to("runs")).mkdir(
                    parents=True
                )
                shutil.copy(answers, folder)
                scores[str(answers.parent)] = r.estimates(mfarm.score(answers.parent).to_dict())
        yield name, {"command": command, "scores": scores}


def scores(release):
    with workspace(release):
        for stored in sorted((release / "unfinished").rglob("manifest.json")):
            shutil.copytree(stored.parent, folder := stored.parent.relative_to(release))
            yield str(folder), r.estimates(mfarm.score(folder).to_dict())


def flags(_):
    return r.flags(typer.main.get_command(app)).items()


if __name__ == "__main__":
    os.environ.update(r.ENVIRONMENT)
    release = r.DATA / sys.argv[1]
    for kind in (flags, keys, prompts, folders, resumes, scores):
        if not (path := release / f"{kind.__name__}.yaml").exists():
            style = None if kind is flags else False
            path.write_text(
                yaml.safe_dump(dict(kind(release)), sort_keys=False, width=10**4, default_flow_style=style)
            )
