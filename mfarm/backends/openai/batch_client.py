"""The calls of the Batch API, with retries for those that cannot cost anything."""

import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from mfarm.backends.openai.attempt import Attempt, judge
from mfarm.backends.openai.connection import NoResponse, Response
from mfarm.backends.openai.request import Request
from mfarm.backends.protocol import Reply
from mfarm.core.errors import UnfinishedRunError
from mfarm.core.names import TRANSIENT
from mfarm.core.prompt import Prompt

LARGEST_DOWNLOAD = 1_100_000_000  # bytes
_TRANSFER_TIMEOUTS = 30  # a file may take so many times as long as a request
_TRIES = 10
_NO_PROMPT = Prompt.of("", "\0")


class CallError(UnfinishedRunError):
    """The service refused a call, or kept failing."""

    code: int | None = None
    transient = False
    said = ""  # its own words, which may quote a prompt


class BatchClient:
    def __init__(self, send: Callable[..., Response | NoResponse], request: Request) -> None:
        """`send` is `Connection.send`, made synchronous."""
        self._send, self._request, self._spec = send, request, request.spec
        # Azure keeps files and batches beside its deployments.
        self._root = re.sub(r"(?<=/openai)/deployments/[^/]+$", "", self._spec.endpoint)

    def each(self, kind: str) -> Iterator[dict[str, Any]]:
        """All the account's `batches`, or all its input `files`."""
        query = {"purpose": "batch"} if kind == "files" else {"limit": "100"}
        while True:
            page = self._object(f"list its {kind}", "data", "GET", kind, query=query)
            yield from (items := page["data"] or [])
            if not (items and page.get("has_more")):
                return
            if query.get("after") == items[-1]["id"]:
                raise self.error(f"lists the same page of {kind} again and again")
            query = query | {"after": items[-1]["id"]}

    def get(self, kind: str, name: str) -> dict[str, Any]:
        return self._object(f"show {name!r}", "id", "GET", kind, name)

    def upload(self, name: str, content: bytes) -> str:
        """The file's id, once it is ready for use."""
        form = {"file": (name, content), "data": {"purpose": "batch"}}
        file = self._object("take a file", "id", "POST", "files", timeouts=_TRANSFER_TIMEOUTS, **form)
        start = time.monotonic()
        while file.get("status") in ("pending", "running"):  # Azure checks it first
            if (waited := time.monotonic() - start) > _TRANSFER_TIMEOUTS * self._spec.timeout:
                raise self.error(f"never finishes checking the file {file['id']!r}")
            time.sleep(0.05 + waited / 4)
            file = self.get("files", file["id"])
        return str(file["id"])

    def create(self, order: dict[str, Any]) -> str:
        """The batch's id. One try, since a second could make a second batch."""
        return str(self._object("start a batch", "id", "POST", "batches", tries=1, json=order)["id"])

    def download(self, file: str) -> str | None:
        """None if the service no longer has it."""
        options = {"timeouts": _TRANSFER_TIMEOUTS, "limit": LARGEST_DOWNLOAD}
        try:
            body = self._call(f"return the file {file!r}", "GET", "files", file, "content", **options)
        except CallError as error:
            if error.code in (404, 410):
                return None
            raise
        return body if isinstance(body, str) else json.dumps(body)  # a file of one line is JSON

    def delete(self, file: str) -> bool:
        """Whether the file is gone."""
        try:
            body = self._call("delete a file", "DELETE", "files", file, tries=3)
        except CallError as error:
            return error.code in (404, 410)
        return not isinstance(body, dict) or body.get("deleted") is not False

    def error(self, cause: str) -> CallError:
        return CallError(f"The service at {self._spec.endpoint} {cause}.")

    def _object(self, aim: str, key: str, *call: str, **options: Any) -> dict[str, Any]:
        body = self._call(aim, *call, **options)
        if not isinstance(body, dict) or key not in body:
            raise self._failure(aim, Attempt(Reply(_NO_PROMPT, "bad_reply"), 200))
        return body

    def _call(
        self, aim: str, method: str, *path: str, tries: int = _TRIES, timeouts: int = 1, **options: Any
    ) -> Any:
        url = "/".join([self._root, *(quote(part, safe="") for part in path)])
        for number in range(1, tries + 1):
            response = self._send(method, url, timeout=timeouts * self._spec.timeout, **options)
            if isinstance(response, Response) and response.oversized:
                raise self.error(f"did not {aim}: its response is too large")
            if isinstance(response, Response) and 200 <= response.code < 300:
                return response.body
            attempt = judge(_NO_PROMPT, response, self._request)
            if number == tries or attempt.stop or attempt.status not in TRANSIENT or attempt.code == 501:
                break
            backoff = self._spec.timeout / 2000 * 2**number
            time.sleep(min(max(attempt.retry_after or 0, backoff), self._spec.timeout))
        raise self._failure(aim, attempt)

    def _failure(self, aim: str, attempt: Attempt) -> CallError:
        how = attempt.status if attempt.code is None else f"HTTP {attempt.code}, {attempt.status}"
        fix = f". It {why}" if (why := attempt.stop or attempt.cause) else ""
        if attempt.code == 404:
            fix = ". Check that the key belongs to the account that the batch was sent with"
        error = self.error(f"did not {aim} ({how}){fix}")
        error.code, error.said = attempt.code, attempt.complaint
        error.transient = attempt.status in TRANSIENT and not attempt.stop
        return error
