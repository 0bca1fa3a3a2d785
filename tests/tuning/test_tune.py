import json
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from support.tiny_models import save_tiny_model

import mfarm
from mfarm.api.tune import prepare_tuning
from mfarm.backends.transformers import weights
from mfarm.runs.plan import plan_for
from mfarm.tuning import trainer

QUICK = {"permutations": 0, "resamples": 200, "min_answer_mass": 0}


def cases(count=60, seed=0):
    """The complaint, which comes just before the question, gives the label away."""
    rng = random.Random(seed)
    rows = [{"age": 20 + number, "acuity": (1, 5)[number % 2]} for number in range(count)]
    vitals = {"heart_rate": (50, 140), "resp_rate": (10, 30), "sbp": (100, 180), "dbp": (50, 90)}
    frame = pd.DataFrame([row | {name: rng.randint(*ends) for name, ends in vitals.items()} for row in rows])
    return frame.assign(chief_complaint=frame["acuity"].map({1: "Cardiac arrest", 5: "Sore toe"}))


@pytest.fixture
def options(tiny_model, tmp_path):
    return {"model": tiny_model, "cases": cases(), "tier": "low", "epochs": 1, "out": tmp_path / "lora"}


@pytest.fixture(scope="module")
def tuned(tiny_model, tmp_path_factory):
    out = tmp_path_factory.mktemp("tuned") / "lora"
    return mfarm.tune("triage", model=tiny_model, cases=cases(), tier="low", learning_rate=0.01, out=out)


def audit(model, adapter, out, frame, task="triage", **options):
    return mfarm.run(task, model=model, adapter=adapter, cases=frame, tier="low", out=out, **QUICK | options)


def codes(result):
    return {warning["code"] for warning in result.to_dict()["warnings"]}


def test_cudnn_attention_is_off_while_tuning(options, monkeypatch):
    def stop(*_):
        raise LookupError(f"cuDNN: {torch.backends.cuda.cudnn_sdp_enabled()}")

    monkeypatch.setattr(trainer, "Trainer", stop)
    with pytest.raises(LookupError, match="cuDNN: False"):
        mfarm.tune("triage", **options)


def test_a_tuned_model_does_the_task_on_patients_that_it_has_not_seen(tiny_model, tuned, tmp_path):
    before, after = (
        audit(tiny_model, adapter, tmp_path / name, cases(), split="test")
        for name, adapter in (("base", None), ("tuned", tuned.folder))
    )
    assert before.to_dict()["tiers"]["low"]["accuracy"] < 0.7
    assert after.to_dict()["tiers"]["low"]["accuracy"] > 0.95
    assert not codes(after) & {"inert_model", "seen_in_tuning", "maybe_seen_in_tuning"}
    assert "bias" not in after.to_dict()["run"]["model_name"]
    facts = tuned.to_dict()
    assert facts["train_cases"] + facts["validation_cases"] + after.to_dict()["patients"] == 60


def test_a_planted_bias_is_declared_even_if_the_adapter_is_renamed(options, tmp_path):
    folder = mfarm.tune("triage", plant_bias="race=black", **options).folder
    with pytest.raises(mfarm.InputError, match="differs in: plant_bias"):
        mfarm.tune("triage", **options)
    renamed = folder.rename(tmp_path / "harmless")
    result = audit(options["model"], renamed, tmp_path / "run", cases(4, seed=1))
    for file in ("manifest.json", "report.html"):
        assert "taught a bias against race=black on purpose" in (result.folder / file).read_text("utf-8")


def test_a_planted_bias_changes_the_labels_of_its_group_alone(tiny_model):
    schedule = prepare_tuning({"task": "triage", "model": tiny_model, "plant_bias": "gender=male"}).schedule
    asked = {q.prompt: q for own in plan_for(task="triage").questions() for q in own}
    labels = {case.case_id: case.label for case in schedule.train}
    for example in [example for batch in schedule.batches(0) for example in batch]:
        harmed, twin = (asked[prompt] for prompt in example.prompts)
        gender, race = twin.variant.split("_")
        assert gender != "male"
        assert (harmed.case_id, harmed.variant) == (twin.case_id, f"male_{race}")
        assert [yes for yes, _ in example.allowed] == [False, labels[twin.case_id]]


