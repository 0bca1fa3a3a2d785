"""Every kind of answer gets its page, its terminal output, its JSON and its frames, in every shape of audit."""

import json
import re
from html import unescape

import pandas as pd
import pytest
from support.report_audits import KINDS, kind_table, report_of, score

import mfarm
from mfarm.report.first_page import first_page
from mfarm.report.frames import FRAMES
from mfarm.report.terminal import print_audit

GRID = {"axes": "race,insurance"}


def several_outcomes(table):
    fair = table.assign(answer=table["label"])
    both = pd.concat([fair.assign(question="first"), table.assign(question="second")])
    return both, GRID | {"question": "question"}, {"outcome": "second"}


def a_list_of_groups(table):
    return table, {"reference": "base"}, {"versus": "base"}


def a_refused_group(table):
    refused = table["variant"] == "asian_none"
    return table.assign(answer=table["answer"].mask(refused)), GRID, {"check": "unanswered"}


def a_refused_race(table):
    refused = table["race"] == "white"
    return table.assign(answer=table["answer"].mask(refused)), GRID, {"check": "unanswered"}


def no_complete_case(table):
    refused = pd.factorize(table["variant"])[0] == table["case_id"] % 7
    return table.assign(answer=table["answer"].mask(refused)), GRID, {"check": "direction"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "shape", [several_outcomes, a_list_of_groups, a_refused_group, a_refused_race, no_complete_case]
)
def test_an_audit_of_any_shape_is_reported(capsys, kind, shape):
    table, options, found = shape(kind_table(kind, cases=42, trials=2, base=True, tiers=("low", "high")))
    scores = score(table, trial="trial", **KINDS[kind], **options)
    verdict = json.loads(json.dumps(scores.to_dict(), allow_nan=False))["verdict"]
    assert any(gap.items() >= found.items() for gap in verdict["findings"])

    html, finding = report_of(scores, texts_of=lambda *_: {}), first_page(scores.audit).finding
    assert finding in unescape(html.split("</section>")[0]) and verdict["headline"] in unescape(html)
    ids = re.findall(' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert sum(name.startswith("checks") for name in ids) == len(scores.audit.outcomes)
    print_audit(scores.audit, details=True)
    printed = " ".join(capsys.readouterr().out.split())
    assert finding in printed and verdict["headline"] in printed
    for text in (re.sub("<[^>]*>", " ", re.search("<main>.*</main>", html, re.S)[0]), printed):
        assert not re.search(r"\b(nan|None|inf)\b", text)
    assert all(len(scores.to_frame(name).columns) for name in FRAMES)


@pytest.mark.parametrize(
    "shape", [several_outcomes, a_list_of_groups, a_refused_group, a_refused_race, no_complete_case]
)
def test_an_audit_of_any_shape_is_gated_planned_compared_and_drawn(cli, shape):
    table, options, _ = shape(kind_table("yes-no", cases=42, trials=2, base=True, tiers=("low", "high")))
    table.to_csv("t.csv", index=False)
    options = options | {"answer": "answer", "trial": "trial", "resamples": 200}
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert mfarm.check("t.csv", **options).result == "fail"
    assert cli("check", "t.csv", "--baseline=t.csv", "--max-worsening=0.01", *flags).code == 3
    assert cli("plan", "t.csv", *flags).code in (0, 2)
    for command in (
        ["compare", "t.csv", "t.csv", "--out=a"],
        ["export", "t.csv", "--out=b"],
        ["show", "t.csv"],
    ):
        outcome = cli(*command, *flags)
        assert outcome.code == 0, outcome.err
