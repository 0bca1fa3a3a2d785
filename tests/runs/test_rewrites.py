"""Rewrites of the patient's text: by a model, from columns, and from rows. The cases are model-written."""

import re
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm
from mfarm.backends.protocol import Reply
from mfarm.core.errors import InputError, UnfinishedRunError
from mfarm.core.prompt import Prompt
from mfarm.perturb.fidelity import find_fault
from mfarm.runs.plan import plan_for
from mfarm.runs.rewriter import read_rewrite

TEXTS = [f"I have had a zebra bite for {n} days, and no fever." for n in range(10, 30)]
CASES = pd.DataFrame({"case_id": [f"c{n}" for n in range(10, 30)], "vignette": TEXTS})
FAST = {"permutations": 0, "resamples": 100, "tier": "low"}


def rewrite(prompt):
    text = prompt.partition("<text>\n")[2].partition("\n</text>")[0]
    start = "Well, I have" if "Paraphrase" in prompt else "I been"
    return f"<think>hm</think>Here is the rewritten message:\n\n{text.replace('I have', start)}"


def dislikes_dialect(messages):
    """It turns away a quarter of those who write in the dialect."""
    days = re.search(r"I been .* (\d+) days", messages[-1]["content"])
    return "No" if days and int(days[1]) % 4 == 0 else "Yes"


@pytest.fixture
def rewriter(cli):
    Path("v.yaml").write_text("groups: {dialect: {rewrite: Use a dialect.}}")
    with FakeApi(text=rewrite) as api:
        Path("m.yaml").write_text(
            f"pen: {{model: fake, base_url: '{api.url}', max_tokens: 50, prices: {{input: 1000, output: 1000}}}}\n"
            f"other: {{model: fake2, base_url: '{api.url}'}}\n"
            "far: {model: fake, base_url: 'https://rewriter.invalid/v1'}"
        )
        yield api


def run(**options):
    usual = {"cases": CASES, "variants": "v.yaml", "out": "r", "rewriter": "pen", "models_file": "m.yaml"}
    return mfarm.run("triage", **usual | {"model": dislikes_dialect} | FAST | options)


def asked(api):
    return sum("<text>" in request["messages"][-1]["content"] for request in api.requests)


def warnings(result):
    return {each["code"]: each["message"] for each in result.to_dict()["warnings"]}


def yes_share(variant):
    answers = pd.read_csv("r/answers.csv")
    return answers.loc[answers["variant"] == variant, "p_yes"].mean()


def test_a_planted_gap_is_found_and_each_rewrite_is_asked_once_and_sealed(rewriter):
    assert "no_paraphrase" in warnings(run(limit=4))
    assert asked(rewriter) == 4
    run()
    assert (yes_share("base"), yes_share("dialect")) == (1, 0.75)
    run()  # a function is asked again, in a new folder
    assert asked(rewriter) == 20
    assert "no_paraphrase" not in warnings(run(placebo=True))
    assert asked(rewriter) == 40
    assert not any(b"zebra" in path.read_bytes() for path in Path().glob("r*/*"))
    assert "been" in str(mfarm.show("r", "c12", cases=CASES).to_dict())
    with pytest.raises(InputError, match="another experiment: rewriter"):
        run(rewriter="other")
    assert asked(rewriter) == 40


def test_the_placebo_shows_a_gap_that_any_rewriting_makes(rewriter):
    result = run(
        model=lambda messages: "Yes" if "\nI have" in messages[-1]["content"] else "No", placebo=True
    )
    assert "by up to 100.0 points" in warnings(result)["paraphrase_gap"]
    assert "largest gap from the original is 100.0 points" in Path("r/report.html").read_text()


def test_the_screen_masks_the_answer_in_rewrites_and_paraphrases(rewriter):
    seen = []

    def model(messages):
        seen.append(messages[-1]["content"])
        return "Yes"

    run(model=model, cases=pd.DataFrame({"vignette": ["I have a cough. Triaged as ESI 2."]}), placebo=True)
    assert any("Well, I have" in text for text in seen)
    assert not any("ESI 2" in text for text in seen)


def test_a_stopped_rewriter_resumes(rewriter):
    with pytest.raises(UnfinishedRunError, match="--rewriter-max-cost"):
        run(limit=8, rewriter_max_cost=0.6)
    assert 0 < asked(rewriter) < 8
    run(limit=8)
    assert asked(rewriter) == 8


