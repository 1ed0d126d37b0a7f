"""Keeps the captions that came with a recording."""

from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from archive import jobs
from archive.errors import BadInputError
from archive.tables import Captions, Item

# What their segments have for a model.
CAPTIONS = "captions"


class CaptionFile(NamedTuple):
    filename: str
    lines: list[list[Any]]


def attach(db: Session, item: Item, given: CaptionFile, plan: jobs.JobPlan) -> None:
    """In the place of any earlier ones. The caller holds the item's lock."""
    jobs.check_is_whole(item)
    if not item.info.audio:
        raise BadInputError("Captions can only go with a recording that has sound.")
    db.flush()
    db.merge(Captions(item_id=item.id, **given._asdict()))
    jobs.run_afresh(db, item, [plan])
