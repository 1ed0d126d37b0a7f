"""The database, which is the truth. Moments in time are seconds since 1970, in UTC."""

from archive.tables.base import Base, Milestone
from archive.tables.findings import (
    DRAFT_ENGLISH,
    Mention,
    Passage,
    PassageVectors,
    Segment,
    SegmentKind,
    Shot,
    StoredTermMap,
    Waveform,
    english_status,
)
from archive.tables.intake import Batch, BatchEntry, Draft, Removal, Upload
from archive.tables.items import Arrival, Item, Job, JobState, LiveState, OutboxEntry, Reader
from archive.tables.lexicon import LexiconDump, OwnPair
from archive.tables.notices import Alert, Delivery, SavedSearch, Webhook
from archive.tables.people import AuditEvent, Credential, User
from archive.tables.speech import Captions, GlossaryTerm
from archive.tables.streams import Stream
from archive.tables.voices import Rejection, Speaker, Voice, Voiceprint, shown_name
from archive.tables.workbench import Clip, Collection, Edit

__all__ = [
    "DRAFT_ENGLISH",
    "Alert",
    "Arrival",
    "AuditEvent",
    "Base",
    "Batch",
    "BatchEntry",
    "Captions",
    "Clip",
    "Collection",
    "Credential",
    "Delivery",
    "Draft",
    "Edit",
    "GlossaryTerm",
    "Item",
    "Job",
    "JobState",
    "LexiconDump",
    "LiveState",
    "Mention",
    "Milestone",
    "OutboxEntry",
    "OwnPair",
    "Passage",
    "PassageVectors",
    "Reader",
    "Rejection",
    "Removal",
    "SavedSearch",
    "Segment",
    "SegmentKind",
    "Shot",
    "Speaker",
    "StoredTermMap",
    "Stream",
    "Upload",
    "User",
    "Voice",
    "Voiceprint",
    "Waveform",
    "Webhook",
    "english_status",
    "shown_name",
]
