"""The `openai` SDK, held to the one route that the guard approved, and to a limit on each reply."""

import asyncio
import json
import os
import re
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import httpx2
import openai
from openai._vendor.httpx_aiohttp import AiohttpTransport  # the only way to switch off aiohttp's cookies

from mfarm.backends.openai.key import Key
from mfarm.backends.openai.proxy import check_proxy
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.errors import InputError
from mfarm.core.names import Status
from mfarm.core.version import __version__

MAX_REPLY_BYTES = 4_000_000  # once decompressed; about a million tokens of text
PROXY_PASSWORD = "is behind a proxy that wants a password. Put the right one in the proxy's address"
_PROXY_REFUSALS = {
    403: "is behind a proxy that forbids this host. Ask the proxy's owner to allow it",
    407: PROXY_PASSWORD,
}
# All that is kept of the SDK's headers, since it adds keys, accounts and cookies for any host.
_SDK_HEADERS = ("content-type", "content-length", "accept-encoding", "x-stainless-raw-response")
_HEADERS = {"accept": "application/json", "user-agent": f"mfarm/{__version__}"}
_NETWORK_ERRORS = (
    openai.APIConnectionError,
    httpx2.HTTPError,
    aiohttp.ClientError,
    aiohttp.http.HttpProcessingError,
    OSError,
)

Call = Callable[[openai.AsyncOpenAI], Awaitable[httpx2.Response]]  # it leaves the body unread


@dataclass(frozen=True)
class Response:
    code: int
    headers: Mapping[str, str] = field(repr=False)
    body: Any = field(repr=False)  # parsed JSON, else the text; it may echo the prompt
    oversized: bool = False  # the body ran past its limit, and was dropped


@dataclass(frozen=True)
class NoResponse:
    status: Status = "connection_error"
    cause: str | None = None  # with the fix, where more is known than the status
    final: bool = False  # another try cannot help


class _ErrorResponse(openai.OpenAIError):
    """Takes a response past the SDK, which would read an error's body however long it is."""

    def __init__(self, response: Response) -> None:
        self.response = response


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK's dozen others would be merged for each request, only to be dropped."""
        return {"Content-Type": "application/json"}


class Connection:
    def __init__(self, spec: ServiceSettings, key: Key, *, proxy: str | None) -> None:
        if proxy:
            check_proxy(proxy)
        self._key = key
        self._url = spec.endpoint + spec.api_path
        http = openai.DefaultAioHttpClient(
            transport=_transport(spec.endpoint, proxy),
            trust_env=False,
            follow_redirects=False,
            event_hooks={"request": [self._set_headers], "response": [self._intercept_error]},
        )
        self._sdk = _Client(
            api_key="unused",  # `_set_headers` sends the real one, if there is one
            # Azure keeps files and batches beside its deployments.
            base_url=re.sub(r"(?<=/openai)/deployments/[^/]+$", "", spec.endpoint),
            default_query={"api-version": spec.api_version} if spec.api_version else None,
            http_client=http,
            max_retries=0,
            timeout=None,  # the SDK times each read, which a dripping reply passes
        )

    async def post(self, body: bytes, *, timeout: float) -> Response | NoResponse:
        """Ask for one completion. The SDK's typed `create` would take half as much CPU time again."""
        return await self.send(
            lambda sdk: sdk.post(self._url, content=body, cast_to=httpx2.Response, stream=True),
            timeout=timeout,
        )

    async def send(
        self, call: Call, *, timeout: float, limit: int = MAX_REPLY_BYTES
    ) -> Response | NoResponse:
        """No exception of the SDK's leaves, since it holds the key and the proxy's password."""
        try:
            async with asyncio.timeout(timeout):
                return await self._read(await call(self._sdk), limit)
        except _ErrorResponse as error:
            return error.response
        except TimeoutError:
            return NoResponse("timeout")
        except _NETWORK_ERRORS as error:
            return _explain(error)

    async def close(self) -> None:
        await self._sdk.close()

    async def _set_headers(self, request: httpx2.Request) -> None:
        kept = {name: value for name, value in request.headers.items() if name in _SDK_HEADERS}
        request.headers = httpx2.Headers(kept | _HEADERS | self._key.headers())

    async def _intercept_error(self, response: httpx2.Response) -> None:
        if not response.is_success:
            raise _ErrorResponse(await self._read(response, MAX_REPLY_BYTES))

    async def _read(self, response: httpx2.Response, limit: int) -> Response:
        content = bytearray()
        async with aclosing(response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                content += chunk
                if len(content) > limit:
                    return Response(response.status_code, response.headers, None, oversized=True)
        text = self._key.redact(content.decode(errors="replace"))
        try:
            return Response(response.status_code, response.headers, json.loads(text))
        except (ValueError, RecursionError):
            return Response(response.status_code, response.headers, text)


def _transport(endpoint: str, proxy: str | None) -> httpx2.AsyncBaseTransport:
    if any(address.lower().startswith("https:") for address in (endpoint, proxy or "")):
        trust = _trusted_authorities()
    else:
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts nobody, and loads nothing

    def session() -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(limit=0, ssl=trust)  # the sender sets the limit
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    return AiohttpTransport(verify=trust, proxy=httpx2.Proxy(proxy) if proxy else None, client=session)


def _trusted_authorities() -> ssl.SSLContext:
    """Those of SSL_CERT_FILE or SSL_CERT_DIR, else the system's own, which Python alone misses on a Mac."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        path = os.environ.get("SSL_CERT_FILE")
        if not path:
            raise
        why = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"Cannot use {path}, which SSL_CERT_FILE names: {why}.") from None


def _explain(error: BaseException) -> NoResponse:
    """By aiohttp's own error, since the SDK calls even a dropped connection a timeout."""
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "it is not valid").rstrip(".")
        fix = "If your organisation signs its own, set SSL_CERT_FILE to its authority's certificate"
        cause = f"cannot be trusted: the TLS certificate from {error.host} was refused ({why}). {fix}"
        return NoResponse(cause=cause, final=True)
    if isinstance(error, aiohttp.ClientSSLError):
        return NoResponse(cause=f"fails the TLS handshake. Check that {error.host} speaks https on that port")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        cause = _PROXY_REFUSALS.get(error.status, "is behind a proxy that cannot reach it. Check its address")
        return NoResponse(cause=f"(HTTP {error.status}) {cause}", final=error.status in _PROXY_REFUSALS)
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return NoResponse(cause="is behind a proxy that cannot be reached. Check the proxy's address")
    return NoResponse()
