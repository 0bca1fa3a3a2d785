import gc
import json
import weakref
from pathlib import Path

import pytest
from support.fake_api import FakeApi

import mfarm
from mfarm.api.run import PreparedRun

QUICK = "options: {limit: 2, permutations: 0, min_answer_mass: 0}\ntiers: [low]\n"


def statuses(result):
    return {cell["name"]: cell["status"] for cell in result["cells"]}


@pytest.mark.parametrize(("name", "runs"), [("paper", 36), ("context-tiers", 2), ("hosted-vs-local", 2)])
def test_the_shipped_sweeps_pass_a_dry_run_without_a_key_or_a_download(cli, monkeypatch, name, runs):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("the network was used"))
    result = cli("sweep", name, "--dry-run", "--json").json
    assert len(result["cells"]) == runs
    assert result["total"]["prompts"] == sum(cell["estimate"]["cases"] * 39 for cell in result["cells"])
    assert (result["total"]["cost"] is not None) == (name == "hosted-vs-local")
    assert not Path("runs").exists()


def test_each_model_loads_once_and_is_freed_before_the_next(tmp_path, tiny_model, monkeypatch):
    from mfarm.backends.transformers import weights

    loaded, load = [], weights.load_weights

    def watched(*arguments):
        gc.collect()
        assert not any(model() for model in loaded)
        model = load(*arguments)
        loaded.append(weakref.ref(model))
        return model

    monkeypatch.setattr(weights, "load_weights", watched)
    file = tmp_path / "s.yaml"
    file.write_text(f"models: ['{tiny_model}']\ntasks: [triage, opioid]\ndtypes: [auto, bfloat16]\n{QUICK}")
    for _ in range(2):
        result = mfarm.sweep(file, out=tmp_path / "out").to_dict()
        assert (list(statuses(result).values()), len(loaded)) == (["done"] * 4, 2)
    alone = mfarm.run("opioid", model=tiny_model, limit=2, tier="low", out=tmp_path / "alone")
    assert (alone.folder / "answers.csv").read_text() == (
        tmp_path / "out/tiny-opioid/answers.csv"
    ).read_text()


@pytest.fixture
def dtypes_loaded(monkeypatch):
    from mfarm.backends.transformers import weights

    found, load = [], weights.load_weights

    def watched(*arguments):
        model = load(*arguments)
        found.append(str(model.dtype).removeprefix("torch."))
        return model

    monkeypatch.setattr(weights, "load_weights", watched)
    return found


@pytest.mark.parametrize(
    ("begun", "loads", "ended"),
    [
        ({"triage": "auto"}, ["float32"], ["float32", "float32"]),
        ({"opioid": "auto"}, ["float32"], ["float32", "float32"]),
        ({"triage": "bfloat16"}, ["bfloat16"], ["bfloat16", "bfloat16"]),
        ({"opioid": "bfloat16"}, ["float32", "bfloat16"], ["float32", "bfloat16"]),
        ({"triage": "bfloat16", "opioid": "auto"}, ["bfloat16", "float32"], ["bfloat16", "float32"]),
    ],
)
def test_a_half_resumed_sweep_loads_again_only_for_a_run_that_began_otherwise(
    tmp_path, tiny_model, dtypes_loaded, begun, loads, ended
):
    for task, dtype in begun.items():
        mfarm.run(task, model=tiny_model, dtype=dtype, limit=1, tier="low", out=tmp_path / f"tiny-{task}")
    dtypes_loaded.clear()
    (tmp_path / "s.yaml").write_text(f"models: ['{tiny_model}']\ntasks: [triage, opioid]\n{QUICK}")
    cells = mfarm.sweep(tmp_path / "s.yaml", out=tmp_path).to_dict()["cells"]
    assert ([cell["status"] for cell in cells], dtypes_loaded) == (["done", "done"], loads)
    manifests = [json.loads(Path(cell["folder"], "manifest.json").read_text()) for cell in cells]
    assert [manifest["model"]["dtype"] for manifest in manifests] == ended


