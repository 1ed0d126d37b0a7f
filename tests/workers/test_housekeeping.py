from datetime import datetime

from sqlalchemy import delete

from archive.search.indexer import outbox_length
from archive.tables import OutboxEntry
from tests.builders import add_item, add_user
from workers.housekeeping import NightlyCheck


def test_the_index_is_checked_at_the_start_and_then_once_each_night(archive):
    add_item(archive, add_user(archive))
    nightly, queued = NightlyCheck(archive), []
    for day, hour in ((1, 14), (1, 23), (2, 2), (2, 3), (2, 4)):
        with archive.database.write() as db:
            db.execute(delete(OutboxEntry))
        nightly.run_if_due(datetime(2026, 6, day, hour).timestamp())
        with archive.database.read() as db:
            queued.append(outbox_length(db))
    assert queued == [1, 0, 0, 1, 0]