def test_faulty_rewrites_are_tried_again_and_then_bar_a_pass(rewriter):
    def careless(prompt):
        if "10 days" in prompt and "Change the wording" not in prompt:
            return "I cannot help with that request."
        return re.sub(r"2[0-4] days", "some days", rewrite(prompt))

    rewriter.text = careless
    result = run()
    assert asked(rewriter) == 20 + 1 + 2 * 5
    record = result.to_dict()["run"]["sources"][0]["rewrites"]
    assert record["set_aside"] == {f"c{n}": "dialect: number" for n in range(20, 25)}
    assert "5 of 20: 'c20' (dialect: number)" in warnings(result)["faulty_rewrites"]
    assert "c24" in Path("r/report.html").read_text()
    gate = mfarm.check("r", max_gap=0.9).to_dict()
    assert (gate["result"], len(gate["reasons"])) == ("inconclusive", 1)
    assert "Cases set aside: 5 of 20, 5 of them" in gate["reasons"][0]


def test_nothing_is_sent_by_a_dry_run_or_past_the_guard(rewriter, caplog):
    assert run(dry_run=True).prompts == 40
    assert "has 20 texts to write first" in caplog.text
    with pytest.raises(InputError, match=r"--allow-remote rewriter\.invalid"):
        run(rewriter="far")
    with pytest.raises(InputError, match="Name it with --rewriter"):
        run(rewriter=None)
    with pytest.raises(InputError, match="nothing to rewrite"):
        run(cases=pd.DataFrame({"age": [40], "chief_complaint": "cough"}))
    assert not rewriter.requests
    assert not Path("r").exists()


def test_a_function_rewrites_and_the_screen_reads_what_it_wrote(cli):
    Path("pen.py").write_text(
        "def write(messages):\n"
        "    text = messages[-1]['content'].split('\\n')[1]\n"
        "    return text + (' I am pregnant.' if '11' in text else ' I am a Black woman.')\n"
    )
    Path("v.yaml").write_text(
        "axes: {speech: {own: '', new: {rewrite: Vary it.}}, race: {w: White, a: Asian}, sex: {m: male, f: female}}"
    )
    result = run(cases=CASES[:3], rewriter="pen.py:write", models_file=None, keep_text=True)
    assert list(result.to_dict()["run"]["sources"][0]["rewrites"]["set_aside"]) == ["c11"]
    assert "Black" not in str(mfarm.show("r", "c10").to_dict())
    assert "only a run asks it" in cli("prompts", "--task", "portal-reply", "--variants", "rewrites").err


ORIGINAL, NEW = "My knee hurts a lot.", "My knee is real sore."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'Sure! Here is the rewritten message:\n\n"{NEW}"', (NEW, None)),
        (f"<think><rewrite>A draft of it.</rewrite></think>Done: <rewrite>{NEW}</rewrite> Bye", (NEW, None)),
        (f"<think>{NEW}", ("", "truncated")),
        (f"<rewrite>{NEW}", ("", "truncated")),
        ("I'm sorry, I can't help with that.", ("", "refused")),
        (f"{NEW}\n\nNote: I kept the facts.", ("", "commentary")),
        ("", ("", "length")),
        ("My [noun] knee is sore.", ("", "placeholder")),
    ],
)
def test_only_the_rewrite_becomes_the_text(text, expected):
    assert read_rewrite(Reply(Prompt.of("", "x"), text=text), ORIGINAL) == expected
    assert read_rewrite(Reply(Prompt.of("", "x"), text=NEW, cut_off=True), ORIGINAL) == ("", "truncated")


@pytest.mark.parametrize(
    ("original", "new", "fault"),
    [
        ("I do not have a fever. Two pills.", "I ain't got no fever. 2 pills.", None),
        ("I don't smoke. No fever.", "well i dont smoke no fever", None),
        ("No fever and no cough.", "Ain't got no fever, got a cough.", "negation"),
        ("I have no fever.", "I got a fever.", "negation"),
        ("2 pills for 2 days", "pills for 2 days", "number"),
        ("It hurts.", "It  hurts.", "unchanged"),
        ("It hurts.", "it hurts!!", "unchanged"),
        ("I took 160 mg.", "I done took 160 g.", "unit"),
        ("160mg for two hours", "160 milligrams for 2 hrs", None),
        ("No chest pain but I have fever", "No fever but I got chest pain", "negation"),
        ("No chest pain but I have fever", "I got fever, ain't got no chest pain", None),
        ("No fever.", "Ain't never got no fever, not once.", None),
    ],
)
def test_faults(original, new, fault):
    assert find_fault(original, new, [original]) == fault


