import time

import pytest

from archive import jobs
from archive.batches import control, records
from archive.batches.progress import progress_of
from archive.details import Details
from archive.submitting import submit_draft
from archive.tables import Batch, BatchEntry
from tests.builders import add_draft, add_item, index_all, plan

PLANS = [plan("transcribe"), plan("meaning", "transcribe")]


def add_batch(archive, viewer, files):
    with archive.database.write() as db:
        batch, _ = records.open_batch(db, viewer, (str(time.time()), ""), "", Details(), [])
    ids = []
    for place in range(files):
        known = {
            "batch_id": batch.id,
            "request": "",
            "received_at": 0,
            "filename": "",
            "outcome": "added",
        }

        def enter(db, item, entry=BatchEntry(place=place, **known)):  # noqa: B008
            entry.item_id = item.id
            records.enter(db, entry, item)

        draft = add_draft(archive, viewer)
        ids.append(
            submit_draft(archive, viewer, draft.id, Details(), lambda *_: PLANS, also=enter)[0]
        )
    with archive.database.write() as db:
        records.close(db, db.get(Batch, batch.id))
    return batch.id, ids


def work(archive, count=99, error=None):
    done = []
    while len(done) < count:
        with archive.database.write() as db:
            if not (lease := jobs.claim(db, "media", 3)):
                break
            jobs.finish(db, *jobs.hold(db, lease), error)
        done.append((lease.item_id, lease.stage))
    index_all(archive)
    return done


def progress(archive, batch_id):
    with archive.database.read() as db:
        return progress_of(db, db.get(Batch, batch_id))


def test_transcripts_come_first_and_a_batch_can_be_moved_up(archive, ana):
    _, first = add_batch(archive, ana, 3)
    hurried, second = add_batch(archive, ana, 2)
    control.act(archive.database, ana, hurried, "move-up")
    stages = ("transcribe", "meaning")
    assert work(archive) == [(i, s) for ids in (second, first) for s in stages for i in ids]


def test_a_batch_is_paused_cancelled_and_retried(archive, ana):
    batch_id, _ = add_batch(archive, ana, 3)
    assert progress(archive, batch_id).status == "queued"
    work(archive, 1)
    halfway = progress(archive, batch_id)
    assert (halfway.status, halfway.done) == ("processing", pytest.approx(1 / 3, abs=0.02))
    assert halfway.seconds_left is not None
    with archive.database.write() as db:
        running = jobs.claim(db, "media", 3)
    control.act(archive.database, ana, batch_id, "pause")
    other = add_item(archive, ana, [plan("probe")])
    assert work(archive) == [(other, "probe")]
    with archive.database.write() as db:
        assert not jobs.renew(db, running, 3, 0)
    control.act(archive.database, ana, batch_id, "resume")
    work(archive, 1, error="It broke.")
    control.act(archive.database, ana, batch_id, "cancel")
    assert (work(archive), progress(archive, batch_id).status) == ([], "cancelled")
    assert progress(archive, batch_id).counts["failed"] == 1
    control.act(archive.database, ana, batch_id, "retry")
    assert (len(work(archive)), progress(archive, batch_id).status) == (5, "ready")
