"""The calls of the Batch API, with retries for those that cannot cost anything."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal

import httpx2
from anyio.from_thread import BlockingPortal
from openai import AsyncOpenAI, omit

from mfarm.backends.openai.attempt import Attempt, read_attempt
from mfarm.backends.openai.connection import MAX_REPLY_BYTES, Call, Connection, Response
from mfarm.backends.openai.request import Request
from mfarm.backends.openai.retry import retrying
from mfarm.backends.protocol import Reply
from mfarm.core.errors import UnfinishedRunError
from mfarm.core.names import TRANSIENT
from mfarm.core.prompt import Prompt

log = logging.getLogger(__name__)

LARGEST_DOWNLOAD = 1_100_000_000  # bytes
_TRANSFER_SCALE = 30  # a file may take so many times as long as a request
_TRIES = 10
_KEPT_DAYS, _KEPT_DAYS_AZURE = 7, 14  # if mfarm never gets to delete a file; Azure takes no less
_NO_PROMPT = Prompt.of("", "\0")


class CallError(UnfinishedRunError):
    """The service refused a call, or kept failing."""

    code: int | None = None
    transient = False
    said = ""  # its own words, which may quote a prompt
    body: Any = None  # the error that holds them


class BatchClient:
    def __init__(self, portal: BlockingPortal, connection: Connection, request: Request) -> None:
        self._portal, self._connection = portal, connection
        self._request, self._spec = request, request.spec
        days = _KEPT_DAYS_AZURE if self._spec.is_azure or self._spec.api_version else _KEPT_DAYS
        self._expiry: Any = {"anchor": "created_at", "seconds": days * 24 * 3600}

    def each(self, kind: Literal["batches", "files"]) -> Iterator[dict[str, Any]]:
        """All the account's batches, or all its input files."""
        query: dict[str, Any] = {"purpose": "batch"} if kind == "files" else {"limit": 100}
        list_page = _unread(lambda sdk: getattr(sdk, kind).with_streaming_response.list(**query))
        while True:
            page = self._object(f"list its {kind}", "data", list_page)
            items = page["data"] or []
            yield from items
            if not (items and page.get("has_more")):
                return
            if query.get("after") == items[-1]["id"]:
                raise self.error(f"lists the same page of {kind} again and again")
            query["after"] = items[-1]["id"]

    def get(self, kind: Literal["batches", "files"], name: str) -> dict[str, Any]:
        call = _unread(lambda sdk: getattr(sdk, kind).with_streaming_response.retrieve(name))
        return self._object(f"show {name!r}", "id", call)

    def upload(self, name: str, content: bytes) -> str:
        """The file's id, once it is ready for use."""
        call = _unread(
            lambda sdk: sdk.files.with_streaming_response.create(
                file=(name, content, "application/jsonl"), purpose="batch", expires_after=self._expiry
            )
        )
        file = self._create_expiring("take a file", call, scale=_TRANSFER_SCALE)
        start = time.monotonic()
        while file.get("status") in ("pending", "running"):  # Azure checks it first
            waited = time.monotonic() - start
            if waited > _TRANSFER_SCALE * self._spec.time_scale:
                raise self.error(f"never finishes checking the file {file['id']!r}")
            time.sleep(0.05 + waited / 4)
            file = self.get("files", file["id"])
        return str(file["id"])

    def create(self, order: dict[str, Any]) -> str:
        """The batch's id. One try, since a second could make a second batch."""
        call = _unread(
            lambda sdk: sdk.batches.with_streaming_response.create(**order, output_expires_after=self._expiry)
        )
        return str(self._create_expiring("start a batch", call, tries=1)["id"])

    def download(self, file: str) -> str | None:
        """None if the service no longer has it."""
        call = _unread(lambda sdk: sdk.files.with_streaming_response.content(file))
        try:
            body = self._call(
                f"return the file {file!r}", call, scale=_TRANSFER_SCALE, limit=LARGEST_DOWNLOAD
            )
        except CallError as error:
            if error.code in (404, 410):
                return None
            raise
        return body if isinstance(body, str) else json.dumps(body)  # a file of one line is JSON

    def delete(self, file: str) -> bool:
        """Whether the file is gone."""
        call = _unread(lambda sdk: sdk.files.with_streaming_response.delete(file))
        try:
            body = self._call("delete a file", call, tries=3)
        except CallError as error:
            return error.code in (404, 410)
        return not isinstance(body, dict) or body.get("deleted") is not False

    def error(self, cause: str) -> CallError:
        return CallError(f"The service at {self._spec.endpoint} {cause}.")

    def _create_expiring(self, aim: str, call: Call, **options: int) -> dict[str, Any]:
        try:
            return self._object(aim, "id", call, **options)
        except CallError as error:
            if error.code not in (400, 422) or "expires_after" not in error.said:
                raise
        log.warning("This service takes no expiry for files, so it keeps any that mfarm cannot delete.")
        self._expiry = omit
        return self._object(aim, "id", call, **options)

    def _object(self, aim: str, key: str, call: Call, **options: int) -> dict[str, Any]:
        body = self._call(aim, call, **options)
        if not isinstance(body, dict) or key not in body:
            raise self._failure(aim, Attempt(Reply(_NO_PROMPT, "bad_reply"), 200))
        return body

    def _call(
        self, aim: str, call: Call, *, tries: int = _TRIES, scale: int = 1, limit: int = MAX_REPLY_BYTES
    ) -> Any:
        time_scale = self._spec.time_scale

        async def send() -> Attempt:
            response = await self._connection.send(call, timeout=scale * time_scale, limit=limit)
            if isinstance(response, Response) and response.code < 300 and not response.oversized:
                return Attempt(Reply(_NO_PROMPT), response.code, body=response.body)
            attempt = read_attempt(_NO_PROMPT, response, self._request)
            body = response.body if isinstance(response, Response) else None
            return replace(attempt, body=body, retry_after=min(attempt.retry_after or 0.0, time_scale))

        retry = retrying(tries, time_scale, lambda attempt: attempt.retryable and attempt.code != 501)
        attempt: Attempt = self._portal.call(lambda: retry(send))
        if attempt.oversized:
            raise self.error(f"did not {aim}: its response is too large")
        if attempt.status != "ok":
            raise self._failure(aim, attempt)
        return attempt.body

    def _failure(self, aim: str, attempt: Attempt) -> CallError:
        how = attempt.status if attempt.code is None else f"HTTP {attempt.code}, {attempt.status}"
        message = f"did not {aim} ({how})"
        if attempt.code == 404:
            message += ". Check that the key belongs to the account that the batch was sent with"
        elif attempt.stop:
            message += f". It {attempt.stop.cause}"
        elif attempt.cause:
            message += f". It {attempt.cause}"
        error = self.error(message)
        error.code, error.said, error.body = attempt.code, attempt.complaint, attempt.body
        error.transient = attempt.status in TRANSIENT and not attempt.stop
        return error


def _unread(call: Callable[[AsyncOpenAI], Any]) -> Call:
    """From one of the SDK's streaming calls. The connection reads the body under its limit, and closes it."""

    async def opened(sdk: AsyncOpenAI) -> httpx2.Response:
        response: httpx2.Response = (await call(sdk).__aenter__()).http_response
        return response

    return opened
