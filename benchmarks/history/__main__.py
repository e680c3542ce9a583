"""A page of a long history against one of a short history: `python -m benchmarks.history`. It needs PostgreSQL.

The jobs are rows written straight into the tables. Both servers run at once and are asked in turn, over HTTP.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import httpx
from sqlalchemy import insert, text

from npubolt.models.accounts import NewToken, NewUser
from npubolt.models.request import JobSettings
from store.history.search_index import SearchTextRow, index_compilation, text_of
from store.store import Store
from store.tables import CompilationRow, JobCompilationRow, JobRow, LabelRow
from tests.support.cluster import Cluster
from tests.support.servers import Postgres, Redis

SHORT = 1_000
REPEATS = 30
PAGES = {
    "newest": "",
    "from the middle": "cursor={middle}",
    "one project": "project=p1",
    "failed": "status=failed",
    "one person": "person=user3",
    "one branch": "label=branch=main",
    "one kernel": "kernel=kernel1",
    "one old commit": "label=commit=0000000a",
    "text that no job has": "text=nowhere",
    "text that many have": "text=branch=main",
}


def fill(store: Store, count: int) -> str:
    """Returns the token of a user who is in three of five projects."""
    numbers = iter(range(count))
    settings = JobSettings().model_dump(mode="json")
    with store.database.write() as session:
        kernels = [{"id": n, "kernel": f"kernel{n}", "summary": {}, "passes": [], "dumps": []} for n in range(7)]
        session.execute(insert(CompilationRow), kernels)
        for kernel in kernels:
            index_compilation(session, CompilationRow(**kernel))
        while batch := list(islice(numbers, 5_000)):
            labels = {n: {"commit": f"{n // 10:08x}", "branch": f"topic{n}" if n % 3 else "main"} for n in batch}
            jobs = [
                {"id": f"{n:016x}", "name": f"kernel{n % 97}.py", "status": "passed" if n % 7 else "failed"}
                | {"person": f"user{n % 11}", "project": f"p{n % 5}", "target": settings["target"]}
                | {"settings": settings | {"labels": labels[n]}, "created_at": time.time(), "finished_at": time.time()}
                for n in batch
            ]
            session.execute(insert(JobRow), jobs)
            rows = [{"job_id": f"{n:016x}", "name": k, "value": v} for n in batch for k, v in labels[n].items()]
            session.execute(insert(LabelRow), rows)
            uses = [{"job_id": f"{n:016x}", "position": 0, "compilation_id": n % 7} for n in batch]
            session.execute(insert(JobCompilationRow), uses)
            texts = [{"job_id": job["id"], "text": text_of(JobRow(**job))} for job in jobs]
            session.execute(insert(SearchTextRow), texts)
        if not store.database.is_sqlite:
            session.execute(text("ANALYZE"))  # as autovacuum would have by now
    store.people.add_user(NewUser(name="reader"))
    for project in ("p0", "p1", "p2"):
        store.people.add_project(project)
        store.people.set_member(project, "reader", "viewer")
    return store.tokens.issue("reader", NewToken(name="benchmark")).secret


@contextmanager
def history(count: int, database_url: str | None, broker_url: str) -> Iterator[httpx.Client]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder), database_url=database_url or f"sqlite:///{folder}/db", broker_url=broker_url) as cluster,
    ):
        with cluster.store() as store:
            store.migrate()
            headers = {"Authorization": f"Bearer {fill(store, count)}"}
        cluster.start_api()
        with httpx.Client(base_url=f"{cluster.url}/api/v1", headers=headers, trust_env=False, timeout=60) as http:
            yield http


def compare(servers: dict[int, httpx.Client], title: str, query: str, repeats: int) -> float:
    times: dict[int, list[float]] = {count: [] for count in servers}
    for _ in range(repeats):
        for count, http in servers.items():
            began = time.perf_counter()
            http.get(f"/jobs?{query.format(middle=count // 2)}").raise_for_status()
            times[count].append(time.perf_counter() - began)
    short, long = (statistics.median(each) * 1000 for each in times.values())
    print(f"  {title:22} {short:7.1f} ms {long:7.1f} ms {long / short:6.2f} times")
    return long / short


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    sizes = SHORT, parser.parse_args().jobs
    ratios = []
    with Postgres() as postgres, Redis() as redis:
        for name, database in (("SQLite", lambda: None), ("PostgreSQL", postgres.new_database)):
            with ExitStack() as stack:
                servers = {count: stack.enter_context(history(count, database(), redis.url)) for count in sizes}
                print(f"{name}, with {sizes[0]:,} and {sizes[1]:,} jobs (median):")
                ratios += [compare(servers, title, query, REPEATS) for title, query in PAGES.items()]
    print(f"The slowest page takes {max(ratios):.2f} times as long (goal: 2).")
    sys.exit(max(ratios) > 2)
