"""What can be searched, counted and sorted by."""

from archive.mentions import KINDS as ENTITY_FIELDS
from archive.tables import SegmentKind

CATCH_ALL = "text"
DESCRIBED_FIELDS = ("title", "source", "keywords", "language", "extra")
FIELD_OF_KIND: dict[str, str] = {
    SegmentKind.SPEECH: "transcript",
    SegmentKind.DOCUMENT: "document",
    SegmentKind.SCREEN: "screen",
    SegmentKind.SUBTITLE: "subtitle",
    SegmentKind.NOTE: "note",
}
ENGLISH_FIELD = "english"
SPEAKER_FIELDS = ("speaker", "gender")
# Names and topics are left out, as the text that they were found in is there already.
IN_CATCH_ALL = (*DESCRIBED_FIELDS, *FIELD_OF_KIND.values(), ENGLISH_FIELD, *SPEAKER_FIELDS)
TEXT_FIELDS = (*IN_CATCH_ALL, *ENTITY_FIELDS)
# The spoken fields again, each term marked with who said it.
SAID = "said"
SPOKEN_FIELDS = ("transcript", ENGLISH_FIELD)
INDEXED_FIELDS = (*TEXT_FIELDS, CATCH_ALL, SAID)

FACETS = ("kind", "language", "source", *SPEAKER_FIELDS, *ENTITY_FIELDS)
PERIODS = ("month", "day")
# Why a search may miss something in an item.
GAPS = "gap"
FAILED, WITHOUT_ENGLISH = "failed", "without_english"
LABELS = (*FACETS, *PERIODS, GAPS)

# A date recorded is a stretch of time, as only its year may be known. Its ends are numbers of the
# form YYYYMMDDhhmmss. An undated item starts after every date and ends before every one.
NUMBERS = ("ingested_ms", "duration_ms", "recorded_from", "recorded_to")
BEFORE_ALL, AFTER_ALL = -1, 10**15


def said_mark(key: str, field: str) -> str:
    """`key` is a voice's id or a gender."""
    return f"{key[0] if key.isalpha() else key}{field[0]}:"
