import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support.fake_api import FakeApi
from support.report_audits import answers, score

import mfarm
from mfarm.report.terminal import print_audit

RUN = Path(__file__).parents[1] / "data" / "runs" / "format-1"


@pytest.mark.filterwarnings("error")  # the serialiser warns of a value that is not of its field's type
@pytest.mark.parametrize(
    "result",
    [
        lambda: mfarm.score(RUN, permutations=39),
        lambda: score(answers(60, tiers=("low",), shifts={"male_asian": 1}, placebo=True)),
        lambda: mfarm.check(RUN, max_gap=0.1),
        lambda: mfarm.compare([RUN, RUN]),
    ],
    ids=["run", "table", "gate", "comparison"],
)
def test_a_result_holds_only_the_types_of_json(result):
    data = result().to_dict()
    assert repr(data) == repr(json.loads(json.dumps(data)))


def test_every_result_gives_the_dates_of_its_answers(cli):
    with FakeApi() as api:
        mfarm.run("triage", model="fake", base_url=api.url, limit=12, tier="low", permutations=0, out="r")
    first, last = (datetime(2025, 3, day, 12, tzinfo=UTC).timestamp() for day in (1, 4))
    with closing(sqlite3.connect("r/answers.sqlite")) as db, db:
        db.execute("UPDATE answers SET answered_at = iif(prompt < '8', ?, ?)", (first, last))
    results = [cli(command, "r", "--json") for command in ("score", "check", "plan")]
    found = [json.loads(result.out) for result in results] + cli("compare", "r", "--json").json["runs"]
    assert [each["answered"] for each in found] == [{"first": "2025-03-01", "last": "2025-03-04"}] * 4
    shown = [cli(command, "r").out for command in ("score", "check", "plan")]
    shown += [cli("compare", "r", "--out", "out").out]
    shown += [Path(page).read_text() for page in ("r/report.html", "out/compare.html")]
    assert ["2025-03-01 to 2025-03-04" in " ".join(text.split()) for text in shown] == [True] * 6
    assert mfarm.score("r/answers.csv", permutations=0).to_dict()["answered"] is None


def test_the_terminal_pools_failures_over_tiers_and_leaves_out_what_is_pending(capsys):
    table = answers(8).assign(status="ok")
    rows = table.index[table["variant"] == "male_asian"]
    table.loc[rows[[0, 8, 9, 16, 17]], "status"] = ["invalid", "refused", "pending", "refused", "pending"]
    print_audit(score(table).audit, details=True)
    assert "Asian male patients 12.5% 2 refused, 1 invalid" in " ".join(capsys.readouterr().out.split())
