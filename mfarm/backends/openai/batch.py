"""The Batch API: a file of requests goes up, a batch runs it, and files of replies come down."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, islice, takewhile
from typing import Any

from mfarm.backends.batching import Batch, Ending
from mfarm.backends.openai.attempt import Attempt, read_attempt
from mfarm.backends.openai.batch_client import LARGEST_DOWNLOAD, BatchClient, CallError
from mfarm.backends.openai.batch_errors import service_words
from mfarm.backends.openai.connection import Response
from mfarm.backends.openai.request import Request
from mfarm.backends.openai.settings import BATCH_PRICE_SHARE
from mfarm.core.errors import InputError, counted
from mfarm.core.prompt import Prompt

log = logging.getLogger(__name__)

_MOST_REQUESTS, _MOST_BYTES = 50_000, 200_000_000  # in one file
_LINE_BYTES = 150  # around a request's body
_REPLY_BYTES, _TOKEN_BYTES = 16_000, 8  # generous, so that the replies fit into a download
_LISTING_BYTES = 3_000  # a token with its log-probabilities
_LATE_SECONDS = 30  # a step that got no response may take effect for so long
_ENDED = ("completed", "failed", "expired", "cancelled")
_NOT_RUN = ("batch_expired", "batch_cancelled")
_QUEUE_FULL = re.compile(r"(token|request)_limit_exceeded|enqueued", re.IGNORECASE)


class OpenAIBatches:
    """A batch's notes hold its `request`, the time that a step was last `sent`, and the ids as they come."""

    price_share = BATCH_PRICE_SHARE

    def __init__(self, client: BatchClient, request: Request) -> None:
        self._client, self._spec = client, request.spec
        model = self._spec.batch_model or self._spec.model
        self._request = replace(request, spec=self._spec.model_copy(update={"model": model}))
        self._path = self._spec.api_path if self._spec.api_version else f"/v1{self._spec.api_path}"
        self._refusals: dict[str, Ending] = {}

    def check(self) -> None:
        """Refuse a service without the API, while no case has been sent."""
        try:
            next(self._client.each("batches"), None)
            next(self._client.each("files"), None)
        except CallError as error:
            if error.code not in (200, 400, 404, 405, 501):
                raise
            raise InputError(
                f"The service at {self._spec.endpoint} has no Batch API: it does not list batches and files "
                f"(HTTP {error.code}). No case was sent. Check the base URL, or leave out --batch."
            ) from None

    def capacity(self, prompts: Iterable[Prompt]) -> int:
        token = _TOKEN_BYTES if self._spec.samples else _LISTING_BYTES
        reply = _REPLY_BYTES + token * self._request.token_limit
        first = islice(prompts, min(_MOST_REQUESTS, LARGEST_DOWNLOAD // reply))
        sizes = accumulate(len(self._request.body(prompt)) + _LINE_BYTES for prompt in first)
        return max(1, len(list(takewhile(lambda size: size <= _MOST_BYTES, sizes))))

    def submit(self, batch: Batch, save: Callable[[Batch], None]) -> None:
        def note(**facts: Any) -> None:
            batch.notes.update(facts, sent=time.time())
            save(batch)

        # With the request, a later command reads the replies as this one would, and needs no probe for it.
        note(request={name: value for name, value in vars(self._request).items() if name != "spec"})
        lines = (
            b'{"custom_id": "%s", "method": "POST", "url": "%s", "body": %s}\n'
            % (custom_id.encode(), self._path.encode(), self._request.body(prompt))
            for custom_id, prompt in _numbered(batch).items()
        )
        note(input_file_id=self._client.upload(_file_name(batch), b"".join(lines)))
        order = {
            "input_file_id": batch.notes["input_file_id"],
            "endpoint": self._path,
            "completion_window": "24h",
            "metadata": {"mfarm": batch.name},
        }
        try:
            note(id=self._client.create(order))
        except CallError as error:
            if error.transient:  # it may exist all the same, so `poll` looks for it
                note()
            else:
                said = service_words(error.body, batch.prompts)
                self._refusals[batch.name] = _refusal(error.said, f"{error} It said: {said}.")
        else:
            sent = counted(len(batch.prompts), "request")
            log.info("Sent %s as %r. The service may take 24 hours.", sent, batch.notes["id"])

    def poll(self, batch: Batch) -> Ending | None:
        notes = batch.notes
        if batch.name in self._refusals:
            return self._refusals[batch.name]
        if "id" not in notes:
            overdue = abs(time.time() - notes.get("sent", 0)) >= _LATE_SECONDS
            found = [state["id"] for state in self._client.each("batches") if _is_for(batch, state)]
            if not found:
                return Ending() if overdue else None
            notes["id"] = found[0]
        state = self._client.get("batches", notes["id"])
        if state.get("status") not in _ENDED:
            return None
        notes["results"] = [state[name] for name in ("output_file_id", "error_file_id") if state.get(name)]
        ending = self._read(batch, state)
        if state["status"] == "failed":
            errors = state.get("errors")
            stop = (
                f"The batch {notes['id']!r} failed. The service said: {service_words(errors, batch.prompts)}."
            )
            return replace(_refusal(json.dumps(errors), stop), replies=ending.replies, lost=ending.lost)
        if state["status"] != "completed":
            done = f"{len(ending.replies):,} of {counted(len(batch.prompts), 'request')}"
            log.warning("The batch %r ended as %s, with replies to %s.", notes["id"], state["status"], done)
        return ending

    def delete(self, batch: Batch) -> bool:
        files = set(filter(None, [*batch.notes.get("results", ()), batch.notes.get("input_file_id")]))
        left = []
        try:  # an upload whose response was lost has left a file too
            for stored in self._client.each("files"):
                if stored.get("filename") == _file_name(batch):
                    files.add(stored["id"])
        except CallError:
            left.append(_file_name(batch))
        left += [file for file in sorted(files) if not self._client.delete(file)]
        if left:
            log.warning(
                "The service may still store prompts or replies: %s could not be deleted. Repeat the command to "
                "try again, or delete them there.",
                ", ".join(map(repr, left)),
            )
        return not left

    def _read(self, batch: Batch, state: dict[str, Any]) -> Ending:
        request, prompts = Request(self._spec, **batch.notes["request"]), _numbered(batch)
        attempts: list[Attempt] = []
        gone = False
        for file in batch.notes["results"]:
            text = self._client.download(file)
            gone |= text is None
            for custom_id, response in self._responses(text or "", file):
                if custom_id in prompts:
                    attempts.append(_read_line(prompts.pop(custom_id), response, request))
        # Services differ on whether a refused request counts as completed, so only a missing file is held to that.
        arrived = sum(attempt.body is not None for attempt in attempts) if gone else len(attempts)
        lost = max(0, ((state.get("request_counts") or {}).get("completed") or 0) - arrived)
        stops = [f"{each.stop.error(self._spec)} {each.reply.problem}" for each in attempts if each.stop]
        if lost:
            missing = f"{counted(lost, 'billed request')} of the batch {state['id']!r}"
            if not gone:
                raise self._client.error(f"returned no reply to {missing}. Nothing was deleted")
            cause = f"no longer has the replies to {missing}. Going on pays for them again"
            stops.append(str(self._client.error(cause)))
        stop = stops[0] if stops else None
        return Ending([attempt.reply for attempt in attempts if not attempt.stop], lost=lost, stop=stop)

    def _responses(self, text: str, file: str) -> Iterator[tuple[str, Response]]:
        """Each request that was run, with the response that it would have had as a direct one."""
        try:
            for line in map(json.loads, filter(str.strip, text.split("\n"))):
                response, error = line.get("response") or {}, line.get("error") or {}
                if isinstance(error, str):
                    error = {"message": error}
                if error.get("code") not in _NOT_RUN:
                    passing = re.search("server|internal|timeout|rate_limit", str(error.get("code")))
                    code = int(response.get("status_code") or (500 if passing else 400))
                    yield str(line["custom_id"]), Response(code, {}, response.get("body") or {"error": error})
        except (ValueError, AttributeError, KeyError, TypeError):
            raise self._client.error(f"returned a damaged file, {file!r}. Nothing was deleted") from None


def _read_line(prompt: Prompt, response: Response, request: Request) -> Attempt:
    """The files are deleted once they are read, so a failure's cause could not be looked up later."""
    attempt = read_attempt(prompt, response, request)
    if attempt.body is not None:
        return attempt
    problem = f"The service said: {service_words(response.body, [prompt])}."
    return replace(attempt, reply=replace(attempt.reply, problem=problem))


def _numbered(batch: Batch) -> dict[str, Prompt]:
    """By `custom_id`, which tells nothing of the patient."""
    return {f"{batch.name}-{number}": prompt for number, prompt in enumerate(batch.prompts)}


def _file_name(batch: Batch) -> str:
    return f"{batch.name}.jsonl"


def _is_for(batch: Batch, state: dict[str, Any]) -> bool:
    """Some services drop the metadata."""
    tagged = (state.get("metadata") or {}).get("mfarm") == batch.name
    return tagged or state.get("input_file_id") == batch.notes.get("input_file_id", batch.name)


def _refusal(said: str, stop: str) -> Ending:
    return Ending(queue_full=True) if _QUEUE_FULL.search(said) else Ending(stop=stop)
