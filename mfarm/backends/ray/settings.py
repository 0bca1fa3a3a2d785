"""The settings of a local model that runs on a Ray cluster."""

import re
from collections.abc import Mapping
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from pydantic import PositiveInt, field_validator

from mfarm.backends.guard import Destination, Guard
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import Backend
from mfarm.core.errors import InputError, missing_extra
from mfarm.core.options import option

_ADDRESS = re.compile(r"([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})")


class RaySettings(LocalSettings):
    purpose = "a local model on a Ray cluster; give its address with --ray"

    ray: str | None = option(None, "Run the model on this Ray cluster, as HOST:PORT.", metavar="ADDRESS")
    replicas: PositiveInt = option(1, "Ray: copies of the model.")

    @field_validator("ray")
    @classmethod
    def _host_and_port(cls, address: str) -> str:
        # Ray reads `local` as an order to start a cluster, and `auto` as any cluster, which no guard can check.
        found = _ADDRESS.fullmatch(address)
        if not (found and int(found[2]) < 2**16):
            raise ValueError("must be the HOST:PORT of a running cluster's head, such as 127.0.0.1:6379")
        return address

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        return super().claims(given) and given.get("ray") is not None

    def destinations(self) -> list[Destination]:
        return [Destination(str(self.ray), "the head of a Ray cluster")]

    def build(self, guard: Guard) -> Backend:
        if not find_spec("ray"):
            raise missing_extra("ray", "--ray")
        hosts = guard.allowed if guard.private else None
        backend: Backend = resolve_name("mfarm.backends.ray.backend:RayBackend")(self, hosts=hosts)
        return backend

    def engine(self) -> str:
        return self.backend  # a worker settles `auto`

    def announcement(self) -> str:
        return f"Loading {self.model} on the Ray cluster at {self.ray}."

    def for_replica(self) -> LocalSettings:
        """Kept to one node, since vLLM could otherwise place workers on nodes that the guard has not seen."""
        options = self.engine_options
        if options.get("distributed_executor_backend") not in (None, "uni", "mp") or "nnodes" in options:
            raise InputError(
                "With --ray, each replica stays on one node. Leave out the engine options "
                "distributed_executor_backend and nnodes."
            )
        if self.tensor_parallel > 1:
            options = {"distributed_executor_backend": "mp", **options}
        return LocalSettings(**self.model_dump(exclude={"ray", "replicas"}) | {"engine_options": options})
