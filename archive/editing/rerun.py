"""Reads an item's words again, in another language or with another model."""

from collections.abc import Sequence

from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from archive import jobs
from archive.errors import ConflictError
from archive.items import MAIN_TEXT
from archive.tables import Item, JobState, Mention, Passage, PassageVectors, Segment

STAGES_OF_WORDS = ("extract", "transcribe", "speakers", "translate", "entities", "meaning")


def corrected(item_id: str) -> Select[Segment]:
    """The sentences that a rerun leaves in place."""
    own = select(Segment).where(Segment.item_id == item_id, Segment.kind.in_(MAIN_TEXT))
    return own.where(Segment.edited_by.is_not(None))


def rerun(db: Session, item: Item, language: str | None, plans: Sequence[jobs.JobPlan]) -> None:
    """A document's sentences have no place but their order, so a corrected page is kept whole."""
    jobs.check_is_whole(item)
    if not (item.info.audio or item.info.is_document):
        raise ConflictError("This video has no sound, so there is nothing to transcribe.")
    is_own = (Segment.item_id == item.id) & Segment.kind.in_(MAIN_TEXT)
    kept_pages = corrected(item.id).with_only_columns(Segment.page).where(Segment.page > 0)
    is_on_kept_page = Segment.page.is_not(None) & Segment.page.in_(db.scalars(kept_pages).all())
    db.execute(delete(Segment).where(is_own, Segment.edited_by.is_(None), ~is_on_kept_page))
    db.execute(update(Segment).where(is_own).values(passage_id=None))
    for table in (Passage, Mention, PassageVectors):
        db.execute(delete(table).filter_by(item_id=item.id))
    item.chosen_language, item.language_amounts, item.awaits_announcement = language, {}, True
    item.media = item.media | {"pages": None, "scanned_pages": []}
    if any(job.state in (JobState.FAILED, JobState.CANCELLED) for job in item.jobs):
        jobs.retry(db, item)
    jobs.run_afresh(db, item, [plan for plan in plans if plan.stage in STAGES_OF_WORDS])
    jobs.run_again(db, item, ["align"])
