"""A worker's writes when PostgreSQL drops its connection at the worst moments."""

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from store.work import attempt as attempts
from store.work.attempt import LeaseLost
from tests.store.samples import add_compilation, submit


@pytest.fixture(scope="module")
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture
def disconnect(store, monkeypatch):
    """Ends the connection just before the next commits, or loses the answer to them."""
    monkeypatch.setattr(attempts, "_RETRY_SECONDS", 0.01)
    plan = []

    def before(session):
        if plan and plan[0] == "before":
            plan.pop(0)
            session.connection().exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    def after(_session):
        if plan and plan.pop(0) == "after":
            raise OperationalError("COMMIT", {}, ConnectionError())

    event.listen(Session, "before_commit", before)
    event.listen(Session, "after_commit", after)
    yield lambda *moments: plan.extend(moments)
    event.remove(Session, "before_commit", before)
    event.remove(Session, "after_commit", after)


@pytest.mark.parametrize("moments", [["before"], ["after"], ["before", "after", "after", "before"]])
def test_each_write_happens_once(store, disconnect, moments):
    job_id = submit(store)
    attempt = store.queue.claim()
    attempt.append("once ")
    disconnect(*moments)
    assert attempt.heartbeat()
    attempt.append("only")
    disconnect("staging goes well", *moments)
    assert add_compilation(attempt) == 0
    attempt.finish("passed")
    job = store.jobs.get(job_id)
    assert (job.stdout, len(job.compilations)) == ("once only", 1)


def test_an_outage_past_the_lease_leaves_the_job_to_the_sweeper(store, disconnect):
    job_id = submit(store)
    attempt = store.queue.claim()
    store.settings.lease_seconds = 0.1
    disconnect(*["before"] * 100)
    with pytest.raises(LeaseLost):
        attempt.finish("passed")
    assert store.jobs.get(job_id).status == "running"
