"""The commands and the service behind tests/data/runs/resumable, whose cases are model-written.

To add the folder of a new format: python -m support.stored_formats NUMBER, in tests/.
"""

import json
import os
import random
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from support.fake_api import FakeApi

import mfarm

FOLDERS = Path(__file__).resolve().parents[1] / "data" / "runs" / "resumable"
SEVERAL = {"task": "several.yaml", "samples": 2, "keep_text": True}
OPTIONS = {1: {"task": "one.yaml"}, 2: SEVERAL, 3: SEVERAL}


def service(version):
    """Its replies depend on the prompt alone. Of the written ones, some lack a level or are refused."""

    def reply(text):
        draw = random.Random(text)
        fields = {"esi": draw.randint(1, 5), "admit": draw.choice(["yes", "no"]), "scan": "no"}
        if "White" in text and "wrist" in text:
            del fields["esi"]
        return json.dumps(fields)

    def fault(_, text):
        return "refusal" if "Black" in text and "Chest" in text else None

    return FakeApi() if version == 1 else FakeApi(text=reply, fault=fault)


def run(version, api, **options):
    usual = {"cases": "cases.csv", "out": "r", "concurrency": 1, "permutations": 0, "resamples": 0}
    return mfarm.run(model="fake", base_url=api.url, **OPTIONS[version] | usual | options)


def store(version):
    """Keeps a run that a spent quota has stopped, and in `finished` the answers that it ends with."""
    target = FOLDERS / f"format-{version}"
    os.chdir(shutil.copytree(FOLDERS / "files", Path(tempfile.mkdtemp(), "files")))
    with service(version) as api:
        run(version, api, out="whole")
        usual, limit = api.fault, api.count + (9 if version == 1 else 19)
        api.fault = lambda number, text: "quota" if number >= limit else usual and usual(number, text)
        with suppress(mfarm.UnfinishedRunError):
            run(version, api)
    shutil.copytree("r", target / "r", ignore=shutil.ignore_patterns(".lock", "*.html", "scores.json"))
    shutil.copytree(
        "whole", target / "finished", ignore=lambda _, names: [n for n in names if ".csv" not in n]
    )


if __name__ == "__main__":
    store(int(sys.argv[1]))
