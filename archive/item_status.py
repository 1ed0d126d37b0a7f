"""What the states of an item's jobs add up to."""

from typing import Literal

from archive.jobs import is_active
from archive.tables import Item, JobState, LiveState

ItemStatus = Literal["recording", "queued", "processing", "ready", "partial", "failed", "cancelled"]


def item_status(item: Item) -> ItemStatus:
    if item.live_state == LiveState.RECORDING:
        return "recording"
    if all(job.state in (JobState.QUEUED, JobState.WAITING) for job in item.jobs):
        return "processing" if item.live_state else "queued"
    if is_active(item):
        return "processing"
    status = outcome(item)
    # These promise that a search finds it.
    return "processing" if status in ("ready", "partial") and item.awaits_indexing else status


def outcome(item: Item) -> ItemStatus:
    """Of an item whose stages have all ended."""
    states = [job.state for job in item.jobs]
    if JobState.CANCELLED in states:
        return "cancelled"
    if JobState.FAILED not in states:
        return "ready"
    done = [job for job in item.jobs if job.state == JobState.DONE and not job.after]
    # A recording's first stage only checks it, but a document's already gives its text.
    return "partial" if any(job.needs or item.kind == "document" for job in done) else "failed"
