"""Ways to read an outcome's numbers from a reply."""

import math
from dataclasses import dataclass

from mfarm.backends.protocol import Reply
from mfarm.outcomes.outcome import Answer
from mfarm.outcomes.parser import Parser

_LEAST_LISTED_MASS = 1e-3  # under "I cannot help", a trace of "No" far down the list is not a decision


@dataclass(frozen=True)
class StatedAnswer:
    """The answer that a written reply states, or else each label's probability at the start of the reply."""

    parser: Parser
    labels: tuple[str, ...] = ()
    width: int = 1  # how many of the labels' shares are kept

    def read(self, reply: Reply) -> Answer:
        if reply.text is None:
            return self._read_logprobs(reply)
        return Answer(reply, *self.parser.read(reply.text, cut_off=reply.cut_off))

    def _read_logprobs(self, reply: Reply) -> Answer:
        """Each label's share of the probability that they have together, summed over the ways to spell it."""
        logprobs = [pair for pair in reply.logprobs if pair[0] in self.labels]  # not another question's
        values = [value for _, value in logprobs]
        if any(math.isnan(value) or value == math.inf for value in values):
            return Answer(reply, "not_a_number")
        if (top := max(values, default=-math.inf)) == -math.inf:
            return Answer(reply, "no_answer", answer_mass=0.0)
        # Scaled by the largest, so that tiny masses keep their ratio.
        masses = [
            math.fsum(math.exp(value - top) for label, value in logprobs if label == wanted)
            for wanted in self.labels
        ]
        mass = min(1.0, sum(masses) * math.exp(min(top, 0.0)))
        if reply.unlisted is not None and mass < _LEAST_LISTED_MASS:
            return Answer(reply, "no_answer", answer_mass=mass)
        all_listed = {label for label, _ in logprobs} == set(self.labels) and not reply.unassigned
        shares = tuple(each / sum(masses) for each in masses[: self.width])
        return Answer(reply, numbers=shares, answer_mass=mass, bound=None if all_listed else reply.unlisted)
