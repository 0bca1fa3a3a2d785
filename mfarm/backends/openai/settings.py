"""The settings of a model behind an OpenAI-compatible API."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, field_validator, model_validator
from pydantic_core import from_json

from mfarm.backends.guard import Destination, Guard, host_of
from mfarm.backends.openai.logprobs import tokens_needed
from mfarm.backends.openai.proxy import proxy_for
from mfarm.backends.protocol import Abilities, Backend, ModelSettings, Prices
from mfarm.core.config import read_text
from mfarm.core.errors import InputError
from mfarm.core.names import short_hash
from mfarm.core.options import NameOrPath, option

OPENAI_URL = "https://api.openai.com/v1"
BATCH_PRICE_SHARE = 0.5
LEAST_TOKENS = 16  # the Responses API and some services take no smaller limit
_TIMEOUT, _WRITING_TIMEOUT = 60.0, 600.0  # seconds
_OPENAI_HOST = re.compile(r"([a-z]+\.)?api\.openai\.com")  # with or without a region
_AZURE_DOMAINS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
# Upper case only, so that a key pasted here by mistake is never repeated in a message.
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_CUSTOM_HEADER = re.compile(r"(?!host$|content-|transfer-encoding$)[a-z0-9_-]+", re.IGNORECASE)
# Strict, so that the guard and the HTTP client cannot read different hosts from one address.
_URL = re.compile(r"https?://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?(/[^\s\\]*)?")
_PRODUCTION = ("temperature", "response_format")
_FORMATS = ("text", "json_object", "json_schema")
_SCHEMA_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_SCHEMA_KEYS = {"properties", "enum", "anyOf", "oneOf", "allOf", "$ref"}


def _as_format(given: Any) -> dict[str, Any]:
    """A response format as the API takes it, from that or from a JSON schema."""
    if isinstance(given, dict):
        if given.get("type") in _FORMATS and (given["type"] != "json_schema" or given.get("json_schema")):
            return given
        if isinstance(given.get("schema"), dict):
            named = {key: value for key, value in given.items() if key != "type"}
            return {"type": "json_schema", "json_schema": {"name": "answer"} | named}
        if given.get("type") in _SCHEMA_TYPES or given.keys() & _SCHEMA_KEYS:
            return _as_format({"schema": given})
    raise ValueError("must be a JSON schema, or a whole `response_format` as the API takes it")


class ServiceSettings(ModelSettings):
    title = "Services"
    names = ("openai",)
    purpose = "a service; give one with --base-url"

    base_url: str | None = option(
        None, "An OpenAI-compatible API, ending in /v1.", metavar="URL", identity="hash"
    )
    api_key_env: str | None = option(None, "The environment variable that holds the key.")
    concurrency: PositiveInt = option(64, "The most requests in flight. A function gets 1, or 8 if async.")
    rpm: PositiveFloat | None = option(None, "The most requests a minute.", metavar="N")
    timeout: PositiveFloat | None = option(
        None,
        "For one request. Default: 60, or 600 for a written reply, and no limit for a function.",
        metavar="SECONDS",
    )
    batch: bool = option(False, "Use the Batch API: half the price, and up to a day for each batch.")
    batch_model: str | None = None  # Azure runs batches on a deployment of their own
    response_format: NameOrPath | dict[str, JsonValue] | None = option(
        None,
        "As in production: json_object, or a JSON file with the format or a schema.",
        metavar="FORMAT",
        identity="hash",
    )
    api_key_file: str | None = None  # read before each request, for a token that expires
    api_version: str | None = None  # Azure's deployment endpoints
    api: Literal["chat", "responses"] = "chat"
    headers_env: dict[str, str] = Field(default_factory=dict)  # for each header, the variable with its value
    prices: Prices | None = None
    request_fields: dict[str, JsonValue] = Field(default_factory=dict)
    label_tokens: PositiveInt = Field(default=1, exclude=True)  # set by `asked_for`

    @model_validator(mode="before")
    @classmethod
    def _lift_production_fields(cls, given: Any) -> Any:
        """Among the request fields, these mean what the settings of the same names mean."""
        if not isinstance(given, dict) or not isinstance(given.get("request_fields"), dict):
            return given
        fields = given["request_fields"]
        lifted = {name: fields[name] for name in _PRODUCTION if name in fields}
        for name, value in lifted.items():
            if given.get(name) not in (None, value):
                raise ValueError(f"{name} has another value in request_fields. Set it once")
        rest = {name: value for name, value in fields.items() if name not in lifted}
        return given | lifted | {"request_fields": rest}

    @field_validator("response_format")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        """Any other name is a file's, which `located` reads."""
        given = {"type": given} if given == "json_object" else given
        return _as_format(given) if isinstance(given, dict) else given

    @field_validator("backend")
    @classmethod
    def _no_engine(cls, name: str) -> str:
        if name not in ("auto", *cls.names):
            raise ValueError(f"base_url needs the openai backend, not {name}")
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.username is not None or parts.query or parts.fragment:
                raise ValueError("must hold no key, password or query; use api_key_env and api_version")
            if not _URL.fullmatch(url) or parts.port == 0:
                raise ValueError("must look like http://127.0.0.1:8000/v1 or https://host/v1")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not _VARIABLE.fullmatch(name):
            raise ValueError("must be the upper-case name of an environment variable, not the key itself")
        return name

    @field_validator("headers_env")
    @classmethod
    def _header_variables(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(map(_CUSTOM_HEADER.fullmatch, headers)):
            raise ValueError("must have headers' names as keys, and neither Host nor those of the content")
        if not all(map(_VARIABLE.fullmatch, headers.values())):
            raise ValueError("must give the upper-case name of an environment variable, not the value itself")
        return headers

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        return super().claims(given) or given.get("base_url") is not None

    def beside(self, folder: Path) -> Self:
        files = {name: getattr(self, name) for name in ("response_format", "api_key_file")}
        paths = {name: Path(file).expanduser() for name, file in files.items() if isinstance(file, str)}
        return self.model_copy(update={name: str((folder / path).absolute()) for name, path in paths.items()})

    def located(self) -> Self:
        name = self.response_format
        if not isinstance(name, str):
            return self
        try:
            found = _as_format(from_json(read_text(Path(name).expanduser())))  # it limits the nesting
        except ValueError as error:
            raise InputError(
                f"--response-format takes json_object or a JSON file, and {name} is neither: {error}"
            ) from None
        return self.model_copy(update={"response_format": found})

    def asked_for(self, labels: Sequence[str]) -> Self:
        return self if self.samples else self.model_copy(update={"label_tokens": self.tokens_for(labels)})

    def tokens_for(self, labels: Sequence[str]) -> int:
        """The length of a reply from which these labels' probabilities can be read."""
        needed = tokens_needed(labels)
        return max(needed, LEAST_TOKENS) if self.api == "responses" else needed

    @property
    def must_write(self) -> bool:
        return bool(self.production_fields)

    @property
    def production_fields(self) -> dict[str, Any]:
        """What the user set to match a deployed system. A service that refuses it is not audited without."""
        return {name: getattr(self, name) for name in _PRODUCTION if getattr(self, name) is not None}

    @property
    def endpoint(self) -> str:
        return (self.base_url or OPENAI_URL).rstrip("/")

    @property
    def api_path(self) -> str:
        return "/responses" if self.api == "responses" else "/chat/completions"

    @property
    def is_openai(self) -> bool:
        return self.endpoint.startswith("https:") and bool(_OPENAI_HOST.fullmatch(host_of(self.endpoint)))

    @property
    def is_azure(self) -> bool:
        return self.endpoint.startswith("https:") and host_of(self.endpoint).endswith(_AZURE_DOMAINS)

    @property
    def time_limit(self) -> float:
        """Seconds for one request. Dropping long replies would bias the sample, and pay for them again."""
        return self.timeout or (_WRITING_TIMEOUT if self.samples else _TIMEOUT)

    @property
    def time_scale(self) -> float:
        """Seconds, of which back-offs and the patience with a failing service are fractions."""
        return self.timeout or _TIMEOUT

    @property
    def proxy(self) -> str | None:
        return proxy_for(self.endpoint)

    def destinations(self) -> list[Destination]:
        on_the_way = [Destination(self.proxy, "the proxy that your environment names")] if self.proxy else []
        role = "where --batch stores them in files until mfarm deletes those" if self.batch else ""
        return [Destination(self.endpoint, role), *on_the_way]

    def build(self, guard: Guard) -> Backend:
        backend: Backend = resolve_name("mfarm.backends.openai.backend:OpenAIBackend")(self)
        return backend

    @property
    def abilities(self) -> Abilities:
        share = BATCH_PRICE_SHARE if self.batch else None
        tokens = self.max_tokens if self.samples else self.label_tokens
        return replace(super().abilities, prices=self.prices, max_output_tokens=tokens, batch_share=share)

    def identity(self) -> dict[str, Any]:
        found = super().identity()
        for name in ("base_url", "max_tokens"):  # these have places of their own
            found.pop(name, None)
        if self.response_format:  # as text, since the order of a schema's fields is the order of writing
            found["response_format"] = short_hash(json.dumps(self.response_format))
        # Only a hash of the extra fields, since a router may take a key among them.
        extra_fields = short_hash(self.request_fields)
        found |= {"backend": "openai", "endpoint": self.endpoint, "request_fields": extra_fields}
        if self.samples:
            found["max_tokens"] = self.max_tokens
        if self.api != "chat":
            found["api"] = self.api
        return found

    def announcement(self) -> str:
        return f"Probing {self.endpoint}."
