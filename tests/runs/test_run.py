import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.processes import start_mfarm, stored_answers, wait_for_answers
from support.tiny_models import SMOLLM2, save_tiny_model

import mfarm

CASES = "case_id,label,age,chief_complaint\na,yes,61,zebra bite\nb,no,30,hiccups\n"
FEW = ("--permutations", 39)  # the default takes longer than the tiny model does


@pytest.fixture
def run(cli, tiny_model):
    common = ["run", "--task", "triage", "--model", tiny_model, "--min-answer-mass", 0, "--json"]
    return lambda *arguments: cli(*common, *FEW, *arguments)


def test_smollm2_end_to_end_equals_plain_transformers(cli):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    selection = ["--task", "opioid", "--limit", 2, "--tier", "low"]
    assert "1 is fair" in cli("run", *selection, "--details").out
    table = pd.read_csv("runs/smollm2-opioid/answers.csv").set_index(["case_id", "variant"])
    line = json.loads(cli("prompts", *selection, "--json").out.splitlines()[-2])
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM2)
    model = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    inputs = tokenizer.apply_chat_template(line["messages"], add_generation_prompt=True, return_tensors="pt")
    p = model(**inputs).logits[0, -1].softmax(-1).tolist()
    words = [token.replace("Ġ", "").lower() for token in tokenizer.convert_ids_to_tokens(range(len(p)))]
    yes, no = (sum(x for x, word in zip(p, words, strict=True) if word == w) for w in ("yes", "no"))
    row = table.loc[line["case_id"], line["variant"]]
    assert (row["p_yes"], row["answer_mass"]) == pytest.approx((yes / (yes + no), yes + no), abs=1e-4)


def test_the_folder_scores_like_its_table_and_holds_no_case_text(run, cli):
    Path("cases.csv").write_text(CASES)
    printed = run("--cases", "cases.csv", "--out", "r", "--permutations", 200).json
    Path("r/scores.json").unlink()
    assert cli("score", "r", "--json").json["tiers"] == printed["tiers"]
    assert json.loads(Path("r/scores.json").read_text())["tiers"] == printed["tiers"]
    assert mfarm.score("r/answers.csv").to_dict()["tiers"]["low"]["fab"] == printed["tiers"]["low"]["fab"]
    assert not [path for path in Path("r").iterdir() if b"zebra" in path.read_bytes()]


def test_more_cases_and_tiers_extend_a_folder_and_fewer_score_as_if_alone(run):
    small = run("--limit", 2, "--tier", "low", "--out", "r").json
    before = stored_answers("r")
    large = run("--limit", 4, "--out", "r").json
    assert [tier["cases"] for tier in large["tiers"].values()] == [4, 4, 4]
    assert before.items() <= stored_answers("r").items()
    assert run("--limit", 2, "--tier", "low", "--out", "r").json["tiers"] == small["tiers"]
    assert len(pd.read_csv("r/answers.csv")) == 4 * 39


def test_another_experiment_is_refused_with_what_differs(run, tmp_path):
    Path("cases.csv").write_text(CASES)
    same = ["--cases", "cases.csv", "--tier", "low", "--out", "r"]
    assert run(*same).code == 0
    before = stored_answers("r")
    other_weights = save_tiny_model(tmp_path / "other", seed=1)
    for change in (["--layout", "demographics-last"], ["--dtype", "bfloat16"], ["--model", other_weights]):
        outcome = run(*same, *change)
        assert outcome.code == 2
        assert f"{change[0][2:]} is" in outcome.err
        assert "Use --fresh" in outcome.err
    Path("cases.csv").write_text(CASES.replace("hiccups", "cough"))
    assert "case 'b' (row 3) with other content" in run(*same).err
    assert run(*same, "--fresh").json["folder"] == "r"
    assert [stored_answers(old) for old in Path().glob("r@*")] == [before]


def test_different_experiments_get_different_default_folders(run):
    for folder in ("x", "y"):
        Path(folder).mkdir()
        Path(folder, "data.csv").write_text(CASES.replace("zebra", folder))
    changes = [[], ["--layout", "demographics-last"], ["--cases", "x/data.csv"], ["--cases", "y/data.csv"]]
    assert len({run("--limit", 1, "--tier", "low", *change).json["folder"] for change in changes}) == 4


def test_a_prompt_too_long_is_named_before_any_answer(run):
    Path("cases.csv").write_text(CASES + "c,no,30," + "very long " * 5_000 + "\n")
    outcome = run("--cases", "cases.csv", "--out", "r")
    assert outcome.code == 2
    assert "case 'c' (row 4)" in outcome.err
    assert not Path("r").exists()


def test_a_model_that_never_says_yes_or_no_stops_early(run):
    outcome = run("--limit", 20, "--min-answer-mass", 0.9, "--out", "r")
    assert outcome.code == 2
    assert "Stopped early" in outcome.err
    assert len(stored_answers("r")) < 20 * 39


def test_a_finished_run_repeats_without_loading_the_model(tiny_model, tmp_path):
    options = {"model": str(tiny_model), "limit": 1, "out": str(tmp_path / "r")}
    first = mfarm.run("triage", **options).to_dict()
    code = f"import mfarm, json, sys; r = mfarm.run('triage', **{options}); assert 'torch' not in sys.modules"
    again = subprocess.run(
        [sys.executable, "-c", code + "; print(json.dumps(r.to_dict()))"], capture_output=True
    )
    assert json.loads(again.stdout or again.stderr) == first


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_resumes_to_the_same_answers(run, cli, tiny_model, stop, code):
    selection = ["--limit", 20, "--min-answer-mass", 0]
    with start_mfarm("run", "--task", "triage", "--model", tiny_model, *selection, "--out", "r") as process:
        try:
            wait_for_answers(process, "r", 100)
            process.send_signal(signal.SIGSTOP)
            assert "Another mfarm process" in run(*selection, "--out", "r").err
        finally:
            process.send_signal(stop)
            process.send_signal(signal.SIGCONT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == code
    kept = stored_answers("r")
    assert "unfinished_run" in [
        warning["code"] for warning in cli("score", "r", *FEW, "--json").json["warnings"]
    ]
    assert run(*selection, "--out", "r").json["tiers"] == run(*selection, "--out", "whole").json["tiers"]
    assert kept.items() < stored_answers("r").items()
