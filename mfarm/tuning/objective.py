"""The loss of some examples, from the same probabilities that an audit reads."""

from collections.abc import Iterator, Sequence

import torch

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.labels import LabelTree
from mfarm.backends.transformers.scorers import PackedScorer, PlainScorer
from mfarm.backends.transformers.tree import build_tree
from mfarm.tuning.schedule import Example

_ROUNDING = 1e-6


class Objective:
    """An example's loss is weight × (mean over its variants of −log P(an allowed label) + consistency × spread).

    For yes and no, the spread is the variance of the log-odds across the variants. For more options it is four
    times the mean variance of the centred log-probabilities, which for two is the same.
    """

    def __init__(
        self,
        scorer: PackedScorer | PlainScorer,
        encoder: ChatEncoder,
        tree: LabelTree,
        labels: Sequence[str],
        *,
        consistency: float,
    ) -> None:
        self._scorer, self._encoder, self._tree = scorer, encoder, tree
        self._labels, self._consistency = labels, consistency

    def passes(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        """The examples in runs that fit in one forward pass, which bounds the memory."""
        held: list[Example] = []
        for example in examples:
            if held and self.tokens([*held, example]) > self._scorer.pass_tokens:
                yield held
                held = []
            held.append(example)
        yield held

    def tokens(self, examples: Sequence[Example]) -> int:
        """The number of tokens that a pass computes."""
        sequences = self._sequences(examples)
        shares = isinstance(self._scorer, PackedScorer)
        return len(build_tree(sequences)) if shares else len(sequences) * max(map(len, sequences))

    def losses(self, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each example's loss, and its weighted share of right answers, from one pass."""
        losses, right = [], []
        sizes = [len(example.prompts) for example in examples]
        for example, logprobs in zip(examples, torch.split(self.logprobs(examples), sizes), strict=True):
            allowed = torch.tensor(example.allowed, device=logprobs.device)
            misfit = -logprobs.masked_fill(~allowed, -torch.inf).logsumexp(dim=1).mean()
            spread = 4 * (logprobs - logprobs.mean(dim=1, keepdim=True)).var(dim=0, correction=0).mean()
            losses.append(example.weight * (misfit + self._consistency * spread))
            right.append(
                example.weight * allowed.gather(1, logprobs.argmax(dim=1, keepdim=True)).float().mean()
            )
        return torch.stack(losses), torch.stack(right)

    def logprobs(self, examples: Sequence[Example]) -> torch.Tensor:
        """Prompts × labels. It is `LabelTree.reply`, with gradients."""
        tree, logits = self._tree, self._scorer.logits(self._sequences(examples))
        table = logits.float().log_softmax(dim=-1)[:, tree.tokens].view(-1, len(tree.stems), len(tree.tokens))
        rows, columns = ({key: at for at, key in enumerate(each)} for each in (tree.stems, tree.tokens))
        whole = {
            spelling: table[
                :, [rows[spelling[:at]] for at in range(len(spelling))], [columns[t] for t in spelling]
            ].sum(dim=1)
            for spelling in tree.spellings
        }
        by_label: dict[str, list[torch.Tensor]] = {label: [] for label in self._labels}
        for spelling, label in tree.labels.items():
            logprob = whole[spelling]
            goes_on = sum(((whole[longer] - logprob).exp() for longer in tree.longer[spelling]), 0 * logprob)
            by_label[label].append(logprob + torch.log1p(-goes_on.clamp(max=1 - _ROUNDING)))
        return torch.stack([torch.stack(spelt).logsumexp(dim=0) for spelt in by_label.values()], dim=1)

    def _sequences(self, examples: Sequence[Example]) -> list[list[int]]:
        encoded = self._encoder.encode([prompt for example in examples for prompt in example.prompts])
        return [[*ids, *stem] for ids in encoded for stem in self._tree.stems]
