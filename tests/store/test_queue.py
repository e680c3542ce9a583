from concurrent.futures import ThreadPoolExecutor

import pytest

from npubolt.models.events import StatusChange, Stdout
from npubolt.models.result import Finding, Launch, TestResult
from store.work.attempt import LeaseLost
from tests.store.samples import add_compilation, blob_files, expire_leases, submit


def test_jobs_are_claimed_oldest_first(store):
    job_ids = [submit(store) for _ in range(3)]
    assert [store.queue.claim().job_id for _ in job_ids] == job_ids
    assert store.queue.claim() is None


def test_each_job_goes_to_one_of_many_claimants(store):
    job_ids = [submit(store) for _ in range(30)]
    with ThreadPoolExecutor(6) as pool:
        attempts = list(pool.map(lambda _: store.queue.claim(), range(40)))
    assert sorted(attempt.job_id for attempt in attempts if attempt) == sorted(job_ids)


def test_the_worker_gets_the_files_unchanged(store, tmp_path):
    files = {"add.py": "\ufeff# 加法\r\n".encode(), "数据/x y.bin": bytes(range(256)), "empty": b""}
    submit(store, files, options={"a": True, "b": 1, "c": "1"})
    attempt = store.queue.claim()
    attempt.write_files(tmp_path / "job")
    assert {name: (tmp_path / "job" / name).read_bytes() for name in files} == files
    assert repr(attempt.settings.options) == "{'a': True, 'b': 1, 'c': '1'}"


def test_appended_results_are_stored_in_order_by_the_next_write(store):
    job_id = submit(store)
    attempt = store.queue.claim()
    test = TestResult(name="test_add", outcome="passed")
    launches = [Launch(kernel="add", grid=(n, 1, 1), compilation=0) for n in range(3000)]
    for item in ("a", "b\0", test, "c", *launches):
        attempt.append(item)
    assert store.jobs.get(job_id).stdout == ""
    attempt.finish("passed")
    job = store.jobs.get(job_id)
    assert (job.status, job.stdout, job.tests, job.launches) == ("passed", "ab\0c", [test], launches)
    assert job.created_at <= job.started_at <= job.finished_at
    events, ended = store.jobs.events(job_id, after=2, limit=3)
    assert ([event.data for event in events], ended) == ([Stdout(text="ab\0"), test, Stdout(text="c")], False)


def test_a_heartbeat_that_need_not_renew_writes_only_what_was_appended(store):
    job_id = submit(store)
    attempt = store.queue.claim()
    attempt.append("said")
    assert attempt.heartbeat(renew=False) and store.jobs.get(job_id).stdout == "said"
    expire_leases(store)
    assert attempt.heartbeat(renew=False) and store.queue.sweep() == 1


def test_a_heartbeat_saves_a_lease_from_the_sweeper(store):
    job_id = submit(store)
    attempt = store.queue.claim()
    expire_leases(store)
    assert attempt.heartbeat()
    assert store.queue.sweep() == 0
    assert store.jobs.get(job_id).status == "running"


def test_a_retried_job_starts_from_clean_results(store):
    job_id = submit(store)
    first = store.queue.claim()
    first.append("first")
    add_compilation(first)
    first.add_artifacts({"out.npy": b"first"})
    last_seen = store.jobs.events(job_id)[0][-1].id
    expire_leases(store)
    assert store.queue.sweep() == 1
    job = store.jobs.get(job_id)
    assert (job.status, job.stdout, job.compilations, job.started_at) == ("queued", "", [], None)
    assert [artifact.name for artifact in store.results.artifacts(job_id)] == ["source/add.py"]
    assert len(blob_files(store)) == 1
    assert [event.data for event in store.jobs.events(job_id, last_seen)[0]] == [StatusChange(status="queued")]
    assert add_compilation(store.queue.claim()) == 0


def give_to_another(store, _job_id):
    expire_leases(store)
    store.queue.sweep()
    store.queue.claim()


WRITES = [
    add_compilation,
    lambda attempt: attempt.reuse_compilation("key"),
    lambda attempt: attempt.add_artifacts({"out.npy": b"late"}),
    lambda attempt: attempt.finish("passed"),
]


@pytest.mark.parametrize("take_away", [give_to_another, lambda store, job_id: store.jobs.cancel(job_id)])
def test_every_write_is_fenced(store, take_away):
    job_id = submit(store)
    stale = store.queue.claim()
    take_away(store, job_id)
    before = store.jobs.get(job_id), store.results.artifacts(job_id)
    stale.append(Finding(kind="exception", message="late"))
    assert not stale.heartbeat() and not stale.heartbeat(renew=False)
    for write in WRITES:
        with pytest.raises(LeaseLost):
            write(stale)
    stale.release()
    assert (store.jobs.get(job_id), store.results.artifacts(job_id)) == before


def test_deleting_a_running_job_stops_its_worker(store):
    job_id = submit(store)
    attempt = store.queue.claim()
    store.jobs.delete(job_id)
    assert not attempt.heartbeat() and not attempt.heartbeat(renew=False)


def test_a_job_that_loses_every_worker_ends_as_an_error(store):
    job_id = submit(store)
    for _ in range(store.settings.max_attempts):
        assert store.queue.claim()
        expire_leases(store)
        store.queue.sweep()
    job = store.jobs.get(job_id)
    assert (job.status, [finding.kind for finding in job.findings]) == ("error", ["service"])
    assert store.queue.claim() is None


def test_releases_do_not_count_towards_the_cap(store):
    job_id = submit(store)
    for _ in range(store.settings.max_attempts + 1):
        store.queue.claim().release()
    store.queue.claim()
    expire_leases(store)
    store.queue.sweep()
    assert store.jobs.get(job_id).status == "queued"


def test_a_cancelled_job_is_not_claimed_and_a_finished_one_is_not_cancelled(store):
    cancelled, finished = submit(store), submit(store)
    store.jobs.cancel(cancelled)
    store.queue.claim().finish("failed")
    store.jobs.cancel(finished)
    assert [store.jobs.get(job_id).status for job_id in (cancelled, finished)] == ["cancelled", "failed"]
