"""Telling whether more than one model gave a run's answers."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from mfarm.core import source
from mfarm.runs.store import Store

_OPENING = 100  # answers, which show the fingerprints that a service takes turns with
_STRETCH = 20  # answers in a row, which is the length of the noise floor at the end of a run


def model_changed(store: Store) -> bool:
    """Whether the warning `model_changed` is due."""
    if store.has_noted_change() or len({name for name, _, _ in store.answerers()}) > 1:
        return True
    fingerprints = store.fingerprints()
    if store.is_of_a_function:
        # A hash from an earlier release says nothing about one of the source files.
        hashes = set(fingerprints)
        of_source = {each for each in hashes if each.startswith(source.PREFIX)}
        return len(of_source) > 1 or len(hashes - of_source) > 1
    # A router's providers each run their own copy of a model, often in another precision.
    parts = [f" {fingerprint}".partition(" via ") for fingerprint in fingerprints]
    if len({provider for _, _, provider in parts if provider}) > 1:
        return True
    return was_replaced([fingerprint for fingerprint, _, _ in parts if fingerprint])


def was_replaced(fingerprints: Sequence[str]) -> bool:
    """Whether some fingerprints took the place of others. Several that take turns throughout are one model's."""
    return (
        _has_clean_break(fingerprints) or _leaves_opening(fingerprints) or _leaves_opening(fingerprints[::-1])
    )


def _has_clean_break(fingerprints: Sequence[str]) -> bool:
    """Whether there is a point after which no earlier fingerprint comes again."""
    last = {fingerprint: at for at, fingerprint in enumerate(fingerprints)}
    reach = accumulate((last[fingerprint] for fingerprint in fingerprints[:-1]), max)
    return any(at == end for at, end in enumerate(reach))


def _leaves_opening(fingerprints: Sequence[str]) -> bool:
    """Whether a long stretch has none of the opening's fingerprints, as after a gradual change or an undone one."""
    opening = set(fingerprints[: min(_OPENING, len(fingerprints) // 4)])
    stretches = groupby(fingerprints, key=opening.__contains__)
    return any(not is_known and len(list(stretch)) >= _STRETCH for is_known, stretch in stretches)
