"""Processes many items again: those of a model or a language, or those with a failed stage.

They are only marked here. Each is taken up in its turn, and stays searchable until then.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Text, cast, delete, func, select, update
from sqlalchemy.orm import Session

from archive import jobs
from archive.database import Database
from archive.editing.rerun import rerun
from archive.errors import BadInputError
from archive.media_info import MediaInfo
from archive.tables import Item, Job, JobState, Mention, Segment

FAILED = "failed"
# The stages that can be done again, each with those that go by its results.
AFTER_ENGLISH = ("entities", "meaning")
TRANSLATING = ("translate", "translate_screen", "translate_captions")
READING = ("transcribe", "extract")
REDOABLE = (*READING, *TRANSLATING, *AFTER_ENGLISH)
# So many items' jobs under way are enough to keep the workers busy.
ITEMS_AT_ONCE = 8


@dataclass(frozen=True)
class Selection:
    """An item has to meet all that are given."""

    model: str = ""
    language: str | None = None
    failed: bool = False


def models_in(listed: str | None) -> list[str]:
    return [name for part in (listed or "").split(", ") for name in part.split(" + ") if name]


def models_used(db: Session) -> list[str]:
    listed = db.scalars(select(Job.model).where(Job.stage.in_(REDOABLE)).distinct())
    return sorted({name for each in listed for name in models_in(each)})


def select_items(db: Session, wanted: Selection) -> dict[str, str]:
    """By item, where its work starts again."""
    if wanted == Selection():
        raise BadInputError("Name a model or a language, or ask for the items that failed.")
    query = (
        select(Job.item_id, Job.stage, Job.model)
        .join(Item)
        .filter_by(trashed_at=None, live_state=None)
    )
    if wanted.language:
        has_it = cast(Item.language_amounts, Text).contains(f'"{wanted.language}"')
        query = query.where(has_it | (Item.chosen_language == wanted.language))
    if wanted.failed:
        failed = select(Job.item_id).filter_by(state=JobState.FAILED).correlate(None)
        query = query.where(Item.id.in_(failed))
    starts: dict[str, str] = {}
    for item_id, stage, listed in db.execute(query.order_by(Job.id)):
        if wanted.model:
            if stage in REDOABLE and wanted.model in models_in(listed):
                starts.setdefault(item_id, stage)
        elif wanted.failed or stage in READING:
            starts[item_id] = FAILED if wanted.failed else stage
    return starts


def mark(db: Session, starts: dict[str, str], profile: str | None) -> None:
    """A profile is given to the recordings that are transcribed again."""
    for item_id, stage in sorted(starts.items()):
        changed = {"profile": profile} if profile and stage in ("transcribe", FAILED) else {}
        db.execute(update(Item).filter_by(id=item_id).values(redo_from=stage, **changed))


def count_waiting(db: Session) -> int:
    return db.scalar(select(func.count(Item.id)).where(Item.redo_from.is_not(None))) or 0


def take_up_next(database: Database, plan: Callable[[MediaInfo], Sequence[jobs.JobPlan]]) -> None:
    """The newest first, and only while there is little else to do."""
    busy = select(func.count(Job.item_id.distinct())).join(Item).filter_by(live_state=None)
    with database.read() as db:
        if not count_waiting(db):
            return
        under_way = db.scalar(busy.where(Job.state.in_(jobs.ACTIVE), ~Item.is_paused)) or 0
    due = select(Item).where(Item.redo_from.is_not(None)).order_by(Item.ingested_at.desc())
    with database.write() as db:
        some = due.limit(max(0, ITEMS_AT_ONCE - under_way))
        for item in db.scalars(some.with_for_update(of=Item, skip_locked=True)).all():
            stage, item.redo_from = item.redo_from, None
            if stage in READING:
                rerun(db, item, item.chosen_language, plan(item.info))
            elif stage != FAILED:
                _redo_from_english(db, item, stage in TRANSLATING)
            elif any(job.state == JobState.FAILED for job in item.jobs):
                jobs.retry(db, item)


def _redo_from_english(db: Session, item: Item, with_english: bool) -> None:
    if with_english:
        machine_made = update(Segment).filter_by(item_id=item.id, edited_by=None)
        db.execute(machine_made.values(english=None, english_kind=None, english_model=None))
        db.execute(delete(Mention).filter_by(item_id=item.id))
    jobs.run_again(db, item, [*(TRANSLATING if with_english else ()), *AFTER_ENGLISH])
