from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, selectinload

from app.context import instant
from archive.access import Viewer, readable_items
from archive.batches import records
from archive.batches.progress import progress_of
from archive.item_status import ItemStatus, item_status
from archive.tables import Batch, BatchEntry, Item

UNUSED_ROWS_SHOWN = 1000


class EntryOut(BaseModel):
    file: str
    outcome: str = Field(description="added, duplicate, refused or skipped")
    id: str | None
    title: str | None
    status: str = Field(description="Its item's; or failed if refused, skipped, or deleted")
    error: str | None = Field(description="Why it was refused or skipped, or why a stage failed")

    @classmethod
    def of(cls, entry: BatchEntry, item: Item | None) -> Self:
        named = {"file": entry.filename, "outcome": entry.outcome}
        if item is None:
            status = {"refused": "failed", "skipped": "skipped"}.get(entry.outcome, "deleted")
            return cls(**named, id=None, title=None, status=status, error=entry.reason)
        error = next((job.error for job in item.jobs if job.error), None)
        return cls(**named, id=item.id, title=item.title, status=item_status(item), error=error)


class UnusedRow(BaseModel):
    row: int
    file: str


class BatchSummary(BaseModel):
    id: str
    name: str
    created_at: datetime
    status: ItemStatus
    paused: bool
    progress: float
    seconds_left: float | None = Field(description="An estimate; null until there is one")
    total: int
    counts: dict[str, int] = Field(description="Files by outcome, and items with a `failed` stage")

    @classmethod
    def of(cls, db: Session, batch: Batch) -> Self:
        progress = progress_of(db, batch)
        return cls(
            id=batch.id,
            name=batch.name,
            created_at=instant(batch.created_at),
            status=progress.status,
            paused=batch.is_paused,
            progress=round(progress.done, 3),
            seconds_left=progress.seconds_left,
            total=sum(progress.counts.values()) - progress.counts["failed"],
            counts=progress.counts,
        )


class BatchOut(BatchSummary):
    items: list[EntryOut] = Field(description="Paged by `limit` and `offset`, out of `total`")
    unused_rows: list[UnusedRow] = Field(description="The manifest's, whose file was not sent")


def entries_out(
    db: Session,
    viewer: Viewer,
    batch_id: str,
    limit: int,
    offset: int,
    problems_first: bool = False,
) -> list[EntryOut]:
    ordered = records.entries_of(batch_id, problems_first)
    entries = db.scalars(ordered.limit(limit).offset(offset)).all()
    own = readable_items(viewer).where(Item.id.in_([entry.item_id for entry in entries]))
    items = {item.id: item for item in db.scalars(own.options(selectinload(Item.jobs)))}
    return [EntryOut.of(entry, items.get(entry.item_id or "")) for entry in entries]


def unused_rows(db: Session, batch: Batch) -> list[UnusedRow]:
    used = set(db.scalars(records.entries_of(batch.id).with_only_columns(BatchEntry.manifest_row)))
    used_files = {row["file"] for row in batch.manifest if row["row"] in used}
    unused = [row for row in batch.manifest if row["file"] not in used_files]
    return [UnusedRow(row=row["row"], file=row["file"]) for row in unused[:UNUSED_ROWS_SHOWN]]
