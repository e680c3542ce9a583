"""The store's part in shards, with these tests as the workers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from npubolt.models.accounts import NewUser
from npubolt.models.profile import MOST_PROFILES, TUNINGS_ARTIFACT, Trial, Tuning, Tunings
from npubolt.models.result import Finding, JobFilter, Launch, TestResult
from store.errors import NotFound
from store.shards.plan import divide, shards_of
from store.tables import CompilationRow, EventRow, JobRow, ShardRow
from store.work.attempt import LeaseLost
from tests.store.samples import add_compilation, blob_files, expire_leases, submit
from tests.store.test_workers import WORKER


def split(store, *shares, **settings):
    job_id = submit(store, shards=len(shares), **settings)
    store.queue.claim().split(shards_of([list(share) for share in shares], "".join(shares), set()))
    return job_id


def run(attempt, seconds=1):
    for name in attempt.shard.tests:
        attempt.append(TestResult(name=name, outcome="passed", seconds=seconds))
    assert attempt.heartbeat()
    return attempt


def names(store, job_id):
    return "".join(test.name for test in store.jobs.get(job_id).tests)


def read(store, job_id, name):
    return b"".join(store.results.open_artifact(job_id, name)[1])


def test_it_is_one_job_that_ends_with_its_last_shard(store, tmp_path):
    job_id = split(store, "ab", "c")
    first, second = run(store.queue.claim()), run(store.queue.claim())
    first.write_files(tmp_path)
    assert (tmp_path / "add.py").exists() and store.queue.claim() is None
    assert [job.id for job in store.jobs.page(JobFilter()).jobs] == [job_id]
    assert store.jobs.census()[0] == {"running": 1}
    with pytest.raises(NotFound):
        store.jobs.ownership(first.job_id)
    second.finish("passed")
    job = store.jobs.get(job_id)
    assert (job.status, job.shards.ended, job.shards.done, names(store, job_id)) == ("running", 1, 3, "c")
    first.finish("passed")
    job = store.jobs.get(job_id)
    assert (job.status, job.stdout, [each.kind for each in job.findings]) == ("passed", "3 passed\n", ["unchecked"])
    assert read(store, job_id, "junit.xml").count(b"<testcase") == 3


def test_a_lost_shard_reruns_alone_and_its_old_attempt_is_fenced(store):
    job_id = split(store, "ab", "cd")
    run(store.queue.claim()).finish("passed")
    lost = run(store.queue.claim())
    before, _ = store.jobs.events(job_id)
    expire_leases(store)
    assert store.queue.sweep() == 1
    shards = store.jobs.get(job_id).shards
    assert (shards.done, shards.reruns) == (2, 1)
    again = run(store.queue.claim())
    assert again.shard == lost.shard
    with pytest.raises(LeaseLost):
        lost.finish("passed")
    again.finish("passed")
    assert (store.jobs.get(job_id).status, names(store, job_id)) == ("passed", "abcd")
    assert store.jobs.events(job_id)[0][: len(before)] == before


@pytest.mark.parametrize("is_last", [False, True])
def test_a_shard_that_never_ends_keeps_the_job_from_passing(store, is_last):
    job_id = split(store, "a", "b")
    if is_last:
        run(store.queue.claim()).finish("passed")
    for _ in range(store.settings.max_attempts):
        store.queue.claim()
        expire_leases(store)
        store.queue.sweep()
    if not is_last:
        run(store.queue.claim()).finish("passed")
    job = store.jobs.get(job_id)
    assert (job.status, len(job.tests)) == ("error", 1) and "a shard of this job" in job.findings[0].message


def test_a_shard_that_no_worker_takes_ends_the_job(store):
    job_id = split(store, "a", "b")
    run(store.queue.claim()).finish("passed")
    store.settings.worker_wait_seconds = 1e-6
    store.queue.end_stranded(watched_seconds=1)
    assert (store.jobs.get(job_id).status, names(store, job_id)) == ("error", "a")


def test_shards_that_end_together_end_the_job_once(store):
    job_id = split(store, *"abcdefgh")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: run(store.queue.claim()).finish("passed"), range(8)))
    job = store.jobs.get(job_id)
    assert (job.status, job.stdout, sorted(names(store, job_id))) == ("passed", "8 passed\n", [*"abcdefgh"])


def test_cancelling_races_with_no_shard(store):
    def work(_):
        with suppress(LeaseLost):
            if attempt := store.queue.claim():
                attempt.append(TestResult(name=attempt.shard.tests[0], outcome="passed"))
                attempt.finish("passed")

    job_id = split(store, *"abcdefgh")
    with ThreadPoolExecutor(8) as pool:
        working = pool.map(work, range(7))
        store.jobs.cancel(job_id)
        list(working)
    assert store.jobs.census()[0] == {"cancelled": 1}
    assert len(set(names(store, job_id))) == len(names(store, job_id))


def test_numbers_become_the_jobs(store):
    job_id = split(store, "a", "b")
    for kernels in (["shared", "first"], ["second", "shared"]):
        attempt = store.queue.claim()
        for number, kernel in enumerate(kernels):
            if not attempt.reuse_compilation(kernel):
                add_compilation(attempt, kernel, cache_key=kernel)
            attempt.append(Launch(kernel=kernel, grid=(1, 1, 1), compilation=number, profile=number))
            attempt.append(Finding(kind="race", message=kernel, compilation=number, launch=number, test=attempt.job_id))
            attempt.add_artifacts({f"profiles/{number}/profile.json": kernel.encode()})
        attempt.append(Finding(kind="unchecked", severity="warning", message="in each", test=attempt.job_id))
        trial = Trial(config={}, estimated_us=1, ub_bytes=1, compilation=1, profile=1)
        table = Tunings(tunings=[Tuning(kernel=kernels[1], key="", trials=[trial])])
        attempt.add_artifacts({TUNINGS_ARTIFACT: table.model_dump_json().encode()})
        attempt.finish("failed")
    job = store.jobs.get(job_id)
    assert [each.kernel for each in job.compilations] == ["shared", "first", "second"]
    assert [each.kind for each in job.findings] == ["race", "race", "unchecked", "race", "race"]
    for finding in filter(lambda each: each.kind == "race", job.findings):
        launch = job.launches[finding.launch]
        assert finding.compilation == launch.compilation
        assert finding.message == launch.kernel == job.compilations[launch.compilation].kernel
        assert read(store, job_id, f"profiles/{launch.profile}/profile.json").decode() == launch.kernel
        assert store.results.dump(job_id, launch.compilation, 0).ir == f"{launch.kernel} before"
    tunings = Tunings.model_validate_json(read(store, job_id, TUNINGS_ARTIFACT)).tunings
    assert [(each.trials[0].compilation, each.trials[0].profile) for each in tunings] == [(1, 1), (0, 3)]


def test_no_artifact_hides_another_and_none_can_be_forged(store):
    job_id = split(store, "a", "b")
    for own in ("a", "b"):
        attempt = run(store.queue.claim())
        attempt.add_artifacts({"outputs/same": b"1", "outputs/log": own.encode(), f"outputs/{own}": b"2"})
        attempt.add_artifacts({"junit.xml": b"<forged/>", TUNINGS_ARTIFACT: b"[", "shards/1/outputs/log": b"3"})
        attempt.add_artifacts({f"profiles/{number}/profile.json": b"4" for number in range(150)})
        attempt.finish("passed")
    kept = [each.name for each in store.results.artifacts(job_id)]
    assert [name for name in kept if name.startswith("outputs/")] == ["outputs/a", "outputs/b", "outputs/same"]
    assert [read(store, job_id, f"shards/{number}/outputs/log") for number in (1, 2)] == [b"a", b"b"]
    assert b"<testcase" in read(store, job_id, "junit.xml")
    assert sum(name.startswith("profiles/") for name in kept) == MOST_PROFILES


@pytest.mark.parametrize("how", ["cancel", "lapse"])
def test_cancelling_stops_every_shard_and_keeps_their_results(store, how):
    store.people.add_user(NewUser(name="dev"))
    store.people.set_member("default", "dev", "member")
    job_id = split(store, "a", "b", "c", person="dev")
    run(store.queue.claim()).finish("passed")
    running = run(store.queue.claim())
    store.jobs.cancel(job_id) if how == "cancel" else store.people.set_member("default", "dev", "viewer")
    assert (store.jobs.get(job_id).status, names(store, job_id)) == ("cancelled", "ab")
    assert not running.heartbeat() and store.queue.claim() is None


def test_deleting_leaves_nothing(store):
    job_id = split(store, "a", "b", "c")
    ended, running = store.queue.claim(), store.queue.claim()
    for attempt in (ended, running):
        add_compilation(attempt, attempt.job_id)
        attempt.add_artifacts({"outputs/a": attempt.job_id.encode()})
    ended.finish("passed")
    store.jobs.delete(job_id)
    assert not running.heartbeat() and not blob_files(store)
    with store.database.read() as session:
        for table in (JobRow, ShardRow, EventRow, CompilationRow):
            assert not session.scalar(select(func.count()).select_from(table))


def test_another_person_waits_for_one_shard(store):
    store.people.add_user(NewUser(name="dev"))
    job_id = split(store, *"abcd")
    other = submit(store, person="dev")
    assert [store.queue.claim().job_id for _ in range(3)] == [f"{job_id}.1", other, f"{job_id}.2"]


def test_shards_fit_in_their_owners_part_of_the_queue(store):
    store.settings.queued_jobs = 3
    submit(store, shards=8)
    submit(store)
    assert len(store.queue.claim().divide([*"abcdefgh"])) == 2


def test_durations_are_the_newest_of_the_project(store):
    def earlier(slow, **settings):
        split(store, slow, "abcd".replace(slow, ""), **settings)
        run(store.queue.claim(), 100).finish("passed")
        run(store.queue.claim(), 1).finish("passed")

    earlier("a")
    earlier("c")
    earlier("b", project="other")
    earlier("d", compile_only=True)
    submit(store, shards=2)
    assert store.queue.claim().divide([*"abcd"]) == [["c"], ["a", "b", "d"]]


@pytest.mark.parametrize(("tests", "count"), [(5, 1), (35, 3), (1000, 5)])
def test_auto_follows_the_ready_slots_and_the_size(store, tests, count):
    for name, slots, state in (("a", 2, "ready"), ("b", 3, "ready"), ("c", 9, "draining")):
        store.workers.announce(replace(WORKER, name=name, slots=slots, state=state))
    submit(store, shards="auto")
    assert len(store.queue.claim().divide([str(number) for number in range(tests)])) == count


@pytest.mark.parametrize(("tests", "wanted"), [(0, 3), (1, 3), (2, 3), (7, 7), (100, 3), (1000, 16)])
def test_every_test_is_in_one_share_and_shares_are_even(tests, wanted):
    seconds = {str(number): 1 + number % 7 for number in range(tests)}
    shares = divide(list(seconds), seconds, wanted, slots=1, most=256)
    assert sorted(test for share in shares for test in share) == sorted(seconds)
    assert len(shares) == min(tests, wanted)
    if tests >= 100:
        assert max(sum(map(seconds.get, share)) for share in shares) < 1.1 * sum(seconds.values()) / wanted