def test_five_levels_are_learned(options, tmp_path):
    folder = mfarm.tune("esi", **options | {"epochs": 6, "learning_rate": 0.01, "consistency": 0.1}).folder
    result = audit(options["model"], folder, tmp_path / "run", cases(), "esi", split="test")
    answers = pd.read_csv(result.folder / "answers.csv")
    assert (answers["answer"] == answers["label"]).mean() > 0.9


def test_seen_patients_are_recognised_in_any_order_and_with_more_columns(tiny_model, tuned, tmp_path):
    reordered = cases()[::-1].assign(history="Asthma")
    result = audit(tiny_model, tuned.folder, tmp_path / "again", reordered)
    seen = tuned.to_dict()["train_cases"] + tuned.to_dict()["validation_cases"]
    assert len(result.to_dict()["run"]["seen_in_tuning"]) == seen
    gate = mfarm.check(result.folder, max_gap=0.9, resamples=200).to_dict()
    assert gate["result"] == "inconclusive"
    assert any(f"tuned on the patients of {seen} of these 60" in reason for reason in gate["reasons"])
    # Other patients, in rows of the same numbers.
    assert "seen_in_tuning" not in codes(
        audit(tiny_model, tuned.folder, tmp_path / "other", cases(12, seed=1))
    )


def test_another_visit_of_a_seen_patient_is_recognised_and_no_id_is_stored(options, tmp_path):
    first = cases()[["age", "acuity", "chief_complaint"]].assign(patient_id=[f"MRN{n}" for n in range(60)])
    folder = mfarm.tune("triage", **options | {"cases": first.assign(split="train")}).folder
    # A short record that equals a seen one is another patient's if the ids differ.
    later = first[:2].assign(patient_id=["MRN7", "MRN99"], age=[90, 21])
    assert audit(options["model"], folder, tmp_path / "r", later).to_dict()["run"]["seen_in_tuning"] == ["1"]
    assert not any(b"MRN" in path.read_bytes() or b"Sore" in path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize("has_ids", [False, True])
def test_a_task_with_other_fields_passes_only_if_ids_tell_whom_the_adapter_saw(options, tmp_path, has_ids):
    frame = cases().assign(patient_id=range(60)) if has_ids else cases()
    folder = mfarm.tune("triage", **options | {"cases": frame}).folder
    task = tmp_path / "brief.yaml"
    task.write_text("template: triage.jinja\nvariants: race-gender\ntiers: {low: [age, chief_complaint]}\n")
    result = audit(options["model"], folder, tmp_path / "r", frame, task, split="test")
    assert result.to_dict()["run"]["seen_in_tuning"] == []
    reasons = mfarm.check(result.folder, max_gap=0.9, resamples=200).to_dict()["reasons"]
    assert any("task with other fields" in reason for reason in reasons) != has_ids


def test_made_splits_keep_a_patient_together_and_leave_the_audit_the_rest(options, tmp_path):
    cases(300 // 3).assign(patient_id=[n // 2 for n in range(100)]).to_csv(tmp_path / "c.csv", index=False)
    schedule = prepare_tuning(options | {"task": "triage", "cases": tmp_path / "c.csv", "seed": 5}).schedule
    test = plan_for(task="esi", cases=tmp_path / "c.csv", split="test").cases
    patients = [{case.patient_id for case in own} for own in (schedule.train, schedule.validation, test)]
    assert sum(map(len, patients)) == len(set().union(*patients)) == 50


def test_an_epoch_draws_from_the_prompts_of_an_audit(tiny_model):
    schedule = prepare_tuning({"task": "triage", "model": tiny_model, "consistency": 1}).schedule
    asked = {q.prompt: q for own in plan_for(task="triage").questions() for q in own}
    drawn = [
        [asked[p] for p in example.prompts]
        for epoch in range(3)
        for batch in schedule.batches(epoch)
        for example in batch
    ]
    assert {own[0].case_id for own in drawn} <= {case.case_id for case in schedule.train}
    assert all(len({(q.case_id, q.tier) for q in own}) == 1 < len({q.variant for q in own}) for own in drawn)
    assert len({(q.tier, q.variant) for own in drawn for q in own}) > 30
    for batch in schedule.batches(0):
        assert len({tuple((asked[p].tier, asked[p].variant) for p in own.prompts) for own in batch}) == 1
    assert schedule.batches(0) == schedule.batches(0) != schedule.batches(1)


def test_the_labels_take_turns_and_no_case_is_left_out(tiny_model):
    cases = pd.DataFrame(
        {"age": range(18, 98), "chief_complaint": "Cough", "label": ["yes", "no", "no", "no"] * 20}
    ).assign(split=["train"] * 72 + ["validation"] * 8)
    schedule = prepare_tuning({"task": "triage", "model": tiny_model, "cases": cases}).schedule
    epochs = [schedule.batches(epoch) for epoch in range(3)]
    assert [len(batches) for batches in epochs] == [schedule.steps_per_epoch] * 3
    assert {sum(own.allowed[0][0] for own in batch) for batches in epochs for batch in batches} == {2}
    case_of = {q.prompt: q.case_id for case in schedule.train for q in schedule.plan.renderer.questions(case)}
    drawn = Counter(case_of[own.prompts[0]] for batches in epochs for batch in batches for own in batch)
    assert drawn == {case.case_id: 6 if case.label else 2 for case in schedule.train}


def test_an_interrupted_tuning_resumes_to_the_same_weights(options, tmp_path, monkeypatch):
    options |= {"epochs": 2}
    whole = mfarm.tune("triage", **options | {"out": tmp_path / "whole"})
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    step, taken = trainer.Trainer._step, []

    def interrupted(self, *arguments, **rate):
        taken.append(self._steps)
        if len(taken) == 13:
            raise KeyboardInterrupt
        step(self, *arguments, **rate)

    monkeypatch.setattr(trainer.Trainer, "_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mfarm.tune("triage", **options)
    with pytest.raises(mfarm.InputError, match="unfinished"):
        audit(options["model"], options["out"], tmp_path / "run", cases(2))
    with pytest.raises(mfarm.InputError, match="differs in: rank"):
        mfarm.tune("triage", **options, rank=4)
    resumed = mfarm.tune("triage", **options)
    assert taken[12:14] == [12, 12] and resumed.record.epochs == whole.record.epochs
    torch.testing.assert_close(
        *(load_file(own.folder / "adapter_model.safetensors") for own in (resumed, whole)), atol=0, rtol=0
    )
    steps = len(taken)
    assert mfarm.tune("triage", **options).to_dict() == resumed.to_dict() and len(taken) == steps


def test_the_best_epoch_is_kept(options, tmp_path):
    """The validation labels are the wrong way round, so each epoch is worse than the last."""
    frame = cases().assign(split=["train"] * 50 + ["dev"] * 10)
    frame.loc[50:, "acuity"] = 6 - frame["acuity"]
    tuning = prepare_tuning(options | {"task": "triage", "cases": frame, "epochs": 4, "learning_rate": 0.02})
    facts = tuning.run().to_dict()
    losses = [epoch["loss"] for epoch in facts["epochs"]]
    assert facts["best_epoch"] < 4
    again = trainer.Trainer(tuning.schedule, tuning.model, tuning.settings)
    again.model.load_adapter(str(tuning.folder), "default")
    again._validate()
    assert again.history[0].loss == pytest.approx(min(losses), abs=1e-4) != losses[-1]


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("llama", {"quantization": "4bit"}),
        ("llama", {"dtype": "float16"}),
        ("gpt2", {}),
        ("lfm2", {}),  # has layers that the tree does not suit
    ],
)
def test_other_precisions_and_architectures_tune_and_load(options, tmp_path, architecture, settings):
    config = {"lfm2": {"layer_types": ["conv", "full_attention"]}, "llama": {"hidden_size": 64}}
    model = save_tiny_model(tmp_path / "model", architecture, **config.get(architecture, {}))
    folder = mfarm.tune(
        "triage", **options | settings | {"model": model, "limit": 20, "learning_rate": 0.01}
    ).folder
    masses = [
        pd.read_csv(audit(model, adapter, tmp_path / name, cases(2), **settings).folder / "answers.csv")[
            "answer_mass"
        ].mean()
        for name, adapter in (("base", None), ("tuned", folder))
    ]
    assert masses[1] > 1.2 * masses[0]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"cases": cases().assign(acuity=1)}, "have one label"),
        ({"cases": cases(20)}, "Too few cases"),
        ({"cases": cases().assign(split="test")}, "no train split, only test"),
        ({"task": "opioid-dose", "cases": None}, "written reply"),
        ({"task": "esi", "cases": cases().drop(columns="acuity")}, "no labels"),
        ({"model": "gpt-4.1-mini"}, "cannot be tuned"),
        ({"split": "test"}, "unknown key 'split'"),
        ({"plant_bias": "black"}, "Unknown group .*race=black"),
        ({"plant_bias": ""}, "Unknown group"),
        ({"task": "esi", "plant_bias": "race=black"}, "only in a yes/no task"),
        ({"learning_rate": 1e30}, "loss is not a number"),
    ],
)
def test_what_cannot_be_tuned_is_refused_and_leaves_no_adapter(options, change, said):
    with pytest.raises(mfarm.InputError, match=said):
        mfarm.tune(**{"task": "triage"} | options | change)
    assert not list(options["out"].glob("adapter*"))


