"""Joining a Ray cluster that is already running, and leaving this process as it was."""

import faulthandler
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout

import ray

from mfarm.backends.guard import host_of, is_this_machine
from mfarm.backends.local.hub import first_line
from mfarm.backends.ray.loopback import staying_on_loopback
from mfarm.core.errors import InputError
from mfarm.core.process import environment, log_level

_CONNECT_SECONDS = 3
_TRIAL_SECONDS = 60
# Ray retries a wrong address for many minutes, and reads these limits only when it is imported.
_SHORT_WAITS = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_gcs_rpc_server_connect_timeout_s": "2",
    "RAY_py_gcs_connect_timeout_s": "3",
    "RAY_gcs_server_request_timeout_seconds": "4",
}
_ADDRESS_ADVICE = "Give the address that `ray start --head` printed; mfarm starts no cluster."


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Joins the cluster for the block. A connection that the caller's own program made is used, and left open."""
    with ExitStack() as stack:
        # Ray prints news of a lost node on stdout, whatever log_to_driver says.
        stack.enter_context(redirect_stdout(sys.stderr))
        if ray.is_initialized():
            _require_same_cluster(address)
        else:
            _require_open_port(address)
            _try_joining_in_a_child_process(address)
            stack.enter_context(_joined(address))
        yield


def _require_same_cluster(address: str) -> None:
    current = ray.get_runtime_context().gcs_address
    if current != address:
        raise InputError(
            f"This program is already connected to Ray at {current}, not {address}. "
            "Give that address, or call ray.shutdown() first."
        )


def _require_open_port(address: str) -> None:
    target = (host_of(address), int(address.rpartition(":")[2]))
    try:
        socket.create_connection(target, timeout=_CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({first_line(error)}). {_ADDRESS_ADVICE}"
        ) from None


def _try_joining_in_a_child_process(address: str) -> None:
    """Try the cluster from a new process, which alone can be given short waits or be stopped while Ray retries."""
    command = [sys.executable, "-P", "-m", __name__, address]
    variables = {**_SHORT_WAITS, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        trial = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=_TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        raise _cannot_join(address, f"no answer in {_TRIAL_SECONDS} seconds") from None
    if trial.returncode:
        last_words = trial.stderr.strip().rpartition("\n")[2]
        raise InputError(trial.stdout.strip()) if trial.stdout else _cannot_join(address, last_words)


@contextmanager
def _joined(address: str) -> Iterator[None]:
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONBREAKPOINT": os.environ.get("PYTHONBREAKPOINT")}
    with ExitStack() as stack:
        # ray.init takes over breakpoint() and Ray's logger, and turns the fault handler on.
        stack.enter_context(environment(variables))
        stack.enter_context(log_level(logging.getLogger("ray"), logging.ERROR))
        if not faulthandler.is_enabled():
            stack.callback(faulthandler.disable)
        stack.callback(ray.shutdown)
        _join(address)
        yield


def _join(address: str) -> None:
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        with staying_on_loopback() if is_this_machine(host_of(address)) else nullcontext():
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # a refused token, another version of Ray, another cluster's node
        reason = str(error.__cause__ or error) or str(error.__context__)
        raise _cannot_join(address, reason) from error
    finally:
        if on_sigterm is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def _cannot_join(address: str, reason: str) -> InputError:
    if "Failed to connect to GCS" in reason:
        return InputError(f"What answers at {address} is not the head of a Ray cluster. {_ADDRESS_ADVICE}")
    return InputError(
        f"Cannot join the Ray cluster at {address} ({' '.join(reason.split()).rstrip('.')}). Check that this is "
        "the address that `ray start --head` printed. If this machine is not one of its nodes, run: "
        f"ray start --address {address} --num-cpus 0 --num-gpus 0"
    )


if __name__ == "__main__":  # the child process, which prints why it cannot join, or nothing
    try:
        with redirect_stdout(sys.stderr), _joined(sys.argv[1]):
            pass
    except InputError as refusal:
        print(refusal)
        sys.exit(2)
