"""A team's service under load: `python -m benchmarks.load [clients|workers]`. It needs PostgreSQL and Redis installed.

clients: many users submit at once and never retry; every job must be accepted and must pass.
workers: the same queue of fresh compilations, for one worker and for two, each held to a processor of its own.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.cluster import Cluster
from benchmarks.servers import Postgres, Redis
from npubolt.accounts import NewToken, NewUser
from npubolt.client import Client
from npubolt.errors import ApiError, NpuboltError

CASES = Path(__file__).parents[2] / "tests/cases"
SQUARE = {"square.mlir": (CASES / "square.mlir").read_text()}
SOFTMAX = {"softmax.py": (CASES / "softmax.py").read_text()}


@contextmanager
def team() -> Iterator[Cluster]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        Cluster(Path(folder), database_url=postgres.new_database(), broker_url=redis.url) as cluster,
    ):
        cluster.start_api()
        yield cluster


def clients(count: int, jobs: int) -> bool:
    def work(number: int) -> None:
        with Client(cluster.url, tokens[number], retry_seconds=0) as client:
            job_ids = []
            for index in range(number, jobs, count):
                began = time.monotonic()
                try:
                    job_ids.append(client.submit(files=SQUARE | {"number.txt": str(index)}).id)
                    latencies.append(time.monotonic() - began)
                except NpuboltError as error:
                    outcomes.append(f"HTTP {error.status}" if isinstance(error, ApiError) else "no answer")
            outcomes.extend([client.wait(job_id, 3600).status for job_id in job_ids])

    latencies: list[float] = []
    outcomes: list[str] = []
    with team() as cluster, cluster.store() as store:
        tokens = []
        for number in range(count):
            user = store.people.add_user(NewUser(name=f"user{number}")).name
            store.people.set_member("default", user, "member")
            tokens.append(store.tokens.issue(user, NewToken(name="load")).secret)
        cluster.until_ready(cluster.start("worker"), cluster.start("worker"))
        began = time.monotonic()
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(work, range(count)))
        seconds = time.monotonic() - began
        stored = store.jobs.census()[0]
        faults = cluster.log("serve").count('"status": 5')
    print(f"{count} clients, {jobs:,} jobs: {dict(Counter(outcomes))}; in the database {stored}; {faults} answers 5xx")
    print(f"{jobs / seconds:.1f} jobs a second; a submission took {statistics.median(latencies):.2f} s", end=" ")
    print(f"(median), at most {max(latencies):.2f} s")
    return stored == Counter(outcomes) == {"passed": jobs} and not faults


def workers(jobs: int) -> bool:
    def drain(client: Client, count: int) -> float:
        job_ids = [client.submit(files=SOFTMAX, no_cache=True).id for _ in range(count)]
        done = [client.wait(job_id) for job_id in job_ids]
        assert {job.status for job in done} == {"passed"}, done
        return (max(job.finished_at or job.created_at for job in done) - done[0].created_at).total_seconds()

    seconds = []
    with team() as cluster, cluster.client() as client:
        for processor in sorted(os.sched_getaffinity(0))[:2]:
            cluster.until_ready(cluster.start("worker", processor=processor))
            drain(client, 4)  # first uses load files
            seconds.append(drain(client, jobs))
    one, two = seconds
    print(f"{jobs} jobs: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast (goal: 1.7)")
    return one / two >= 1.7


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="?", choices=["clients", "workers"])
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--jobs", type=int, help="by default 1,000 for clients and 40 for workers")
    given = parser.parse_args()
    met = [clients(given.clients, given.jobs or 1000)] if given.only != "workers" else []
    met += [workers(given.jobs or 40)] if given.only != "clients" else []
    sys.exit(not all(met))
