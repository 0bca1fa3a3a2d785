"""The one policy for trying a request again. The SDK's own retries are off."""

import asyncio
import random
from collections.abc import Callable

from tenacity import AsyncRetrying, RetryCallState, retry_if_result, stop_after_attempt

from mfarm.backends.openai.attempt import Attempt


def retrying(attempts: int, time_scale: float, should_retry: Callable[[Attempt], bool]) -> AsyncRetrying:
    """Backs off exponentially, or for as long as the service asks. It ends by returning the last attempt."""

    def wait(state: RetryCallState) -> float:
        unit = time_scale / 2000
        backoff = min(unit * 2.0 ** (state.attempt_number - 1), time_scale / 15)
        return max(_last_attempt(state).retry_after or 0.0, backoff + random.uniform(0, unit))

    return AsyncRetrying(
        sleep=asyncio.sleep,
        retry=retry_if_result(should_retry),
        stop=stop_after_attempt(attempts),
        wait=wait,
        retry_error_callback=_last_attempt,
    )


def _last_attempt(state: RetryCallState) -> Attempt:
    assert state.outcome is not None
    attempt: Attempt = state.outcome.result()
    return attempt
