"""Real Celery workers over real Redis; the stand-in stages force the failures."""

from archive.item_status import item_status
from archive.jobs import MAX_ATTEMPTS
from archive.tables import Item
from benchmarks.server import eventually
from benchmarks.stand_in import stand_in_workers
from tests.builders import add_item, add_user, plan
from workers.broker import TASK, celery_queue, create_celery


def test_a_long_stage_runs_once_and_a_deadly_file_takes_no_other_along(open_archive):
    archive = open_archive("full")
    ana = add_user(archive)
    timeout_s = create_celery(archive.settings).conf.broker_transport_options["visibility_timeout"]
    deadly = add_item(archive, ana, [plan("die")], seconds=1)
    long = add_item(archive, ana, [plan("wait")], seconds=int(5 * timeout_s))
    others = [add_item(archive, ana, [plan("wait")], seconds=1) for _ in range(6)]

    def settled():
        with archive.database.read() as db:
            items = [db.get(Item, item_id) for item_id in (deadly, long, *others)]
            statuses = [item_status(item) for item in items]
            return not {"queued", "processing"} & set(statuses) and (statuses, items[0].jobs[0])

    with stand_in_workers(archive.settings, workers=2, slots=2):
        # Messages that come twice must do no harm.
        for _ in range(20):
            create_celery(archive.settings).send_task(TASK, ["media"], queue=celery_queue("media"))
        statuses, job = eventually(settled)
    assert statuses == ["failed"] + ["ready"] * 7
    assert (job.attempt, "worker stopped" in job.error) == (MAX_ATTEMPTS, True)
    for item_id in (long, *others):
        assert len((archive.media.folder(item_id) / "runs").read_text().split()) == 1
