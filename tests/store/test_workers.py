from dataclasses import replace

from sqlalchemy import update

from npubolt.models.request import JobSettings
from store import routing
from store.tables import JobRow, WorkerRow
from tests.app.harness import WORKER
from tests.store.samples import expire_leases, submit

B1_ONLY = replace(WORKER, name="b1", offers={"executor": ["simulator"], "target": ["Ascend910B1"]})
REFUSING = replace(WORKER, state="refusing", problem="No Landlock.")


def let_time_pass(store, seconds):
    with store.database.write() as session:
        session.execute(update(JobRow).values(created_at=JobRow.created_at - seconds))
        times = {column: column - seconds for column in (WorkerRow.announced_at, WorkerRow.ready_at)}
        session.execute(update(WorkerRow).values(times))


def outcome(store, job_id, watched_seconds=10_000):
    store.queue.end_stranded(watched_seconds)
    job = store.jobs.get(job_id)
    return job.status, "".join(finding.message for finding in job.findings)


def test_a_worker_passes_over_jobs_that_it_cannot_run(store):
    other, own = submit(store), submit(store, target="Ascend910B1")
    assert store.queue.claim(B1_ONLY).job_id == own
    assert store.queue.claim(B1_ONLY) is None
    assert store.queue.claim(WORKER).job_id == other


def test_a_chosen_toolchain_is_part_of_the_route():
    class Choosing(JobSettings):
        toolchain: str | None = None

    newer = WORKER.offers | {"toolchain": ["next"]}
    chosen, any_one = routing.route_of(Choosing(toolchain="next")), routing.route_of(Choosing())
    assert [routing.serves(offers, chosen) for offers in (WORKER.offers, newer)] == [False, True]
    assert routing.serves(WORKER.offers, any_one) and routing.serves(newer, any_one)


def test_jobs_that_lost_a_worker_together_run_apart(store):
    first, second = submit(store), submit(store)
    assert store.queue.claim(WORKER) and store.queue.claim(WORKER)
    expire_leases(store)
    store.queue.sweep()
    fresh = submit(store)
    assert [store.queue.claim(WORKER).job_id for _ in range(2)] == [first, fresh]
    assert store.queue.claim(WORKER) is None
    assert store.queue.claim(replace(WORKER, name="another")).job_id == second


def test_a_job_is_told_when_its_only_worker_turns_out_to_refuse(store):
    store.workers.announce(replace(WORKER, state="starting"))
    job_id = submit(store)
    assert outcome(store, job_id) == ("queued", "")
    store.workers.announce(REFUSING)
    assert outcome(store, job_id) == ("error", "No Landlock.")
    store.workers.forget_problems()
    assert store.workers.known() == []


def test_a_job_waits_for_a_paused_worker_and_is_then_told_why(store):
    store.workers.announce(replace(WORKER, state="paused", problem="Its disk is full."))
    job_id = submit(store)
    assert outcome(store, job_id) == ("queued", "")
    let_time_pass(store, 1_000)
    store.workers.announce(replace(WORKER, state="paused", problem="Its disk is full."))
    status, message = outcome(store, job_id)
    assert status == "error" and message.endswith("has been ready for 900 seconds. Its disk is full.")


def test_one_refusing_worker_ends_no_job_that_another_may_run(store):
    job_id = submit(store)
    store.workers.announce(REFUSING)
    store.workers.announce(replace(WORKER, name="another", state="starting"))
    assert outcome(store, job_id) == ("queued", "")


def test_a_job_waits_out_a_restart_but_not_for_ever(store):
    store.workers.announce(WORKER)
    job_id = submit(store)
    let_time_pass(store, 600)
    assert [worker.state for worker in store.workers.report()] == ["gone"]
    assert outcome(store, job_id) == ("queued", "")
    let_time_pass(store, 600)
    store.workers.announce(B1_ONLY)
    assert outcome(store, job_id, watched_seconds=5) == ("queued", "")  # the whole service was down
    status, message = outcome(store, job_id)
    assert status == "error" and "the target Ascend910B4 has been ready for 900 seconds" in message


def test_a_long_queue_is_no_reason_to_give_up(store):
    job_id = submit(store)
    let_time_pass(store, 10_000)
    store.workers.announce(WORKER)
    store.workers.announce(replace(WORKER, state="starting"))
    assert outcome(store, job_id) == ("queued", "")
