import pytest
import torch
from support.local_oracle import CHOICE, PROMPTS, expected_choices, prompt_ids, save_choosing_model
from support.tiny_adapters import save_adapter
from support.tiny_models import save_tiny_model, smollm2_tokenizer
from transformers import AutoModelForCausalLM

from mfarm.backends.local.labels import LabelTree
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.transformers import products
from mfarm.backends.transformers.scorers import PackedScorer, PlainScorer
from mfarm.outcomes.yes_no import YesNo
from mfarm.runs.plan import plan_for
from mfarm.tuning.objective import Objective
from mfarm.tuning.schedule import Example


def objective(model, folder, outcome, *, plain=False, consistency=0, pass_tokens=768):
    encoder = LocalSettings(model=str(folder)).open().encoder
    tree = LabelTree(encoder, outcome)
    scorer = (
        PlainScorer(model, tree.tokens, pass_tokens=pass_tokens)
        if plain
        else PackedScorer(model, tree.tokens, prefix=[], pass_tokens=pass_tokens)
    )
    return Objective(scorer, encoder, tree, outcome.labels, consistency=consistency)


def examples():
    """Two cases, each under four variants in every tier."""
    plan = plan_for(task="triage", limit=2)
    variants = plan.task.variant_set.variants[::4]
    return [
        Example(
            plan.renderer.prompts(case, tier, variants), [[case.label, not case.label]] * 4, 1 + case.label
        )
        for case in plan.cases
        for tier in plan.tiers
    ]


def separate_loss(model, example, consistency):
    """From one plain forward pass for each prompt."""
    spellings = (["yes", "Yes", "Ġyes", "ĠYes"], ["no", "No", "NO", "Ġno", "ĠNo", "ĠNO"])
    logits = [
        model(torch.tensor([prompt_ids(own)]), logits_to_keep=1).logits[0, 0] for own in example.prompts
    ]
    logprobs = torch.stack(logits).log_softmax(-1)
    yes, no = (logprobs[:, smollm2_tokenizer().convert_tokens_to_ids(own)].logsumexp(1) for own in spellings)
    right = yes if example.allowed[0][0] else no
    return example.weight * (-right.mean() + consistency * (yes - no).var(correction=0))


@pytest.mark.parametrize(
    ("architecture", "config", "plain"),
    [("llama", {}, False), ("mistral", {"sliding_window": 20}, False), ("llama", {}, True)],
)
def test_the_trees_gradients_equal_those_of_separate_passes(tmp_path, architecture, config, plain):
    from peft import PeftModel

    folder = save_tiny_model(tmp_path / "model", architecture, **config)
    base = AutoModelForCausalLM.from_pretrained(folder)
    PeftModel.from_pretrained(base, save_adapter(tmp_path / "lora", folder), is_trainable=True).eval()
    trained = [own for own in base.parameters() if own.requires_grad]
    packed = objective(base, folder, YesNo(), plain=plain, consistency=3).losses(examples())[0]
    separate = torch.stack([separate_loss(base, example, 3) for example in examples()])
    torch.testing.assert_close(packed, separate, atol=1e-3, rtol=0)
    ours, theirs = (torch.autograd.grad(loss.sum(), trained) for loss in (packed, separate))
    assert min(own.abs().max() for own in theirs) > 0.1
    torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=1e-3)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_the_faster_frozen_products_keep_the_gradients(monkeypatch):
    monkeypatch.setattr(products, "onednn_is_faster", lambda rows: True)
    torch.manual_seed(0)
    layers = torch.nn.Sequential(
        torch.nn.Linear(8, 576), torch.nn.Linear(576, 640), torch.nn.Linear(640, 576)
    )
    layers[1].requires_grad_(False)
    trained, inputs = [own for own in layers.parameters() if own.requires_grad], torch.randn(2, 7, 8)
    expected = torch.autograd.grad(layers(inputs).square().sum(), trained)
    products.speed_up_frozen_products(layers)
    assert "Frozen" in layers[:2](inputs).grad_fn.name()
    found = torch.autograd.grad(layers(inputs).square().sum(), trained)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_options_of_several_tokens_are_taught_as_an_audit_reads_them(tmp_path):
    expected = expected_choices(save_choosing_model(tmp_path))
    own = objective(AutoModelForCausalLM.from_pretrained(tmp_path), tmp_path, CHOICE)
    found = own.logprobs([Example(PROMPTS, [], 1)]).exp().tolist()
    assert found == [pytest.approx(expected[prompt][0], rel=1e-3) for prompt in PROMPTS]


def test_a_pass_holds_whole_examples_within_its_bound(tiny_model):
    own = objective(AutoModelForCausalLM.from_pretrained(tiny_model), tiny_model, YesNo(), pass_tokens=700)
    passes = list(own.passes(examples()))
    assert [example for each in passes for example in each] == examples()
    assert 1 < len(passes) < len(examples())
    assert all(own.tokens(each) <= 700 for each in passes if len(each) > 1)
