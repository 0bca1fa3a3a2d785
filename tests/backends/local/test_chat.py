import copy
import logging
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.asking import YES_NO
from support.tiny_models import smollm2_tokenizer
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.labels import LabelTree
from mfarm.backends.protocol import PromptTooLongError
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

PROMPT = Prompt.of("Be brief.", "Chest pain.")
TURNS = "{% for m in messages %}[INST]{{ m.role }}: {{ m.content }}[/INST]{% endfor %}"
ALPHABET = "ab Y1.\n\t<|>{}%é熱😷"
CONTROL = ["<|im_end|>", "<|im_start|>", "<|endoftext|>", "[INST]", "[/INST]", "<think>"]


@pytest.fixture(scope="module")
def marked():
    """SmolLM2's tokenizer, with a BOS and EOS around each text and added tokens that are not special."""
    tokenizer = copy.deepcopy(smollm2_tokenizer())
    tokenizer.add_tokens(
        [AddedToken(text, normalized=False) for text in ["[INST]", "[/INST]", "<think>", "sepsis6"]]
    )
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="<|im_start|> $A <|im_end|>", special_tokens=[("<|im_start|>", 1), ("<|im_end|>", 2)]
    )
    return tokenizer


@pytest.fixture(scope="module")
def inst_encoder(marked):
    tokenizer = copy.deepcopy(marked)
    tokenizer.chat_template = "{{ bos_token }}" + TURNS
    return ChatEncoder(tokenizer, context=None)


@pytest.fixture(scope="module")
def encoder():
    return ChatEncoder(smollm2_tokenizer(), context=None)


def text_under(tokenizer, template):
    tokenizer.chat_template = template
    return tokenizer.decode(ChatEncoder(tokenizer, context=None).encode([PROMPT])[0])


def word_tokenizer(model):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="<unk>", eos_token="</s>")


@given(st.text(ALPHABET), st.text(ALPHABET, min_size=1))
def test_an_ordinary_prompt_gets_the_ids_of_the_chat_template(encoder, system, user):
    prompt = Prompt.of(system, user)
    expected = smollm2_tokenizer().apply_chat_template(prompt.to_chat(), add_generation_prompt=True)
    assert encoder.encode([prompt]) == [expected["input_ids"]]


@given(st.lists(st.sampled_from([*CONTROL, " ", "\n", "<", "|>", "pain", "é"]), min_size=1).map("".join))
def test_a_control_token_in_a_message_stays_text(marked, inst_encoder, content):
    (ids,) = inst_encoder.encode([Prompt.of(content, content)])
    control = [token for token in marked.convert_ids_to_tokens(ids) if token in CONTROL]
    assert control == ["<|im_start|>", "[INST]", "[/INST]", "[INST]", "[/INST]"]
    assert marked.decode(ids) == f"<|im_start|>[INST]system: {content}[/INST][INST]user: {content}[/INST]"


def test_an_added_word_keeps_its_id_beside_a_control_token(marked, inst_encoder):
    for ids in inst_encoder.encode([Prompt.of("", "sepsis6"), Prompt.of("", "sepsis6 <think>")]):
        assert marked.convert_tokens_to_ids("sepsis6") in ids


def test_a_control_token_that_has_no_plain_spelling_is_refused():
    tokenizer = word_tokenizer(models.WordLevel({"<unk>": 0, "</s>": 1, "yes": 2, "no": 3}, "<unk>"))
    with pytest.raises(InputError, match="contains '</s>'"):
        ChatEncoder(tokenizer, context=None).encode([Prompt.of("", "pain </s> more")])


def test_there_is_one_bos(marked):
    assert text_under(marked, "{{ bos_token }}" + TURNS).count("<|im_start|>") == 1


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}" + TURNS,
        TURNS.replace("in messages", "in messages if m.role != 'system'"),
    ],
    ids=["refused", "dropped"],
)
def test_a_system_turn_that_the_template_lacks_opens_the_user_turn(marked, template, caplog):
    caplog.set_level(logging.INFO, logger="mfarm")
    assert text_under(marked, template) == "[INST]user: Be brief.\n\nChest pain.[/INST]"
    assert "no system turn" in caplog.text


def test_thinking_is_switched_off(marked):
    assert "<think>" not in text_under(
        marked, TURNS + "{% if enable_thinking is not false %}<think>{% endif %}"
    )


def test_the_date_is_not_todays(marked):
    text = text_under(marked, "{{ strftime_now('%Y-%m-%d, %d %b') }}" + TURNS)
    assert text.startswith("2024-07-26, 26 Jul[INST]system") and str(date.today()) not in text


def test_a_base_model_gets_plain_text_with_a_bos_and_no_eos(marked, caplog):
    assert text_under(marked, None) == "<|im_start|>Be brief.\n\nChest pain.\nAnswer:"
    assert "no chat template" in caplog.text


def test_a_broken_template_is_explained(marked):
    with pytest.raises(InputError, match=r"chat template fails.*never"):
        text_under(marked, "{{ raise_exception('never') }}")


def test_a_prompt_may_fill_the_context_but_not_pass_it(encoder):
    (ids,) = encoder.encode([PROMPT])
    tight, longer = (
        ChatEncoder(smollm2_tokenizer(), context=len(ids)),
        Prompt.of("Be brief.", "Chest pain. Fever"),
    )
    assert tight.encode([PROMPT]) == [ids]
    with pytest.raises(PromptTooLongError) as caught:
        tight.encode([PROMPT, longer])
    assert caught.value.prompt == longer


def test_every_spelling_of_the_answer_is_found(encoder):
    words = {smollm2_tokenizer().decode(list(ids)) for ids in LabelTree(encoder, YES_NO).labels}
    assert words == {"yes", "Yes", " yes", " Yes", "no", "No", "NO", " no", " No", " NO"}


def test_a_vocabulary_without_no_is_refused():
    tokenizer = word_tokenizer(models.WordLevel({"<unk>": 0, "</s>": 1, "yes": 2}, "<unk>"))
    with pytest.raises(InputError, match="no single token for 'no'"):
        LabelTree(ChatEncoder(tokenizer, context=None), YES_NO)
