"""The life of a stream's item: opened, closed at its hour's end, and in time deleted."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session

from archive import jobs, trash
from archive.access import TEAM
from archive.media_info import MediaInfo
from archive.outbox import mark_changed
from archive.store import Archive
from archive.tables import Arrival, Clip, Item, Job, LiveState, Reader, Segment, SegmentKind, Stream
from archive.voices.matching import hold_voices

DAY_S = 86_400
# Seconds for a second of speech. Slower, a second hearing would hold new speech up for over six.
BUSY_PACE = 0.3


def live_items(stream_id: str) -> Select[Item]:
    """Those that are not yet one file, the newest first."""
    own = select(Item).filter_by(stream_id=stream_id).where(Item.live_state.is_not(None))
    return own.order_by(Item.started_at.desc())


def open_item(
    db: Session,
    stream: Stream,
    item_id: str,
    started_at: float,
    own_from_ms: int,
    info: MediaInfo,
    plan: jobs.JobPlan,
) -> None:
    local = datetime.fromtimestamp(started_at, ZoneInfo(stream.timezone))
    # After a right-to-left name, the date would be shown backwards.
    title = f"{local:%Y-%m-%d %H:%M %Z}, {stream.name}"
    recorded = datetime.fromtimestamp(started_at, UTC).isoformat("T", "seconds")
    filename = f"{title.replace(':', '.')}.{'mp4' if info.video else 'm4a'}"
    described = {"title": title, "recorded": recorded, "keywords": []}
    arrival = Arrival(
        user_id=stream.owner_id,
        filename=filename,
        source=stream.name,
        arrived_at=time.time(),
        **described,
    )
    item = Item(
        id=item_id,
        owner_id=stream.owner_id,
        # No file has this, so none is taken for its duplicate.
        sha256=f"recording-{secrets.token_hex(8)}",
        size=0,
        kind=info.kind,
        ingested_at=arrival.arrived_at,
        duration_ms=1,
        media=info.model_dump(),
        chosen_language=stream.language,
        awaits_announcement=True,
        stream_id=stream.id,
        started_at=started_at,
        own_from_ms=own_from_ms,
        live_state=LiveState.RECORDING,
        readers=[Reader(reader=TEAM)],
        arrivals=[arrival],
        sources=[stream.name],
        **described,
    )
    jobs.schedule(db, item, [plan])
    db.add(item)
    mark_changed(db, item)


def close_item(db: Session, item: Item, length_ms: int, plan: jobs.JobPlan) -> None:
    """The caller holds the item's lock."""
    if item.live_state == LiveState.RECORDING:
        item.live_state, item.duration_ms = LiveState.CLOSED, max(length_ms, 1)
        item.own_until_ms = length_ms
        jobs.run_afresh(db, item, [plan])


def transcribed_ms(item: Item) -> int:
    return int(transcribe_job(item).checkpoint.get("until_ms", 0))


def is_decoder_busy(place: dict[str, Any]) -> bool:
    return bool(place.get("pace", 0) > BUSY_PACE)


def transcribe_job(item: Item) -> Job:
    return next(job for job in item.jobs if job.stage == "transcribe")


def delete_expired(archive: Archive) -> None:
    """Never one that is in a collection or has a note."""
    ended_at = Item.started_at + Item.duration_ms / 1000
    expired = (
        select(Item)
        .join(Stream, Stream.id == Item.stream_id)
        .where(Item.live_state.is_(None), ended_at + Stream.retention_days * DAY_S < time.time())
        .where(~exists().where(Clip.item_id == Item.id))
        .where(~exists().where(Segment.item_id == Item.id, Segment.kind == SegmentKind.NOTE))
    )
    with archive.database.read() as db:
        ids = db.scalars(expired.with_only_columns(Item.id)).all()
    for item_id in ids:
        with archive.database.write() as db:
            hold_voices(db)
            # Asked again under its lock, as someone may have been adding a note.
            db.get(Item, item_id, with_for_update={"of": Item})
            if not (item := db.scalar(expired.where(Item.id == item_id))):
                continue
            trash.erase(db, item)
        archive.media.remove(item_id)