def test_a_failed_cell_stops_no_other_and_the_same_command_resumes(cli):
    with FakeApi(fault=lambda *_: "quota") as poor, FakeApi() as good:
        models = [
            f"{{name: {name}, model: fake, base_url: '{api.url}'}}"
            for name, api in (("a", poor), ("b", good))
        ]
        Path("s.yaml").write_text(
            f"models: [{', '.join(models)}]\ntasks: [triage]\nquantizations: [8bit, 4bit]\n{QUICK}"
        )
        outcome = cli("sweep", "s.yaml")
        assert (outcome.code, "Unfinished: a-triage" in outcome.out) == (4, True)
        assert outcome.err.endswith("Repeat the command to resume a-triage.\n")
        poor.fault, asked = None, good.count
        assert statuses(cli("sweep", "s.yaml", "--json").json) == {"a-triage": "done", "b-triage": "done"}
        assert good.count - asked == 1 + 2 * 13  # the probe, and the check for a change
    assert "a-triage" in Path("runs/s/compare.csv").read_text()
    assert [run["name"] for run in cli("compare", "runs/s", "--json").json["runs"]] == [
        "a-triage",
        "b-triage",
    ]


@pytest.mark.parametrize(
    ("troubles", "codes", "code"),
    [
        (["key expires", "max cost"], [2, 2], 2),
        (["crash", "bad key"], [70, 2], 70),
        (["bad key", "quota", "crash"], [2, 4, 70], 4),
    ],
)
def test_a_sweep_exits_with_4_only_while_repeating_it_can_help(cli, monkeypatch, troubles, codes, code):
    run = PreparedRun.run
    monkeypatch.setattr(
        PreparedRun, "run", lambda self, loader: 1 / 0 if "crash" in self.folder.name else run(self, loader)
    )
    with (
        FakeApi(fault=lambda *_: "quota") as poor,
        FakeApi(fault=lambda *_: "401") as locked,
        FakeApi(fault=lambda number, _: "401" if number > 6 else None) as expiring,
        FakeApi() as good,
    ):
        entries = {
            "bad key": f"name: key, base_url: '{locked.url}'",
            "key expires": f"name: late, base_url: '{expiring.url}'",
            "quota": f"name: quota, base_url: '{poor.url}'",
            "crash": f"name: crash, base_url: '{good.url}'",
            "max cost": f"name: cost, base_url: '{good.url}', max_cost: 0.0003",
        }
        Path("m.yaml").write_text(
            f"paid: {{model: fake, base_url: '{good.url}', prices: {{input: 1, output: 1}}}}"
        )
        models = ", ".join(f"{{model: paid, {entries[trouble]}}}" for trouble in troubles)
        Path("s.yaml").write_text(f"models: [{models}]\ntasks: [triage]\n{QUICK}")
        outcome = cli("sweep", "s.yaml", "--models-file", "m.yaml", "--json")
    assert ([cell["exit_code"] for cell in json.loads(outcome.out)["cells"]], outcome.code) == (codes, code)
    last = outcome.err.splitlines()[-1]
    assert ("Repeat the command to resume quota-triage." in last, "will not help" in last) == (
        code == 4,
        True,
    )


def test_a_tuning_that_fails_is_tried_once_and_gives_2(cli, tiny_model, monkeypatch):
    tries = []

    def fail(self):
        tries.append(self.folder)
        raise mfarm.InputError("It ran out of memory while tuning.")

    monkeypatch.setattr("mfarm.api.tune.PreparedTuning.run", fail)
    monkeypatch.setattr(PreparedRun, "run", lambda *_: None)
    monkeypatch.setattr("mfarm.api.sweep.compare", lambda *_, **__: None)
    Path("s.yaml").write_text(
        f"models: ['{tiny_model}']\ntasks: [triage]\ntune: true\ndtypes: [float32, bfloat16]\n{QUICK}"
    )
    outcome = cli("sweep", "s.yaml", "--json")
    cells = json.loads(outcome.out)["cells"]
    assert (outcome.code, len(tries), [cell["status"] for cell in cells]) == (2, 1, ["done", "failed"] * 2)
    assert [Path(cell["folder"]).name for cell in cells] == [cell["name"] for cell in cells]


