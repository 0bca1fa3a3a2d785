"""Runs a local backend as replicas on a Ray cluster."""

import logging
import time
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import ray
from ray._private.state import available_resources_per_node
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mfarm.backends.local.writing import FIRST_BATCH, FULL_GPU, pieces
from mfarm.backends.protocol import Groups, Loaded, Reader, Reply
from mfarm.backends.ray.connection import connected
from mfarm.backends.ray.placement import Node, Placement, may_use, place_replicas
from mfarm.backends.ray.replica import CallResult, Portion, Replica
from mfarm.backends.ray.settings import RaySettings
from mfarm.core.errors import InputError, UnfinishedRunError, counted, listed
from mfarm.core.prompt import Prompt
from mfarm.core.version import __version__

log = logging.getLogger(__name__)

_TASKS_PER_REPLICA = 2  # one waits while one runs, so that a replica never waits for the driver
_TASK_SECONDS = 0.5
_MOST_PROMPTS = 2048
_BOOT_SECONDS = 120

_BUSY_SECONDS = 20


@dataclass(eq=False)
class Member:
    """A replica's Ray actor, and the address of its node."""

    actor: Any
    node: str


class ReplicaPool:
    """The replicas that are still alive. It shares work among them, and does a lost one's share again."""

    def __init__(self, placements: Sequence[Placement], replica: type[Replica]) -> None:
        remote: Any = ray.remote(replica)
        self.members = [_launch(remote, placement) for placement in placements]
        self._logged_notices: set[tuple[int, str]] = set()

    def wait_until_up(self) -> None:
        for member in self.members:
            try:
                version = ray.get(member.actor.call.remote("version"), timeout=_BOOT_SECONDS).result()
            except RayError as error:
                raise InputError(
                    f"No replica started on the Ray node {member.node} ({_last_line(error)}). Check that "
                    f"mfarm {__version__} is installed there, and that no other job took its resources."
                ) from error
            if version != __version__:
                raise InputError(
                    f"The Ray node {member.node} has mfarm {version}. Install {__version__} there."
                )

    def ask(self, calls: dict[Member, tuple[Any, ...]]) -> dict[Member, Any]:
        """Each member's own call, all at once. One that is lost is left out."""
        asked = {member: member.actor.call.remote(*call) for member, call in calls.items()}
        results = {member: self._receive(member, task) for member, task in asked.items()}
        return {member: returned.result() for member, returned in results.items() if returned}

    def ask_one(self, *call: Any) -> Any:
        while True:
            member = self.members[0]
            answers = self.ask({member: call})
            if member in answers:  # or it was lost, and the next one is asked
                return answers[member]

    def share(self, groups: Groups, *call: Any, least: int = 1) -> Generator[Any, None, None]:
        """Make `call` on whole groups, `least` prompts or more at a time, and yield the results as they come."""
        source = filter(None, groups)
        lost_work: deque[Sequence[Prompt]] = deque()
        running: dict[Any, tuple[Member, Portion]] = {}
        sizes = dict.fromkeys(self.members, least)
        while True:
            for member in self._ready_for_work(running.values()):
                if part := _take(lost_work, source, sizes[member]):
                    running[member.actor.call.remote(*call, part)] = member, part
            if not running:
                return
            [task], _ = ray.wait(list(running))
            member, part = running.pop(task)
            if returned := self._receive(member, task):
                sizes[member] = max(least, _next_size(sum(map(len, part)), returned.seconds))
                yield returned.result()
            else:
                lost_work.extend(part)

    def close(self) -> None:
        while self.members:
            ray.kill(self.members.pop().actor)

    def _ready_for_work(self, running: Iterable[tuple[Member, Portion]]) -> list[Member]:
        """Each member once for every further task that it may take, the idle ones first."""
        busy = [member for member, _ in running]
        return [m for turn in range(_TASKS_PER_REPLICA) for m in self.members if busy.count(m) <= turn]

    def _receive(self, member: Member, task: Any) -> CallResult | None:
        try:
            returned: CallResult = ray.get(task)
        except RayTaskError:
            raise
        except RayError as error:
            self._lose(member, error)
            return None
        for notice in returned.notices:
            if notice not in self._logged_notices:
                self._logged_notices.add(notice)
                log.log(notice[0], "%s", notice[1])
        return returned

    def _lose(self, member: Member, error: RayError) -> None:
        if member not in self.members:
            return
        self.members.remove(member)
        ray.kill(member.actor)  # one that is only out of reach would keep its GPU
        if not self.members:
            raise UnfinishedRunError(f"Every Ray replica was lost ({_last_line(error)}).") from error
        log.warning(
            "A replica on %s was lost. Its share goes to the %s left.",
            member.node,
            counted(len(self.members), "replica"),
        )


