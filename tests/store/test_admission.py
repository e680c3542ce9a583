from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from npubolt.models.accounts import NewUser
from npubolt.models.result import JobFilter
from store import admission
from store.errors import Conflict, OverLimit
from store.tables import UserRow
from tests.store.samples import blob_files, submit


@pytest.fixture(autouse=True)
def users(store):
    for name in ("ci", "other", "third"):
        store.people.add_user(NewUser(name=name))


def test_a_single_job_does_not_wait_for_anothers_backlog(store):
    backlog = [submit(store, person="ci") for _ in range(12)]
    assert [store.queue.claim().job_id for _ in range(5)] == backlog[:5]
    single = submit(store, person="other")
    assert store.jobs.get(single).queue_position == 1
    assert [store.queue.claim().job_id for _ in range(3)] == [backlog[5], single, backlog[6]]
    assert store.jobs.get(single).queue_position is None


def test_people_take_turns_and_positions_foretell_the_order(store):
    owners = {submit(store, person=person): person for person in ["ci"] * 4 + ["other"] * 3 + ["third"]}
    foretold = sorted(owners, key=lambda job_id: store.jobs.get(job_id).queue_position)
    assert [store.queue.claim().job_id for _ in owners] == foretold
    assert [owners[job_id] for job_id in foretold] == ["ci", "other", "third", "ci", "other", "ci", "other", "ci"]


def test_a_stream_of_single_jobs_does_not_starve_a_backlog(store):
    backlog = {submit(store, person="ci") for _ in range(4)}
    claimed = set()
    for _ in range(4):
        submit(store, person="other")
        claimed |= {store.queue.claim().job_id, store.queue.claim().job_id}
    assert backlog <= claimed


def test_the_queue_limit_is_exact_and_each_users_own(store):
    store.settings.queued_jobs = 3

    def accepted(_):
        try:
            return bool(submit(store, person="ci"))
        except OverLimit:
            return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(accepted, range(8))) == 3
    files = blob_files(store)
    with pytest.raises(OverLimit, match="3 jobs queued"):
        submit(store, {"add.py": b"new"}, person="ci")
    assert blob_files(store) == files
    submit(store, person="other")
    store.queue.claim()
    submit(store, person="ci")


def test_the_rate_limit_says_when_it_lifts(store):
    store.settings.jobs_per_minute = 2
    for _ in range(2):
        store.jobs.delete(submit(store, person="ci"))
    with pytest.raises(OverLimit, match="2 jobs a minute") as refusal:
        submit(store, person="ci")
    assert 0 < refusal.value.retry_seconds <= 30
    with store.database.write() as session:
        session.execute(update(UserRow).values(rested_at=UserRow.rested_at - refusal.value.retry_seconds))
    submit(store, person="ci")


def test_one_key_makes_one_job(store):
    store.settings.queued_jobs = 1
    with ThreadPoolExecutor(6) as pool:
        [job_id] = set(pool.map(lambda _: submit(store, person="ci", key="k"), range(6)))
    assert [job.id for job in store.jobs.page(JobFilter()).jobs] == [job_id]
    assert submit(store, person="other", key="k") != job_id
    for difference in ({"files": {"add.py": b"other"}}, {"compile_only": True}):
        with pytest.raises(Conflict, match="Idempotency-Key"):
            submit(store, person="ci", key="k", **difference)


def test_a_retry_that_its_first_try_overtakes_is_not_over_the_limit(store, monkeypatch):
    monkeypatch.setattr(store.settings, "queued_jobs", 1)
    check, first = admission.check, []

    def overtaken(*arguments):
        monkeypatch.setattr(admission, "check", check)
        first.append(submit(store, key="same"))
        return check(*arguments)

    monkeypatch.setattr(admission, "check", overtaken)
    assert [submit(store, key="same")] == first
