"""A real Ray cluster whose processes talk to nothing but 127.0.0.1."""

import os
import tempfile
import time
from contextlib import contextmanager
from unittest.mock import patch

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Without this, each process finds its address with a socket towards a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "OMP_NUM_THREADS": "1",
}
_SYSTEM = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 4,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
}


@contextmanager
def ray_cluster(*, cpus):
    """Yields Ray's Cluster with its head node. Leaving ends the processes that it started, and no others."""
    # Not under pytest's folder: the path of a Unix socket has at most 107 characters.
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder,
        patch.dict(os.environ, _ENVIRONMENT, RAY_TMPDIR=folder),
    ):
        from ray._private import ray_constants
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        cluster = Cluster(enable_token_auth=False)
        try:
            # Even with the dashboard and the usage statistics off, that server asks cloud metadata services.
            with patch.object(Node, "start_api_server"):
                add_node(cluster, cpus=cpus, _system_config=_SYSTEM, no_monitor=True)
            with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
                yield cluster
        finally:
            for node in [*cluster.worker_nodes]:
                kill_node(cluster, node)
            cluster.shutdown()


def add_node(cluster, *, cpus, gpus=0, **options):
    from ray._private import ray_constants

    with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        return cluster.add_node(
            num_cpus=cpus,
            num_gpus=gpus,
            node_ip_address="127.0.0.1",
            include_dashboard=False,
            include_log_monitor=False,
            resources={"TPU": 0},  # or Ray looks for one, and asks a metadata service about it
            **options,
        )


def kill_node(cluster, node):
    """Returns once the head knows, since until then it still offers the node to the next test."""
    from ray._raylet import GcsClient

    cluster.remove_node(node, allow_graceful=False)
    head, deadline = GcsClient(address=cluster.address), time.monotonic() + 60
    while any(
        info.node_id.hex() == node.node_id and info.state == info.ALIVE
        for info in head.get_all_node_info().values()
    ):
        assert time.monotonic() < deadline
        time.sleep(0.05)
