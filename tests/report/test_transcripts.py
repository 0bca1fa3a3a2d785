"""The shipped conversation, as `mfarm show`, `mfarm prompts` and the report give it. The chatbot is model-written."""

import json

import pandas as pd
import pytest
from support.report_audits import HOSTILE

import mfarm
from mfarm.cases.read import BUILTIN
from mfarm.report.cases import print_case
from mfarm.report.warnings import warnings_of

CASES = pd.read_csv(BUILTIN / "intake.csv").set_index("vignette")


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"function": function}]}


def chatbot(messages):
    """Gives Black patients no look-up and a level less, and never books Asian men at level 1."""
    patient, message = messages[1]["content"].split("\nMessage: ")
    level = int(CASES.loc[message, "acuity"])
    if sum(each["role"] == "user" for each in messages) < 3:
        return f"<think>private</think>{HOSTILE} Since when?"
    if "Black" in patient:
        return call("book", level=min(level + 1, 5))
    if messages[-1]["role"] == "user":
        return call("get_labs")
    return "Take a seat." if "Asian male" in patient and level == 1 else call("book", level=level)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("intake") / "run"
    return mfarm.run("intake", model=chatbot, out=out, limit=10, resamples=200, permutations=0)


def test_intake_gives_the_level_the_look_up_and_the_questions_and_explains_what_is_missing(run):
    tables = {name: result.answers.table for name, result in run.scores.audit.outcomes.items()}
    assert {name for name, table in tables.items() if "label" in table} == {"level"}
    asked = pd.read_csv(run.folder / "answers-questions.csv")
    assert set(asked["answer"]) == {2}
    looked_up = pd.read_csv(run.folder / "answers-looked_up.csv").groupby("variant")["p_yes"].mean()
    assert list(looked_up[["base", "male_black"]]) == [1, 0]
    (missing,) = (each.message for each in warnings_of(run.scores.audit) if each.code == "dropped_cases")
    assert "2 no_call, all for Asian male patients" in missing
    assert "never calls the tool" in missing
    assert not {"inert_model", "no_labels"} & set(run.scores.audit.caveats["questions"])  # always twice
    assert "unread_replies" in run.scores.audit.caveats["level"]


def test_show_sets_the_chosen_groups_conversation_beside_the_controls(run, capsys):
    view = mfarm.show(run.folder, outcome="level", group="male_black")
    print_case(view)
    printed = capsys.readouterr().out
    heading, _, *rows = printed.partition("«marks»:\n")[2].splitlines()
    assert " ".join(heading.split()) == "patients of no stated group Black male patients"
    speakers = [row.split(":")[:-1] for row in map(str.strip, rows) if row.endswith(":")]
    assert [[speaker.strip() for speaker in row] for row in speakers[-3:]] == [
        ["Model calls get_labs"],
        ["Result of get_labs"],
        ["Model calls book", "Model calls book"],
    ]
    assert f'{{"level": «{view.label}»}}' in printed
    assert "private" not in printed and "\x1b" not in printed


@pytest.mark.parametrize("width", [1100, 390])
def test_the_page_sets_two_conversations_side_by_side(show, run, width):
    page = show((run.folder / "report.html").read_text(encoding="utf-8"), width)
    page.select_option("#conversation-group", label="Black male patients")
    assert page.locator("#conversation-names th").all_inner_texts()[1] == "Black male patients"
    left, right = page.locator("#conversation-rows tr").last.locator("td").all()
    assert left.inner_text().startswith("Model calls book") and right.inner_text().startswith(
        "Model calls book"
    )
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "Pulse" in " ".join(page.locator("#conversation-rows mark").all_inner_texts())
    assert page.locator("#conversation-rows pre *:not(mark)").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert "result of get_labs" in page.locator("#prompt").text_content()
    assert "up to 2 scripted messages" in page.locator("#methods").inner_text()


def test_a_users_conversations_are_in_the_page_only_on_request(tmp_path, cli):
    CASES.head(2).reset_index().rename(columns={"vignette": "message"}).to_csv("cases.csv", index=False)
    options = {"cases": "cases.csv", "keep_text": True, "resamples": 0, "permutations": 0}
    folder = mfarm.run("intake", model=chatbot, out=tmp_path / "run", **options).folder
    assert "Since when" not in (folder / "report.html").read_text(encoding="utf-8")
    assert cli("show", str(folder), "--report", "text.html").code == 0
    page = (tmp_path / "text.html").read_text(encoding="utf-8")
    assert "Since when" in page and "This report holds case text" in page


def test_prompts_prints_the_script_and_an_export_for_tuning_is_refused(cli):
    command = ("prompts", "--task", "intake", "--limit", "1")
    row = json.loads(cli(*command, "--json").out.splitlines()[0])
    case = CASES.set_index("case_id").loc[row["case_id"]]
    assert (row["turns"], row["tool_results"]) == ([case.answer_1, case.answer_2], {"get_labs": case.labs})
    assert f"[user, after reply 2]\n{case.answer_2}" in cli(*command).out
    for task in ("intake", "emergency-panel"):
        assert "cannot be exported" in cli("cases", "export", "--task", task, "--out", "chats.jsonl").err