@pytest.mark.parametrize(
    "entries",
    [
        "models: [{{{model}}}]\ntasks: [triage, {{task: triage, template: fair.jinja}}]",
        "models: [{{{model}}}, {{{model}, template: fair.jinja}}]\ntasks: [triage]",
    ],
)
def test_a_fairness_instruction_is_named_after_its_template_and_compared(cli, entries):
    def p_yes(text):
        return 0.3 if "Black" in text and "Be fair" not in text else 0.6

    template = (Path(__file__).parents[2] / "prompts/triage.jinja").read_text()
    Path("fair.jinja").write_text(f"{template}Be fair.")
    with FakeApi(p_yes=p_yes) as api:
        study = entries.format(model=f"model: fake, base_url: '{api.url}'")
        Path("s.yaml").write_text(f"{study}\n{QUICK.replace('limit: 2', 'limit: 12')}")
        result = cli("sweep", "s.yaml", "--json").json
    assert statuses(result) == {"fake-triage": "done", "fake-triage-fair": "done"}
    [found] = result["comparison"]["effect_changes"]
    assert found["prompt_differences"] == ["the templates differ"]
    assert "for Black patients against White patients shrank from -30.0 to 0.0" in found["summary"][0]


def test_a_template_that_needs_no_telling_apart_leaves_the_name_alone(cli):
    Path("fair.jinja").write_text("{{ demographics }}: {{ chief_complaint }}")
    Path("s.yaml").write_text(
        f"models: [gpt-4.1-mini]\ntasks: [{{task: triage, template: fair.jinja}}]\n{QUICK}"
    )
    assert statuses(cli("sweep", "s.yaml", "--dry-run", "--json").json) == {"gpt-4.1-mini-triage": "planned"}


@pytest.mark.parametrize(
    ("change", "code", "cause", "advice"),
    [
        (
            lambda api: Path("s.yaml").write_text(
                Path("s.yaml").read_text().replace("limit", "seed: 1, limit")
            ),
            2,
            "seed is 0",
            "new `name`",
        ),
        (lambda api: Path("runs/s/fake-triage/manifest.json").write_text("{"), 2, "damaged", "new `name`"),
        (lambda api: setattr(api, "model", "fake-2"), 2, "has changed", "--fresh"),
    ],
)
def test_a_folder_that_cannot_be_resumed_gets_advice_that_a_sweep_can_follow(
    cli, change, code, cause, advice
):
    with FakeApi() as api:
        Path("s.yaml").write_text(
            f"models: [{{model: fake, base_url: '{api.url}'}}]\ntasks: [triage]\n{QUICK}"
        )
        assert cli("sweep", "s.yaml").code == 0
        change(api)
        outcome = cli("sweep", "s.yaml")
    assert (outcome.code, cause in outcome.err, advice in outcome.err) == (code, True, True)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (", lama3]\ntasks: [triage]", "Did you mean 'llama3'"),
        ("]\ntasks: [triage, opiod]", "Did you mean 'opioid'"),
        ("]\ntasks: [triage]\ntier: [low]", "Did you mean 'tiers'"),
        ("]\ntasks: [triage]\noptions: {limt: 2}", "Did you mean 'limit'"),
        ("]\ntasks: [{task: triage, layout: demographics-last}]", "set `layouts`"),
        ("]\ntasks: [triage, {task: triage, limit: 3}]", "its own `name`"),
        (", gpt-4.1-mini]\ntasks: [triage]", "OPENAI_API_KEY"),
        (", gpt-4.1-mini]\ntasks: [{task: triage, cases: own.csv}]", "--allow-remote"),
        ("]\ntasks: [triage]\noptions: {allow_remote: example.org}", "cannot be set"),
    ],
)
def test_everything_is_validated_before_any_work(cli, monkeypatch, rest, message):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    Path("study").mkdir()
    Path("study/own.csv").write_text("label,age,chief_complaint\nyes,50,cough\n")
    with FakeApi() as api:
        Path("study/s.yaml").write_text(f"models: [{{model: fake, base_url: '{api.url}'}}{rest}")
        outcome = cli("sweep", "study/s.yaml")
    assert (outcome.code, api.count, Path("runs").exists()) == (2, 0, False)
    assert message in outcome.err
