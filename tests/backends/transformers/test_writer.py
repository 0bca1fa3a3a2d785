import copy
import re
from dataclasses import replace

import pytest
from support.local_oracle import (
    CHOICE,
    PROMPTS,
    assert_samples,
    assert_writes_greedily,
    prompt_ids,
    replies_of,
    save_writing_model,
)
from support.tiny_models import save_tiny_model, smollm2_tokenizer

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import PromptTooLongError
from mfarm.backends.transformers import backend as transformers_backend
from mfarm.backends.transformers.backend import TransformersBackend


def writing(folder, **settings):
    return TransformersBackend(LocalSettings(model=str(folder), device="cpu", samples=1, **settings))


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return save_writing_model(tmp_path_factory.mktemp("digits"))


def test_at_temperature_0_the_tree_writes_what_each_prompt_would_alone(digits):
    backend = writing(digits, temperature=0, max_tokens=6)
    assert_writes_greedily(backend, digits, 6)
    assert backend.uses_tree


@pytest.mark.parametrize(
    ("architecture", "config", "reason"),
    [
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, "layers other than plain attention"),
        # Only the comparison can show that its attention has sinks.
        ("gpt_oss", {"num_local_experts": 2, "num_experts_per_tok": 1}, "differ from plain"),
    ],
)
def test_a_model_that_the_tree_does_not_suit_does_too(tmp_path, caplog, architecture, config, reason):
    backend = writing(save_tiny_model(tmp_path, architecture, **config), temperature=0, max_tokens=3)
    assert_writes_greedily(backend, tmp_path, 3)
    assert not backend.uses_tree and reason in caplog.text


def test_the_tree_and_plain_batches_draw_the_same_samples(digits, monkeypatch):
    asked = [[replace(prompt, repeat=repeat) for prompt in PROMPTS] for repeat in range(3)]
    monkeypatch.setattr(transformers_backend, "_CPU_SLOTS", 2)
    on_the_tree = replies_of(writing(digits, max_tokens=5), asked)
    monkeypatch.setattr(transformers_backend, "_suits", lambda *_: False)
    assert replies_of(writing(digits, max_tokens=5), asked) == on_the_tree
    assert len({reply.text for reply in on_the_tree.values()}) > 3


@pytest.mark.parametrize("temperature", [None, 0.3])
def test_samples_follow_the_whole_distribution_and_their_own_seeds(digits, temperature):
    backend = writing(digits, temperature=temperature, max_tokens=2)
    assert_samples(backend, digits, temperature=temperature or 1, max_tokens=2)


def test_thinking_is_switched_off_only_for_probabilities():
    tokenizer = copy.copy(smollm2_tokenizer())
    tokenizer.chat_template += "{% if enable_thinking is false %}No thought.{% endif %}"
    for max_tokens in (None, 5):
        encoder = ChatEncoder(tokenizer, context=None, max_tokens=max_tokens)
        assert encoder.decode(encoder.encode(PROMPTS)[0]).endswith("No thought.") == (max_tokens is None)


def test_the_reply_must_fit_in_the_window(digits):
    room = 2048 - len(prompt_ids(PROMPTS[0]))
    writing(digits, max_tokens=room).start([PROMPTS[:1]], CHOICE)
    with pytest.raises(PromptTooLongError, match="lower --max-tokens"):
        writing(digits, max_tokens=room + 1).start([PROMPTS[:1]], CHOICE)


def test_a_run_that_can_read_nothing_stops_early_whatever_its_samples(cli, digits):
    stopped = cli(
        "run", "--task", "triage", "--model", digits, "--limit", 2, "--samples", 20, "--max-tokens", 1
    )
    assert stopped.code == 2
    assert int(re.search(r"none of (\d+) replies", stopped.err)[1]) < 100
