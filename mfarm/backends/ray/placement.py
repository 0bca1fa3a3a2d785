"""Which nodes of a cluster run the replicas. Plain arithmetic: nothing here imports Ray."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from mfarm.backends.guard import is_allowed
from mfarm.backends.ray.settings import RaySettings
from mfarm.core.errors import InputError, counted, listed


@dataclass(frozen=True)
class Node:
    """A machine of the cluster, with its resources by Ray's names, such as CPU and GPU."""

    id: str
    address: str
    total: Mapping[str, float]
    free: Mapping[str, float]


@dataclass(frozen=True)
class Placement:
    """Where one replica runs, and what it takes there."""

    node: Node
    cpus: int
    gpus: int


def may_use(node: Node, *, own_address: str, hosts: Collection[str] | None) -> bool:
    """`hosts` are the other machines that may see the prompts; None means any."""
    return hosts is None or is_allowed(node.address, [*hosts, own_address])


def place_replicas(
    spec: RaySettings, usable: Sequence[Node], *, barred: Sequence[Node] = ()
) -> list[Placement] | None:
    """Spreads the replicas over the nodes. None if the cluster is large enough, but too busy just now."""
    # Barred nodes count here: leaving out the GPUs must not quietly move the run to CPUs.
    has_gpus = any(node.total.get("GPU") for node in (*usable, *barred))
    gpus = spec.tensor_parallel if has_gpus and spec.device not in ("cpu", "mps") else 0
    room = sum(_capacity(node.total, gpus) for node in usable)
    if room < spec.replicas:
        raise _too_small(spec, room, gpus, [node for node in barred if _capacity(node.total, gpus)])
    places = sorted(
        (turn, index) for index, node in enumerate(usable) for turn in range(_capacity(node.free, gpus))
    )
    if len(places) < spec.replicas:
        return None
    taken = Counter(index for _, index in places[: spec.replicas])
    return [
        Placement(usable[index], cpus=1 if gpus else int(usable[index].free["CPU"]) // count, gpus=gpus)
        for index, count in taken.items()
        for _ in range(count)
    ]


def _capacity(resources: Mapping[str, float], gpus: int) -> int:
    """How many replicas fit, each with a CPU and `gpus` GPUs."""
    cpus = int(resources.get("CPU", 0))
    return min(cpus, int(resources.get("GPU", 0)) // gpus) if gpus else cpus


def _too_small(spec: RaySettings, room: int, gpus: int, barred: Sequence[Node]) -> InputError:
    each = f"{counted(gpus, 'GPU')} and a CPU on one node" if gpus else "a CPU"
    problem = (
        f"The Ray cluster has room for {room} of {counted(spec.replicas, 'replica')}; each needs {each}."
    )
    if barred:
        return InputError(
            f"{problem} Your cases may not go to {listed(sorted({node.address for node in barred}))}, and "
            "nothing was sent. Name each node that may have them with --allow-remote, or lower --replicas."
        )
    return InputError(f"{problem} Lower --replicas, or add nodes.")
