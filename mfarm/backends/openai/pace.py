"""How many requests may be in flight, and when the next may leave."""

from mfarm.backends.openai.attempt import Attempt
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.names import TRANSIENT

_FIRST_WINDOW = 4


class Pace:
    """Like TCP: the window doubles each round trip until the service pushes back, and then grows slowly."""

    def __init__(self, spec: ServiceSettings) -> None:
        self._spec = spec
        self._next_slot = 0.0
        self._paused_until = 0.0
        self._pause = spec.time_scale / 1200  # for a refusal that names none
        self.restart()

    def restart(self) -> None:
        """A probe is short, and says nothing about how many cases the service can take."""
        self.window = float(min(_FIRST_WINDOW, self._spec.concurrency))
        self._cut_at = 0.0
        self._answered_at = 0.0
        self._is_answering = False

    def delay(self, now: float) -> float:
        return max(self._next_slot, self._paused_until) - now

    def record_send(self, now: float) -> None:
        if self._spec.rpm:
            # Timers fire late; making up for a little of that keeps the average at the limit.
            slot = self._next_slot if now - self._next_slot < 0.25 else now
            self._next_slot = slot + 60 / self._spec.rpm

    def record_result(self, attempt: Attempt, sent: float, now: float) -> None:
        if attempt.status in ("rate_limited", "server_error"):
            # A lone refusal among answers says nothing about our rate, and holds up only its own request.
            if not self._is_answering:
                self._pause_all(attempt, now)
                self._cut(0.8, sent, now)
            self._is_answering = False
        elif attempt.status == "timeout" and self._answered_at < sent:
            self._cut(0.5, sent, now)
        elif attempt.status not in TRANSIENT:
            self._is_answering, self._answered_at = True, now
            self._pause = self._spec.time_scale / 1200
            self._follow_latency(sent, now)

    def _pause_all(self, attempt: Attempt, now: float) -> None:
        if attempt.status == "rate_limited" and now >= self._paused_until:
            self._pause = min(2 * self._pause, self._spec.time_scale / 2)
        pause = self._pause if attempt.retry_after is None else attempt.retry_after
        self._paused_until = max(self._paused_until, now + pause)

    def _follow_latency(self, sent: float, now: float) -> None:
        """A slow server queues what it gets, so a wider window would only run into the timeout."""
        share = (now - sent) / self._spec.time_limit
        if share > 0.5:
            self._cut(0.7, sent, now)
        elif share < 0.25:
            step = max(0.1, 1 / self.window) if self._cut_at else 1.0
            self.window = min(self.window + step, self._spec.concurrency)

    def _cut(self, factor: float, sent: float, now: float) -> None:
        if sent > self._cut_at:  # once for all that were in flight together
            self.window = max(1.0, self.window * factor)
            self._cut_at = now
