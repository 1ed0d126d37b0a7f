"""How much a search looked through, so that finding nothing isn't taken for "never said"."""

from dataclasses import dataclass

from sqlalchemy import bindparam, func, select, union
from sqlalchemy.orm import Session

from archive.access import Viewer, is_open_to
from archive.jobs import ACTIVE
from archive.search.fields import FAILED, WITHOUT_ENGLISH
from archive.search.index import SearchIndex
from archive.tables import Item, Job, OutboxEntry

_UNSETTLED = union(select(Job.item_id).where(Job.state.in_(ACTIVE)), select(OutboxEntry.item_id))
_WAITING = select(func.count()).where(
    Item.id.in_(_UNSETTLED), is_open_to(bindparam("readers", expanding=True))
)


@dataclass(frozen=True)
class Coverage:
    """Counts of the items that the viewer may open."""

    searched: int
    hours: float
    waiting: int
    failed: int
    without_english: int


def coverage(index: SearchIndex, db: Session, viewer: Viewer) -> Coverage:
    items, duration_ms, gaps, _ = index.extent(viewer.reader_keys)
    waiting = db.connection().scalar(_WAITING, {"readers": viewer.reader_keys}) or 0
    hours = round(duration_ms / 3_600_000, 2)
    return Coverage(items, hours, waiting, gaps.get(FAILED, 0), gaps.get(WITHOUT_ENGLISH, 0))
