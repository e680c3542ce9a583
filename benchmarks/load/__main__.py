"""A team's service under load: `python -m benchmarks.load [NAME]`. It needs PostgreSQL and Redis installed.

clients: many users submit at once and never retry; every job must be accepted and must pass.
workers: the same queue of fresh compilations, for one worker and for two, each held to a processor of its own.
shards: one suite, whole on one worker and then in shards on two, each held to a processor of its own.
sizes: the memory and disk that the service and its jobs take.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from npubolt.errors import ApiError, NpuboltError
from npubolt.http.client import Client
from npubolt.models.accounts import NewToken, NewUser
from npubolt.models.result import UNFINISHED
from tests.support.cluster import Cluster
from tests.support.servers import Postgres, Redis

CLIENTS = 50
CASES = Path(__file__).parents[2] / "tests/cases"
SQUARE = {"square.mlir": (CASES / "square.mlir").read_text()}
SOFTMAX = {"softmax.py": (CASES / "softmax.py").read_text()}
SUITE = {"test_softmax.py": Path(__file__).with_name("suite.py").read_text()}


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


def clients(jobs: int) -> bool:
    def work(number: int) -> None:
        with Client(cluster.url, tokens[number], retry_seconds=0) as client:
            job_ids = []
            for index in range(number, jobs, CLIENTS):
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
        for number in range(CLIENTS):
            user = store.people.add_user(NewUser(name=f"user{number}")).name
            store.people.set_member("default", user, "member")
            tokens.append(store.tokens.issue(user, NewToken(name="load")).secret)
        cluster.until_ready(cluster.start("worker"), cluster.start("worker"))
        began = time.monotonic()
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(work, range(CLIENTS)))
        seconds = time.monotonic() - began
        stored = store.jobs.census()[0]
        faults = cluster.log("serve").count('"status": 5')
    print(f"{CLIENTS} clients, {jobs:,} jobs: {dict(Counter(outcomes))}; stored {stored}; {faults} answers 5xx")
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


def shards(tests: int) -> bool:
    def run(client: Client, count: int, shards: int | None) -> float:
        """Without the cache, so that both sides compile every kernel. The wait in the queue counts."""
        job = client.submit(files=SUITE, env={"TESTS": str(count)}, shards=shards, no_cache=True, wait=600)
        assert job.finished_at and job.status == "passed", job.findings
        assert len({test.name for test in job.tests}) == len(job.tests) == len(job.launches) == count
        return (job.finished_at - job.created_at).total_seconds()

    first, second = sorted(os.sched_getaffinity(0))[:2]
    with team() as cluster, cluster.client() as client:
        cluster.until_ready(cluster.start("worker", processor=first, slots=1))
        run(client, 2, None)  # first uses load files
        one = run(client, tests, None)
        cluster.until_ready(cluster.start("worker", processor=second, slots=1))
        run(client, 2, 2)
        two = run(client, tests, 2)
    print(f"{tests} tests: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast (goal: 1.7)")
    return one / two >= 1.7


def sizes(jobs: int) -> bool:
    def megabytes(pid: int) -> float:
        """Of the process and all that it started, with the pages that they share counted once."""
        total, first = 0, psutil.Process(pid)
        for process in [first, *first.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    def stored() -> tuple[int, int]:
        with store.database.engine.connect() as connection:
            database = connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one()
        return store.blobs.stored_bytes(), database

    with team() as cluster, cluster.client() as client, cluster.store() as store:
        cluster.until_ready(worker := cluster.start("worker"))
        idle = peak = megabytes(worker.pid)
        for kind, names in (("a new kernel", range(jobs)), ("a kernel from the cache", [0] * jobs)):
            before = stored()
            for number in names:
                # Under another name, no file of a compilation is one that the store already has.
                job = client.submit(
                    files={"a.py": re.sub(r"softmax(?=\(x_ptr|\[)", f"k{number}", SOFTMAX["softmax.py"])}
                )
                while (job := client.job(job.id)).status in UNFINISHED:
                    peak = max(peak, megabytes(worker.pid))
                assert job.status == "passed", job.findings
            files, rows = ((now - then) / jobs / 1000 for now, then in zip(stored(), before, strict=True))
            print(f"A job with {kind} stores {files:.0f} kB of files and {rows:.0f} kB in the database")
        print(f"An idle worker takes {idle:.0f} MB, and {peak - idle:.0f} MB more with one job")
        print(f"The API takes {megabytes(cluster.processes[0].pid):.0f} MB")
    return True


BENCHMARKS = {"clients": (clients, 1000), "workers": (workers, 40), "shards": (shards, 60), "sizes": (sizes, 40)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="?", choices=list(BENCHMARKS))
    parser.add_argument("--jobs", type=int, help="by default 1,000 for clients, 60 (tests) for shards, or else 40")
    given = parser.parse_args()
    met = [run(given.jobs or jobs) for name, (run, jobs) in BENCHMARKS.items() if given.only in (None, name)]
    sys.exit(not all(met))
