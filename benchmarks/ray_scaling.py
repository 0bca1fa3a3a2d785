"""How a run scales over Ray replicas, and where the driver saturates.

A simulation: each replica sleeps for a fixed time per prompt in place of a model. The prompts, the runner,
the cluster (on loopback) and the store are real.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from mfarm.api.options import RunSettings
from mfarm.api.run import prepare
from mfarm.backends.protocol import Loaded, Reply
from mfarm.backends.ray.backend import RayBackend
from mfarm.backends.ray.connection import connected
from mfarm.backends.ray.replica import Replica
from mfarm.backends.registry import Loader
from mfarm.runs.folder import open_experiment
from mfarm.runs.runner import execute

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.ray_cluster import add_node, ray_cluster

SECONDS_PER_PROMPT = 0.005
CASES_PER_REPLICA = 6


def sleeper(latency):
    class Sleeper(Replica):
        def settle(self, spec):
            return spec.model_copy(update={"backend": "transformers"})

        def survey(self, spec, groups):
            return 1, groups[0]

        def start(self, spec, groups, reader):
            return Loaded({"backend": "transformers", "dtype": "float32"}, "cpu")

        def ask(self, groups):
            prompts = [prompt for group in groups for prompt in group]
            time.sleep(latency * len(prompts))
            return [Reply(prompt, logprobs=[("yes", -0.7), ("no", -0.7)]) for prompt in prompts]

    return Sleeper


class Timed(RayBackend):
    """From the first prompt rendered for asking to the last answer stored."""

    def ask(self, groups):
        began, cpu, self.prompts = time.perf_counter(), time.process_time(), 0
        for answers in super().ask(groups):
            self.prompts += len(answers)
            yield answers
        self.rate = self.prompts / (time.perf_counter() - began)
        self.cpu_rate = self.prompts / (time.process_time() - cpu)


class Holding(Loader):
    def __init__(self, backend):
        super().__init__()
        self.backend = backend

    def get(self, *_, **__):
        return self.backend


def measure(address, *, replicas, latency, **options):
    with tempfile.TemporaryDirectory() as folder:
        options |= {"task": "triage", "ray": address, "replicas": replicas, "progress": False}
        run = prepare(RunSettings.of(options), dry_run=False)
        with closing(Timed(run.model, replica=sleeper(latency))) as backend:
            backend.start([], run.plan.outcome)
            cpu = time.process_time()
            experiment = open_experiment(run.plan, run.model, Path(folder), typed_name="sleeper")
            execute(experiment, Holding(backend), run.guard, run.settings.asking)
            return backend, backend.prompts / (time.process_time() - cpu)


def main():
    with ray_cluster(cpus=4) as cluster:
        add_node(cluster, cpus=4)
        with connected(cluster.address):
            print("replicas  prompts  prompts/s  efficiency")
            single = None
            for replicas in (1, 2, 4, 8):
                run, _ = measure(
                    cluster.address,
                    replicas=replicas,
                    latency=SECONDS_PER_PROMPT,
                    limit=CASES_PER_REPLICA * replicas,
                    placebo_grids=4,
                )
                prompts, rate, single = run.prompts, run.rate, single or run.rate
                print(f"{replicas:8} {prompts:8,} {rate:10,.0f} {rate / replicas / single:11.0%}", flush=True)
            run, whole = measure(cluster.address, replicas=2, latency=0, placebo_grids=4)
            print(f"No latency, {run.prompts:,} prompts: {run.rate:,.0f} prompts/s while asking.")
            # These two hardly depend on what else the machine is doing.
            print(f"Per second of the driver's CPU time: {run.cpu_rate:,.0f} while asking,")
            print(f"{whole:,.0f} with the passes that count, check and record the prompts beforehand.")


if __name__ == "__main__":
    main()
