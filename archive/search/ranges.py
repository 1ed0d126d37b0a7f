"""Dates and durations in a query: one value, `a..b`, `[a TO b]`, or after `<`, `<=`, `>`, `>=`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from archive.errors import BadInputError
from archive.search.fields import AFTER_ALL
from archive.search.index import Query

Ends = tuple[int, int]
LATEST = AFTER_ALL - 1
_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) ?(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|$)"
_UNIT_MS = {"h": 3_600_000, "m": 60_000, "s": 1000, "": 1000}


@dataclass(frozen=True)
class Range(Query):
    """Both ends are included."""

    field: str
    low: int
    high: int


def parse_range(field: str, text: str) -> Range:
    text = text.strip().lower().replace("≥", ">=").replace("≤", "<=")
    read, bare = _READERS[field], text.lstrip("<>=")
    sign = text[: len(text) - len(bare)]
    ends = re.split(r"\s*\.\.+\s*|\s+to\s+", bare.strip("[] "))
    try:
        if len(ends) == 2 and not sign:
            low, high = (None if end in ("", "*") else read(end) for end in ends)
            found = low[0] if low else 0, high[field != "duration"] if high else LATEST
        else:
            first, last = read(bare.strip())
            # A date stands for a whole stretch, but "over 10 minutes" starts right after them.
            edge = first if field == "duration" else last
            after, before = {">": edge + 1, ">=": first}, {"<": first - 1, "<=": edge}
            if sign not in (*after, *before, "", "="):
                raise ValueError(sign)
            is_one = sign in ("", "=")
            found = (first, last) if is_one else (after.get(sign, 0), before.get(sign, LATEST))
    except (ValueError, OverflowError):
        examples = "10m, >1h or 30s..5m" if field == "duration" else "2026, >2026-03 or 2024..2026"
        raise BadInputError(
            f"{field}: can't read '{text[:40]}'. Write it like {examples}."
        ) from None
    if found[0] > found[1]:
        raise BadInputError(f"{field}: the range '{text[:40]}' ends before it starts.")
    return Range(field, *found)


def recorded_ends(iso: str) -> Ends:
    digits = re.sub(r"\D", "", iso)[:14]
    return int(digits.ljust(14, "0")), int(digits.ljust(14, "9"))


def _date_parts(text: str) -> list[int]:
    found = _DATE.fullmatch(text)
    if not found:
        raise ValueError(text)
    parts = [int(part) for part in found.groups() if part]
    date(*[*parts, 1, 1][:3])
    return parts


def _recorded(text: str) -> Ends:
    year, *rest = _date_parts(text)
    return recorded_ends(f"{year:04}" + "".join(f"{part:02}" for part in rest))


def _added(text: str) -> Ends:
    parts = _date_parts(text)
    year, month, day = [*parts, 1, 1][:3]
    start = datetime(year, month, day, tzinfo=UTC)
    later = start + timedelta(days=(366, 31, 1)[len(parts) - 1])
    end = later if len(parts) == 3 else later.replace(day=1)
    return int(start.timestamp() * 1000), int(end.timestamp() * 1000) - 1


def _duration(text: str) -> Ends:
    """`10m` stands for all from ten minutes up to eleven."""
    if re.fullmatch(r"\d{1,6}(:\d\d){1,2}", text):
        amounts = list(zip(text.split(":")[::-1], "smh", strict=False))
    elif re.fullmatch(f"(?:{_AMOUNT} ?){{1,3}}", text):
        amounts = [(number, unit[:1]) for number, unit in re.findall(_AMOUNT, text)]
    else:
        raise ValueError(text)
    length_ms = min(round(sum(float(n) * _UNIT_MS[unit] for n, unit in amounts)), LATEST // 2)
    return length_ms, length_ms + min(_UNIT_MS[unit] for _, unit in amounts) - 1


_READERS: dict[str, Callable[[str], Ends]] = {
    "recorded": _recorded,
    "added": _added,
    "duration": _duration,
}
RANGE_FIELDS = tuple(_READERS)