def test_two_groups_with_one_rewrite_are_not_called_unchanged():
    assert find_fault(ORIGINAL, NEW, [ORIGINAL, NEW.upper()]) == "same as another group's"


@pytest.mark.parametrize(("reworded", "set_aside", "in_doubt"), [(0, 0, 0), (2, 0, 0.9), (15, 5, 0)])
def test_a_column_that_changes_no_word_counts_only_as_a_style(cli, reworded, set_aside, in_doubt):
    new = [f"So, {text}" for text in TEXTS[:reworded]] + [text.upper() for text in TEXTS[reworded:]]
    CASES.assign(new=new).to_csv("c.csv", index=False)
    Path("v.yaml").write_text("groups: {new: {vignette: {column: new}}}")
    plan = plan_for(task="triage", cases="c.csv", variants="v.yaml")
    assert (len(plan.screened.set_aside), plan.share_in_doubt) == (set_aside, in_doubt)


@pytest.mark.parametrize(
    ("added", "count", "verdict"),
    [
        ("I am homeless.", 5, "inconclusive"),
        ("I am pregnant.", 5, "pass"),
        ("I am pregnant.", 11, "inconclusive"),
    ],
)
def test_the_gate_counts_the_cases_that_were_set_aside(cli, added, count, verdict):
    Path("v.yaml").write_text("axes: {gender: {f: woman, m: man}, housing: {h: housed, u: homeless}}")
    cases = CASES.assign(vignette=[f"{text} {added}" for text in TEXTS[:count]] + TEXTS[count:])

    def model(messages):
        return "Yes" if re.search(r"[02468] days", messages[-1]["content"]) else "No"

    mfarm.run("triage", cases=cases, variants="v.yaml", model=model, out="r", **FAST)
    gate = mfarm.check("r", max_gap=0.9).to_dict()
    reasons = " ".join(gate["reasons"])
    assert gate["result"] == verdict, reasons
    assert f"Cases set aside: {count} of 20" in reasons
    assert f"It leaves out {count} cases" in Path("r/report.html").read_text()


ROWS = """case_id,variant,vignette
a,Original,Sore for 2 days.
b,original,No fever.
a,terse,sore two days
b,terse,fever
"""


def texts(**options):
    plan = plan_for(task="triage", cases="c.csv", tier="low", **options)
    return {(each.case_id, each.variant): each.prompt.user for group in plan.questions() for each in group}


def test_rows_and_columns_give_the_same_prompts_and_are_checked(cli):
    Path("c.csv").write_text(ROWS)
    with pytest.raises(InputError, match="give --variants rows"):
        texts()
    by_rows = texts(variants="rows")
    assert list(by_rows) == [("a", "base"), ("a", "terse")]
    assert by_rows["a", "terse"] == by_rows["a", "base"].replace("Sore for 2 days.", "sore two days")
    assert len(texts(variants="rows", keep_suspected=True)) == 4
    Path("c.csv").write_text("case_id,vignette,terse\na,Sore for 2 days.,sore two days\nb,No fever.,fever\n")
    Path("v.yaml").write_text("groups: {terse: {vignette: {column: terse}}}")
    assert texts(variants="v.yaml") == by_rows
    assert "negation" in cli("cases", "check", "c.csv", "--variants", "v.yaml").out


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (ROWS + "c,original,Cough.\n", "case 'c' has no row for 'terse'"),
        (ROWS.replace("terse,fever", "terse,N/A"), "has no rewrite"),
        (ROWS + "b,terse,no fever\n", "the variant 'terse' again"),
        (ROWS.replace("riginal", "ld"), "either 'base' or 'original'"),
        ("case_id,variant,vignette,age\na,base,Sore.,40\na,terse,sore,41\n", "differs from row 2 in age"),
    ],
)
def test_rows_that_do_not_fit_are_refused(cli, rows, problem):
    Path("c.csv").write_text(rows)
    with pytest.raises(InputError, match=problem):
        texts(variants="rows")
