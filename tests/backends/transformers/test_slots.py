import gc

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tiny_models import save_tiny_model
from transformers import AutoModelForCausalLM

from mfarm.backends.transformers import prefix_cache, slots
from mfarm.backends.transformers.prefix_cache import Node
from mfarm.backends.transformers.slots import Row, Slots

tokens = st.lists(st.integers(3, 5), min_size=1, max_size=7)
TOKEN_BYTES = 256  # of the model below


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its scores are capped. Its first layer has a sliding window, and its second does not."""
    options = {
        "sliding_window": 5,
        "vocab_size": 16,
        "attn_logit_softcapping": 0.5,
        "query_pre_attn_scalar": 8,
    }
    folder = save_tiny_model(tmp_path_factory.mktemp("gemma"), "gemma2", **options)
    return AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")


@pytest.fixture(scope="module", autouse=True)
def small_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prefix_cache, "_SHORTEST_SHARED", 2)
        patch.setattr(prefix_cache, "_LEAST_SAVED", 3)
        patch.setattr(slots, "_SPARE_COLUMNS", 1)
        yield


@torch.inference_mode()
def write(held, model, groups, *, remember=False, check=True):
    """Each prompt comes with its reply, which is forced, and each step is checked against a plain pass."""
    replies = {}

    def advance():
        logits = held.step()
        for row, found in list(zip(held.active, logits, strict=True)):
            if check:
                expected = model(torch.tensor([row.tokens])).logits[0, -1]
                torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
            row.tokens.append(replies[row].pop(0))
            if not replies[row]:
                held.remove(row, remember=remember)
                del replies[row]

    for group in groups:
        rows = {Row(list(prompt)): list(reply) for prompt, reply in group}
        replies |= rows
        held.add(list(rows))
        while not held.has_room:
            advance()
    while replies:
        advance()


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(tokens, st.lists(st.tuples(tokens, tokens), min_size=1, max_size=3)), min_size=1, max_size=3
    ),
    st.integers(1, 5),
    st.integers(1, 60),
    st.integers(1, 12),
    st.booleans(),
)
def test_any_slots_memory_and_passes_give_the_plain_logits(model, cases, most, memory, pass_tokens, remember):
    groups = [[([4, 4, *case, *tail], reply) for tail, reply in rows] for case, rows in cases]
    later = [[([*prompt, *reply, 3], [5, 5]) for prompt, reply in group] for group in groups]
    held = Slots(model, most=most, memory=memory * TOKEN_BYTES, pass_tokens=pass_tokens)
    write(held, model, groups + later, remember=remember)


def computed_tokens(model, *arguments, **options):
    counts = []
    with model.get_input_embeddings().register_forward_hook(lambda _, ids, __: counts.append(ids[0].numel())):
        write(*arguments, check=False, **options)
    return counts


def test_a_shared_token_is_computed_once_and_a_later_turn_computes_only_what_it_adds(model):
    held = Slots(model, most=4, memory=1e6, pass_tokens=100)
    rubric, case = [3] * 20, [4] * 10
    first = [([*rubric, *case, cue, 9], [10, 11, 12]) for cue in (6, 7, 7)]
    assert sum(computed_tokens(model, held, model, [first], remember=True)) == 30 + 2 + 3 * 3
    later = [([*prompt, *reply, 13, 14], [15]) for prompt, reply in first[:2]]
    assert sum(computed_tokens(model, held, model, [later])) == 2 * 3
    assert sum(computed_tokens(model, held, model, [[([*rubric, 5, 9], [10])]])) == 2


def test_a_slot_is_refilled_as_its_reply_ends_and_finished_prompts_are_freed(model):
    held = Slots(model, most=2, memory=1e6, pass_tokens=100)
    groups = [[([3, 3, 4, 4], [5] * 12)], *([([3, 3, 5 + number, 4], [5])] for number in range(10))]
    assert computed_tokens(model, held, model, groups).count(2) == 10
    gc.collect()
    assert sum(type(each) is Node for each in gc.get_objects()) < 5
