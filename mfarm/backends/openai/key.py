"""The key of a service: where it comes from, who may get it, and in which header."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mfarm.backends.guard import host_of, is_this_machine
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.config import read_text
from mfarm.core.errors import InputError

_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_WEB_TOKEN = re.compile(r"eyJ[\w-]*\.[\w-]+\.[\w-]+")  # what Entra issues
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, such as EMPTY


class Key:
    def __init__(self, spec: ServiceSettings) -> None:
        _check_base_url_variable(spec)
        self._spec = spec
        self._value = find_key(spec)
        self._custom = {header.lower(): _header_value(name) for header, name in spec.headers_env.items()}
        self._secrets = {self._value or "", *self._custom.values()}
        self._account = {}
        if spec.is_openai:
            self._account = {header: _variable(name) for header, name in _ACCOUNT.items() if _variable(name)}

    def headers(self) -> dict[str, str]:
        if self._spec.api_key_file:
            with suppress(InputError):  # the file is empty for a moment while its token is renewed
                self._value = find_key(self._spec)
            self._secrets.add(self._value or "")
        if not self._value:
            return self._custom
        if self._spec.api_version and not _WEB_TOKEN.fullmatch(self._value):
            return {"api-key": self._value, **self._custom}
        return {"authorization": f"Bearer {self._value}", **self._account, **self._custom}

    def redact(self, text: str) -> str:
        """Some servers repeat the headers that they were sent."""
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text


def find_key(spec: ServiceSettings) -> str | None:
    """A company's key goes to no other company unless the model's settings name its variable."""
    if spec.api_key_env:
        return _required(spec.api_key_env)
    if spec.api_key_file:
        return _read_key(Path(spec.api_key_file).expanduser())
    if spec.is_openai:
        return _required("OPENAI_API_KEY")
    if spec.is_azure:
        return _variable("AZURE_OPENAI_API_KEY") or None
    if is_this_machine(host_of(spec.endpoint)):
        return _variable("OPENAI_API_KEY") or None
    return None


def _check_base_url_variable(spec: ServiceSettings) -> None:
    """Whoever sets OPENAI_BASE_URL keeps that service's key in OPENAI_API_KEY, and expects to reach it."""
    named = os.environ.get("OPENAI_BASE_URL", "").strip()
    if spec.is_openai and named and host_of(named) != host_of(spec.endpoint):
        raise InputError(
            f"OPENAI_BASE_URL names {host_of(named)}, but this model is at {host_of(spec.endpoint)}. Nothing "
            "was sent. Give that address as --base-url, with --api-key-env, or unset OPENAI_BASE_URL."
        )


def _read_key(path: Path) -> str:
    if not path.is_file():  # the name is not repeated, in case it is the key itself
        raise InputError("api_key_file names no file. Give the path of one that holds the key.")
    key = _checked(read_text(path), path)
    if not key:
        raise InputError(f"{path} is empty. Put the service's key in it.")
    return key


def _required(name: str) -> str:
    key = _variable(name)
    if not key:
        raise InputError(f"The environment variable {name} is not set. Put the service's key in it.")
    return key


def _header_value(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise InputError(f"The environment variable {name} is not set. Put the header's value in it.")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"The header's value in {name} has an unusual character in it. Set it again.")
    return value


def _variable(name: str) -> str:
    return _checked(os.environ.get(name, ""), name)


def _checked(text: str, source: object) -> str:
    key = text.strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"The key in {source} has a space or an unusual character in it. Set it again.")
    return key