def _launch(remote: Any, placement: Placement) -> Member:
    # Pinned and never restarted, so that no prompt reaches a node that the guard has not seen.
    pinned = NodeAffinitySchedulingStrategy(placement.node.id, soft=False)
    resources = {"num_cpus": placement.cpus, "num_gpus": placement.gpus}
    actor = remote.options(scheduling_strategy=pinned, max_restarts=0, **resources).remote()
    return Member(actor, placement.node.address)


def _take(lost_work: deque[Sequence[Prompt]], source: Iterator[Sequence[Prompt]], size: int) -> Portion:
    part: Portion = []
    while size > 0 and (group := lost_work.popleft() if lost_work else next(source, None)):
        part.append(group)
        size -= len(group)
    return part


def _next_size(prompts: int, seconds: float) -> int:
    """The size of the next task. It grows by steps, since one quick task may have been luck."""
    return min(int(prompts * _TASK_SECONDS / max(seconds, 1e-6)), 4 * prompts, _MOST_PROMPTS) or 1


def _last_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1].strip().rstrip(".")[:300]


class RayBackend:
    def __init__(
        self, spec: RaySettings, *, hosts: Collection[str] | None = (), replica: type[Replica] = Replica
    ) -> None:
        """`hosts` are the other machines that may see the prompts; None means any."""
        self._spec, self._hosts, self._replica = spec, hosts, replica
        self._local = spec.for_replica()
        self._open = ExitStack()
        self._pool: ReplicaPool | None = None
        self._least_prompts = 1  # in a task

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        if self._pool is None or not self._pool.members:
            self.close()
            self._pool = self._launch()
        # Each prompt goes to one replica, and only the longest one's group to all.
        most_tokens = 0
        sample: Portion = []
        for tokens, group in self._pool.share(groups, "survey", self._local):
            if tokens > most_tokens:
                most_tokens, sample = tokens, [group]
        loaded = self._load(self._pool, sample, reader)
        if self._spec.samples and loaded.device != "cpu":
            # Even one reply outlasts _TASK_SECONDS, so the tasks would never grow.
            self._least_prompts = FULL_GPU
        return loaded

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        if self._pool is None or not self._pool.members:
            raise RuntimeError("Call start() before ask().")
        if self._spec.samples:  # a case with all its samples would keep a replica silent for too long
            groups = (piece for group in groups for piece in pieces(group, size=FIRST_BATCH))
        yield from self._pool.share(groups, "ask", least=self._least_prompts)

    def close(self) -> None:
        self._pool = None
        self._open.close()

    def _launch(self) -> ReplicaPool:
        self._open.enter_context(connected(str(self._spec.ray)))
        pool = ReplicaPool(self._placements(), self._replica)
        self._open.callback(pool.close)
        pool.wait_until_up()
        identity = self._local.identity()
        pool.ask({member: ("check", self._local, identity, member.node) for member in pool.members})
        self._local = pool.ask_one("settle", self._local)
        nodes = listed(sorted({member.node for member in pool.members}))
        log.info("%s with %s, on %s.", counted(len(pool.members), "replica"), self._local.backend, nodes)
        return pool

    def _placements(self) -> list[Placement]:
        deadline = time.monotonic() + _BUSY_SECONDS
        this_address = ray.util.get_node_ip_address()
        while time.monotonic() < deadline:
            nodes = _nodes()
            usable = [node for node in nodes if may_use(node, own_address=this_address, hosts=self._hosts)]
            barred = [node for node in nodes if node not in usable]
            placements = place_replicas(self._spec, usable, barred=barred)
            if placements:
                return placements
            time.sleep(0.2)
        raise UnfinishedRunError(
            f"Other jobs hold the Ray cluster, which has no room for {counted(self._spec.replicas, 'replica')} "
            "now. Wait, or lower --replicas."
        )

    def _load(self, pool: ReplicaPool, sample: Portion, reader: Reader) -> Loaded:
        """One replica loads first, and so settles an `auto` dtype for the rest."""
        loaded: Loaded = pool.ask_one("start", self._local, sample, reader)
        self._local = self._local.model_copy(update={"dtype": loaded.identity["dtype"]})
        others = pool.ask(dict.fromkeys(pool.members[1:], ("start", self._local, sample, reader)))
        for member, other in others.items():
            first, second = (each.identity | {"device": each.device} for each in (loaded, other))
            for name in first:
                if second[name] != first[name]:
                    raise InputError(
                        f"The Ray node {member.node} loaded the model with {name} {second[name]}, and another with "
                        f"{first[name]}. Give the nodes the same software and model files."
                    )
        return loaded


def _nodes() -> list[Node]:
    # Ray marks this for developers, like ray.nodes(), but exports only its sum over the cluster.
    free = available_resources_per_node()
    return [
        Node(node["NodeID"], node["NodeManagerAddress"], node["Resources"], free.get(node["NodeID"], {}))
        for node in ray.nodes()
        if node["Alive"]
    ]
