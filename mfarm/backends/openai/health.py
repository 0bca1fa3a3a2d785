"""Whether a service is down, or only failing now and then."""

from mfarm.backends.openai.attempt import OVERSIZED, Attempt, Stop
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.names import TRANSIENT, Status

_LONGEST_WAIT = 300  # seconds of Retry-After
_ENOUGH_FAILURES, _ENOUGH_TIMEOUTS = 8, 3
# status: (how long it may go on with no answer in between, in time scales; the cause and the fix)
_LIMITS: dict[Status, tuple[float, str]] = {
    "connection_error": (1 / 6, "cannot be reached. Check its address, and that it is running"),
    "server_error": (3 / 4, "fails on every request. Wait until it is well"),
    "bad_reply": (3 / 4, "sends replies that are not chat completions. Check the base URL"),
    "timeout": (3 / 2, "times out on every request. Check that it is well, or raise --timeout"),
    "rate_limited": (5, "throttles every request. Wait, or raise the account's limits"),
}


class Health:
    def __init__(self, spec: ServiceSettings, *, reached: bool) -> None:
        self._time_scale = spec.time_scale
        self._reached = reached
        self._failures: dict[Status, tuple[float, int]] = {}  # since when, and how many

    def check(self, attempt: Attempt, now: float) -> Stop | None:
        """Why the run must stop after this attempt, if it must."""
        if attempt.code is not None:
            self._reached = True
            self._failures.pop("connection_error", None)
        if attempt.status not in TRANSIENT:
            self._failures.clear()
            return None
        if attempt.retry_after and attempt.retry_after > _LONGEST_WAIT:
            return Stop(f"asks for a pause of {attempt.retry_after / 60:,.0f} minutes. Wait that long")

        since, count = self._failures.get(attempt.status, (now, 0))
        count += 1
        self._failures[attempt.status] = since, count
        if count < (_ENOUGH_TIMEOUTS if attempt.status == "timeout" else _ENOUGH_FAILURES):
            return None
        if attempt.oversized:
            return OVERSIZED
        duration, cause = _LIMITS[attempt.status]
        is_wrong_address = attempt.status == "connection_error" and not self._reached
        if is_wrong_address or now - since > duration * self._time_scale:
            return Stop(attempt.cause or cause)
        return None
