"""Exact probabilities of options that take several tokens."""

from dataclasses import replace

import pytest
from support.local_oracle import (
    CHOICE,
    MARKER,
    PROMPTS,
    assert_chooses,
    expected_choices,
    prompt_ids,
    save_choosing_model,
)
from support.tiny_models import save_leaning_model, save_tiny_model
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.labels import LabelTree
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import PromptTooLongError
from mfarm.backends.transformers import scorers
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt
from mfarm.outcomes.chosen import Labels
from mfarm.outcomes.levels import Choice
from mfarm.outcomes.yes_no import YesNo


def test_options_have_their_probabilities_on_the_tree_and_in_plain_batches(tmp_path, monkeypatch):
    expected = expected_choices(save_choosing_model(tmp_path))
    backend = TransformersBackend(LocalSettings(model=str(tmp_path), device="cpu"))
    assert_chooses(backend, expected)
    assert backend.uses_tree
    monkeypatch.setattr(scorers, "has_only_attention", lambda model: False)
    assert_chooses(backend, expected)
    assert not backend.uses_tree


def test_a_panels_questions_keep_their_own_probabilities_and_share_their_case(tmp_path):
    # Beside these other labels, 1 would lose what goes on to be 10, and no what goes on to be "no scan".
    panel = [
        YesNo(ask="Admit?"),
        Choice(levels=list("12345"), ask="Level?"),
        Choice(levels=["10", "no scan"], ask="Scan?"),
    ]
    case = "A woman with chest pain. " * 20
    prompts = [replace(Prompt.of("", case + each.ask), question=each.question) for each in panel]
    backend = TransformersBackend(LocalSettings(model=str(save_choosing_model(tmp_path)), device="cpu"))
    # With another case, so that the prefix which all prompts share holds none of this one.
    other = [replace(prompts[0], messages=PROMPTS[0].messages)]
    backend.start([prompts, other], Labels.of(panel))
    computed = []
    embeddings = backend._model.get_input_embeddings()
    with embeddings.register_forward_hook(lambda _, inputs, __: computed.append(inputs[0].numel())):
        [replies] = backend.ask([prompts])
    assert 120 < sum(computed) < len(prompt_ids(prompts[0])) + 60
    for outcome, reply in zip(panel, replies, strict=True):
        backend.start([[reply.prompt]], outcome)
        [[alone]] = backend.ask([[reply.prompt]])
        assert reply.logprobs == [(label, pytest.approx(value, abs=1e-4)) for label, value in alone.logprobs]


def test_a_tokenizer_that_opens_every_text_with_a_space_gives_both_spellings():
    vocabulary = {token: index for index, token in enumerate(["<unk>", "▁", "\n", "1", "0"])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    encoder = ChatEncoder(PreTrainedTokenizerFast(tokenizer_object=tokenizer), context=None)
    spellings = LabelTree(encoder, Choice(levels=["1", "10"])).labels
    assert spellings == {(3,): "1", (1, 3): "1", (3, 4): "10", (1, 3, 4): "10"}
    with pytest.raises(InputError, match=r"no tokens for '12'.*--samples"):
        LabelTree(encoder, Choice(levels=["1", "12"]))


def test_the_longest_option_must_fit_in_the_window(tmp_path):
    save_tiny_model(tmp_path, max_position_embeddings=len(prompt_ids(PROMPTS[0])) + 1)
    with pytest.raises(PromptTooLongError):
        TransformersBackend(LocalSettings(model=str(tmp_path))).start([PROMPTS[:1]], CHOICE)


def test_a_model_that_opens_with_a_marker_is_stopped(cli, tmp_path):
    model = save_leaning_model(tmp_path / "model", {MARKER: 18})
    stopped = cli("run", "--task", "esi", "--model", model, "--tier", "low", "--out", "run")
    assert stopped.code == 2
    assert "such as '<|im_start|>'" in stopped.err and "--samples 1" in stopped.err
