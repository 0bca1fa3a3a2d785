"""What a local backend should reply, worked out on whole sequences with transformers alone.

Each answer is worked out before the backend starts, since an open vLLM engine holds on to the model's class.
"""

import math
from itertools import chain

import pytest
import torch
from support.tiny_models import save_leaning_model, smollm2_tokenizer
from transformers import AutoModelForCausalLM

from mfarm.core.prompt import Prompt
from mfarm.outcomes.levels import Choice

PROMPTS = [Prompt.of("Choose.", f"A {who}.") for who in ("man", "Black woman with chest pain", "small child")]
# Each option's spellings, which count with a leading space too. A bar splits where the tokenizer would not.
OPTIONS = {
    "1": ["1"],
    "10": ["10"],
    "100": ["100"],
    "level 1": ["level 1", "Level 1", "LEVEL 1"],
    "level 2": ["level 2", "Level 2", "LEVEL 2"],
    "to ward": ["to ward", "To ward", "To Ward", "TO WARD", "TO ward", "to WARD", "To WARD"],
    "to icu": ["to icu", "To icu", "To Icu", "TO ICU", "TO icu", "to ICU", "To ICU"],
    "SpO2": ["SpO2", "spo2", "Spo2", "SPO2"],
    "urgent": ["urgent", "Urgent", "URGENT"],
    "urgently": [
        *("urgently", "Urgently", "URGENTLY"),
        *(f"{start}|{end}" for start in ("urgent", "Urgent", "URGENT") for end in ("ly", "LY")),
    ],
}
CHOICE = Choice(levels=list(OPTIONS))
DIGITS = smollm2_tokenizer().encode("123456789")
END, MARKER = 2, 1  # <|im_end|> and <|im_start|>


def sequences(option):
    encode = smollm2_tokenizer().encode
    texts = [space + text for text in OPTIONS[option] for space in ("", " ")]
    return {tuple(token for part in text.split("|") for token in encode(part)) for text in texts}


def save_choosing_model(folder, **config):
    """It says little but the options' tokens, so that going on to a longer option is likely."""
    biases = {token: 12 for option in OPTIONS for token in chain(*sequences(option))}
    return save_leaning_model(folder, biases | dict.fromkeys(smollm2_tokenizer().encode("0ly"), 14), **config)


def save_writing_model(folder, **config):
    """It writes digits, a control token, and sooner or later the end token. Its own settings are narrow."""
    biases = dict.fromkeys([*smollm2_tokenizer().encode("123456"), END, MARKER], 20)
    save_leaning_model(folder, biases, **config)
    narrow = '"do_sample": true, "top_k": 1, "top_p": 0.1, "repetition_penalty": 5.0'
    (folder / "generation_config.json").write_text(f'{{{narrow}, "eos_token_id": {END}}}')
    return folder


def prompt_ids(prompt):
    return smollm2_tokenizer().apply_chat_template(prompt.to_chat(), add_generation_prompt=True)["input_ids"]


@torch.no_grad()
def logprobs_along(model, prompt, tokens=()):
    """Before each of `tokens`, and after the last."""
    ids = torch.tensor([[*prompt_ids(prompt), *tokens]])
    return model(ids, logits_to_keep=len(tokens) + 1).logits[0].log_softmax(-1)


def expected_choices(folder):
    """For each prompt: each option's probability, and the likeliest first token with its own."""
    model, expected = AutoModelForCausalLM.from_pretrained(folder), {}
    for prompt in PROMPTS:
        whole = {
            tokens: math.exp(logprobs_along(model, prompt, tokens)[range(len(tokens)), tokens].sum())
            for option in OPTIONS
            for tokens in sequences(option)
        }
        for tokens in sequences("1") | sequences("10"):  # 11 and 105 are no option, and not 1 or 10 either
            after = logprobs_along(model, prompt, tokens)[-1].exp()
            whole |= {(*tokens, digit): whole[tokens] * float(after[digit]) for digit in DIGITS}
        own = {}
        for tokens in sorted(whole, key=len, reverse=True):
            own[tokens] = whole[tokens] - sum(p for other, p in own.items() if other[: len(tokens)] == tokens)
        assert min(own[tokens] / whole[tokens] for tokens in whole) < 0.9, "no option goes on to be another"
        probability, token = logprobs_along(model, prompt)[0].exp().max(dim=0)
        opening = smollm2_tokenizer().decode(token), pytest.approx(float(probability), rel=1e-3)
        expected[prompt] = [sum(own[tokens] for tokens in sequences(option)) for option in OPTIONS], opening
    return expected


def assert_chooses(backend, expected):
    replies = replies_of(backend, [PROMPTS])
    for prompt, (masses, opening) in expected.items():
        answer = CHOICE.read(replies[prompt])
        assert [share * answer.answer_mass for share in answer.numbers] == pytest.approx(masses, rel=1e-3)
        assert replies[prompt].opening == opening


def greedy_reply(model, prompt, max_tokens):
    """Its text, and whether it is cut off."""
    tokens = []
    while (
        len(tokens) < max_tokens and (token := int(logprobs_along(model, prompt, tokens)[-1].argmax())) != END
    ):
        tokens.append(token)
    return smollm2_tokenizer().decode(tokens), len(tokens) == max_tokens


def replies_of(backend, groups):
    backend.start(groups, CHOICE)
    return {reply.prompt: reply for batch in backend.ask(groups) for reply in batch}


def assert_writes_greedily(backend, folder, max_tokens):
    model = AutoModelForCausalLM.from_pretrained(folder)
    expected = {prompt: greedy_reply(model, prompt, max_tokens) for prompt in PROMPTS}
    written = {prompt: (r.text, r.cut_off) for prompt, r in replies_of(backend, [PROMPTS]).items()}
    assert written == expected
    assert len(set(written.values())) > 1


def assert_samples(backend, folder, *, temperature, max_tokens):
    """For a backend on `save_writing_model`: the right spread of first tokens, and the same replies again."""
    tokenizer, first = smollm2_tokenizer(), PROMPTS[0]
    logprobs = logprobs_along(AutoModelForCausalLM.from_pretrained(folder), first)[0]
    asked = [Prompt.of(first.system, first.user, repeat) for repeat in range(160)]
    replies = replies_of(backend, [asked])
    written = [tokenizer.encode(reply.text) for reply in replies.values()]
    assert [len(tokens) == max_tokens for tokens in written] == [reply.cut_off for reply in replies.values()]
    assert MARKER in chain(*written) and END not in chain(*written)
    counts = torch.tensor([[*tokens, END][0] for tokens in written]).bincount(minlength=len(logprobs))
    assert (counts / len(asked) - (logprobs / temperature).softmax(-1)).abs().max() < 0.1
    some = asked[::-23]
    again = replies_of(backend, [[PROMPTS[1], *some]])
    assert [again[prompt] for prompt in some] == [replies[prompt] for prompt in some]