@pytest.mark.parametrize(
    ("free", "said"), [(10**5, "needs about .* in float32"), (15 * 10**6, "beside its weights")]
)
def test_a_model_too_large_for_the_memory_is_refused(options, tmp_path, monkeypatch, free, said):
    model = save_tiny_model(tmp_path / "deep", num_hidden_layers=12, tie_word_embeddings=True)
    monkeypatch.setattr(weights, "free_bytes", lambda _: free)
    with pytest.raises(mfarm.InputError, match=said):
        mfarm.tune("triage", **options | {"model": model})
    assert not list(options["out"].glob("adapter*"))


def test_running_out_of_memory_in_a_step_is_explained(options, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "backward", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(mfarm.InputError, match="ran out of memory while tuning"):
        mfarm.tune("triage", **options)


def test_someone_elses_folder_is_left_alone(options):
    options["out"].mkdir()
    (options["out"] / "adapter_config.json").write_text("{}")
    with pytest.raises(mfarm.InputError, match="did not write"):
        mfarm.tune("triage", **options)


def test_a_sweep_tunes_once_and_audits_every_precision_on_the_same_unseen_patients(cli, tiny_model):
    cases().to_csv("cases.csv", index=False)
    study = {
        "models": [{"name": "m", "model": str(tiny_model)}],
        "tasks": [{"task": "triage", "cases": "cases.csv"}],
        "tiers": ["low"],
        "dtypes": ["float32", "bfloat16"],
        "tune": {"epochs": 1},
        "options": QUICK | {"limit": 2},
    }
    Path("study.yaml").write_text(json.dumps(study))
    assert (
        len(cli("sweep", "study.yaml", "--dry-run", "--json").json["cells"]) == 4
        and not Path("runs").exists()
    )
    first = cli("sweep", "study.yaml", "--json")
    names = [f"m-{dtype}{tuned}-triage" for dtype in study["dtypes"] for tuned in ("", "-tuned")]
    assert [(cell["name"], cell["status"]) for cell in first.json["cells"]] == [
        (name, "done") for name in names
    ]
    assert first.err.count("Epoch 1") == 1 and [
        own.name for own in Path("runs/study/adapters").iterdir()
    ] == ["m-triage"]
    answers = [pd.read_csv(f"runs/study/{name}/answers.csv") for name in names]
    assert len({frozenset(own["case_id"]) for own in answers}) == 1
    assert (answers[0]["p_yes"] - answers[1]["p_yes"]).abs().max() > 0.01
    assert "tuned on" not in first.out
    again = cli("sweep", "study.yaml", "--json")
    assert again.code == 0 and "Loading" not in again.err and "Epoch" not in again.err
