import pytest
from sqlalchemy import insert, text

from npubolt.models.result import JobFilter, JobUpdate
from store.history import search
from store.history.search_index import SearchTextRow
from store.tables import JobRow
from tests.store.samples import add_compilation, submit


def found(store, wanted):
    return [job.name for job in store.jobs.page(JobFilter(text=wanted)).jobs]


@pytest.mark.parametrize("few", [0, 500])
def test_a_search_finds_parts_of_names_labels_and_kernels(store, monkeypatch, few):
    monkeypatch.setattr(search, "_FEW", few)
    first = submit(store, name='Größe "100%"', labels={"branch": "main", "by": "ÉLAN"})
    add_compilation(store.queue.claim(), kernel="Layer_Norm")
    submit(store, name="内核 two", labels={"branch": "topic"})
    one, two = ['Größe "100%"'], ["内核 two"]
    wanted = {
        **dict.fromkeys(["branch=main", "mai", "GRÖSSE", "élan", '"100%"', "%", "yer_no", "_", first, first[:9]], one),
        **dict.fromkeys(["内核", "内核 t", "branch=t", " two "], two),
        **dict.fromkeys(["branch=", "add.py"], two + one),
        **dict.fromkeys(["branch=other", "layer%norm", "l_yer", "main OR topic", first[1:]], []),  # noqa: RUF024
    }
    assert {each: found(store, each) for each in wanted} == wanted


def test_the_index_follows_a_job_until_it_is_deleted(store):
    job_id = submit(store, name="submitted")
    add_compilation(store.queue.claim(), kernel="softmax")
    for name in ("second", "third"):
        store.jobs.update(job_id, JobUpdate(name=name))
    assert [found(store, each) for each in ("submitted", "second", "third")] == [["third"], [], ["third"]]
    store.jobs.delete(job_id)
    submit(store, name="new")  # SQLite gives it the same row numbers
    assert [found(store, each) for each in ("submitted", "third", "softmax", "new")] == [[], [], [], ["new"]]


def test_a_search_without_a_match_does_not_read_the_history(store):
    count = 10_000
    same = {"status": "passed", "person": "admin", "project": "default", "target": "", "settings": {}, "created_at": 0}
    with store.database.write() as session:
        session.execute(insert(JobRow), [{"id": f"{n:016x}", "name": f"job {n}"} | same for n in range(count)])
        texts = [{"job_id": f"{n:016x}", "text": f"job {n}\nbranch=topic{n}"} for n in range(count)]
        session.execute(insert(SearchTextRow), texts)
        session.execute(text("ANALYZE"))

    with store.database.write() as session:
        if store.database.is_sqlite:
            steps = []
            connection = session.connection().connection.driver_connection
            connection.set_progress_handler(lambda: steps.append(1), 1)
            assert not search.newest(session, JobFilter(text="nowhere"), None, 50)
            connection.set_progress_handler(None, 1)
            work = len(steps)
        else:
            rows_read = text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")
            before = session.scalar(rows_read)
            assert not search.newest(session, JobFilter(text="nowhere"), None, 50)
            work = session.scalar(rows_read) - before
    assert work < count / 5
