"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import datetime

from dateutil import parser

from archive.dates import iso_date, recorded_date
from archive.errors import BadInputError

YEAR_LAST = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?(\d{4})(?!\d)[ ,T]*(.*)")
CHINESE = re.compile(r"(\d{4})年(\d\d?)月(?:(\d\d?)日)?")
# What a date leaves out is whatever differs between its readings with these two as defaults.
FILLERS = datetime(1001, 1, 1, 1), datetime(1002, 3, 2, 2)


class DateReader:
    """Whether 03/04/2026 has its day first is settled by the other dates in its column."""

    def __init__(self, column: Iterable[str]) -> None:
        found = [(int(m[1]), int(m[2])) for text in column if (m := YEAR_LAST.match(text.strip()))]
        orders = {one > 12 for one, other in found if min(one, other) <= 12 < max(one, other) < 32}
        self._is_day_first = orders.pop() if len(orders) == 1 else None

    def read(self, text: str) -> str | None:
        text = CHINESE.sub(lambda m: "-".join(f"{p:0>2}" for p in m.groups() if p), text.strip())
        if numbered := YEAR_LAST.fullmatch(text):
            one, other = int(numbered[1]), int(numbered[2])
            is_plain = max(one, other) > 12 or one == other
            is_day_first = one > 12 if is_plain else self._is_day_first
            if is_day_first is None:
                raise BadInputError(
                    f"The date '{text[:40]}' may have its day or its month first. "
                    "Write the year first, as in 2026-03-31."
                )
            day, month = (one, other) if is_day_first else (other, one)
            return _spelt_out(f"{numbered[3]}-{month}-{day} {numbered[4]}") or recorded_date(text)
        return iso_date(text) or _spelt_out(text) or recorded_date(text)


def _spelt_out(text: str) -> str | None:
    if len(text) > 100 or not re.search(r"(?<!\d)[12]\d{3}(?!\d)", text):
        return None
    try:
        one, other = (parser.parse(text, default=filler) for filler in FILLERS)
    except (ValueError, OverflowError):
        return None
    if (one.year, one.month) != (other.year, other.month):
        return None
    if one.day != other.day:
        return f"{one:%Y-%m}"
    return one.isoformat("T", "seconds") if one.hour == other.hour else one.date().isoformat()
