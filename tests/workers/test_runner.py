"""Stand-in stages force each way in which a job can end."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from archive import jobs
from archive.access import changeable_item
from archive.errors import BadInputError
from archive.item_status import item_status
from archive.store import Archive
from archive.tables import Item, Job
from archive.workload import stage_loads
from benchmarks.server import eventually
from decoder.client import DecoderUnavailableError
from tests.builders import add_item, add_user, index_all, plan
from workers.housekeeping import sweep
from workers.runner import Runner
from workers.stage import Outcome, Stage

CHAIN = (plan("first"), plan("second", "first"), plan("third", "first"))


@pytest.fixture
def ana(archive):
    return add_user(archive)


def runner(archive, **work):
    names = ("first", "second", "third")
    return Runner(archive, {n: Stage(n, "media", work.get(n, lambda _: Outcome())) for n in names})


def drain(runner):
    while runner.run_next("media"):
        pass


def state(archive, item_id):
    with archive.database.read() as db:
        item = db.get(Item, item_id)
        return item_status(item), [(job.state, job.error) for job in item.jobs]


def raising(error):
    def work(task):
        raise error

    return work


def expire_leases(archive):
    with archive.database.write() as db:
        db.execute(update(Job).values(lease_until=0))
    sweep(archive)


def test_an_item_is_ready_only_once_a_search_finds_it(archive, ana):
    item_id = add_item(archive, ana, CHAIN)
    assert state(archive, item_id)[0] == "queued"
    drain(runner(archive))
    assert state(archive, item_id) == ("processing", [("done", None)] * 3)
    index_all(archive)
    assert state(archive, item_id)[0] == "ready"


def test_one_failed_stage_leaves_the_others_and_can_be_retried(archive, ana):
    item_id = add_item(archive, ana, CHAIN)
    drain(runner(archive, second=raising(BadInputError("No good."))))
    index_all(archive)
    done = ("done", None)
    assert state(archive, item_id) == ("partial", [done, ("failed", "No good."), done])
    with archive.database.write() as db:
        jobs.retry(db, changeable_item(db, ana, item_id))
    drain(runner(archive, first=raising(AssertionError()), third=raising(AssertionError())))
    assert state(archive, item_id)[1] == [done] * 3


def test_a_bug_fails_the_job_without_blaming_the_file(archive, ana):
    item_id = add_item(archive, ana, CHAIN)
    drain(runner(archive, first=raising(KeyError("private"))))
    status, ((_, error), *_) = state(archive, item_id)
    assert (status, error) == (
        "failed",
        "Haystack hit a fault (KeyError). Its log has the details.",
    )


@pytest.mark.parametrize("outage", [DecoderUnavailableError("Away."), OSError(errno.ENOSPC, "")])
def test_an_outage_pauses_a_job_however_often_it_happens(archive, ana, outage):
    item_id = add_item(archive, ana, [plan("first")])
    failing = runner(archive, first=raising(outage))
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        assert failing.run_next("media")
        assert not failing.run_next("media")
        with archive.database.write() as db:
            db.execute(update(Job).values(not_before=0))
    assert state(archive, item_id)[0] == "queued"


def test_a_missing_mount_or_a_full_disk_pauses_work_instead_of_failing_it(archive, ana, tmp_path):
    item_id, root = add_item(archive, ana, [plan("first")]), archive.media.root

    def loses_the_mount(task):
        root.rename(tmp_path / "away")
        return task.original.path.read_bytes()

    assert runner(archive, first=loses_the_mount).run_next("media")
    [(job_state, reason)] = state(archive, item_id)[1]
    assert (job_state, "not mounted" in reason) == ("queued", True)
    with archive.database.write() as db:
        db.execute(update(Job).values(not_before=0))
    assert not runner(archive).run_next("media")
    (tmp_path / "away").rename(root)
    crowded = Archive(archive.settings.model_copy(update={"min_free_space": 10**18}))
    assert not runner(crowded).run_next("media")
    assert runner(archive).run_next("media")
    assert state(archive, item_id)[1] == [("done", None)]


def test_many_workers_run_each_job_once(archive, ana):
    ids, runs = [add_item(archive, ana, CHAIN) for _ in range(12)], []

    def note(task):
        runs.append((task.item.id, task.lease.stage))
        return Outcome()

    runners = [runner(archive, first=note, second=note, third=note) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(drain, runners))
    drain(runners[0])
    assert sorted(runs) == sorted((i, each.stage) for i in ids for each in CHAIN)


def test_a_worker_that_lost_its_lease_saves_nothing(archive, ana):
    item_id = add_item(archive, ana, [plan("first")])

    def overtaken(task):
        expire_leases(archive)
        with task.saving("late") as (_, item):
            item.title = "overwritten"
        return Outcome()

    runner(archive, first=overtaken).run_next("media")
    with archive.database.read() as db:
        assert db.get(Item, item_id).title == "x"
    assert state(archive, item_id)[1] == [("queued", None)]


def test_a_job_that_outlasts_its_lease_keeps_it(archive, ana):
    item_id = add_item(archive, ana, [plan("first")])

    def slow(task):
        time.sleep(archive.settings.lease_seconds + 0.5)
        sweep(archive)
        return Outcome()

    runner(archive, first=slow).run_next("media")
    assert state(archive, item_id)[1] == [("done", None)]


def test_a_job_whose_worker_always_dies_fails_after_bounded_tries(archive, ana):
    item_id = add_item(archive, ana, [plan("first")])
    for _ in range(jobs.MAX_ATTEMPTS):
        with archive.database.write() as db:
            db.execute(update(Job).values(not_before=0))
            assert jobs.claim(db, "media", 30)
        expire_leases(archive)
    status, [(_, error)] = state(archive, item_id)
    assert (status, "worker stopped" in error) == ("failed", True)


def test_cancelling_stops_a_running_stage_and_a_retry_resumes_it(archive, ana):
    item_id, saved, seen = add_item(archive, ana, CHAIN), threading.Event(), []

    def endless(task):
        with task.saving("model", at=7):
            pass
        saved.set()
        eventually(task.check, within_s=30)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(runner(archive, first=endless).run_next, "media")
        assert saved.wait(10)
        with archive.database.write() as db:
            jobs.cancel(db, changeable_item(db, ana, item_id))
        running.result(10)
    assert state(archive, item_id) == ("cancelled", [("cancelled", None)] * 3)
    with archive.database.write() as db:
        jobs.retry(db, changeable_item(db, ana, item_id))
    drain(runner(archive, first=lambda task: seen.append(task.checkpoint) or Outcome()))
    assert (seen, state(archive, item_id)[1]) == ([{"at": 7}], [("done", None)] * 3)


def test_the_short_lane_takes_only_short_items(archive, ana):
    add_item(archive, ana, [plan("first")], seconds=3600)
    short = add_item(archive, ana, [plan("first")], seconds=20)
    lane = jobs.short_lane("media")
    with archive.database.write() as db:
        assert jobs.runnable_counts(db) == {"media": 2, lane: 1}
        assert jobs.claim(db, lane, 30).item_id == short
        assert jobs.claim(db, lane, 30) is None


def test_a_short_file_and_a_colleagues_overtake_a_batch(archive, ana):
    batch = [add_item(archive, ana, [plan("first")], seconds=600) for _ in range(20)]
    short = add_item(archive, ana, [plan("first")], seconds=20)
    colleagues = add_item(archive, add_user(archive, "ben"), [plan("first")], seconds=600)
    order = []
    drain(runner(archive, first=lambda task: order.append(task.item.id) or Outcome()))
    assert order == [short, batch[0], colleagues, *batch[1:]]


def test_time_spent_on_documents_is_no_part_of_a_real_time_factor(archive, ana):
    _, document = (add_item(archive, ana, [plan("first")], seconds=10) for _ in range(2))
    drain(runner(archive))
    with archive.database.write() as db:
        db.execute(update(Job).values(seconds=2))
        db.get(Item, document).duration_ms = 0
        assert stage_loads(db, {"first": "media"})["first"].real_time_factor == 0.2
