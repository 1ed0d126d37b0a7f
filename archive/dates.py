"""Dates that start with their year, which nobody can misread."""

import re
from datetime import date, datetime

from archive.errors import BadInputError

YEAR_OR_MONTH = re.compile(r"[12]\d{3}(-(0[1-9]|1[0-2]))?", re.ASCII)
YEAR_FIRST_DAY = re.compile(r"^(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)\b")


def recorded_date(text: str) -> str | None:
    when = iso_date(text)
    if text.strip() and when is None:
        raise BadInputError(
            f"The date recorded, '{text[:40]}', can't be read without guessing. "
            "Write the year first, as in 2026-03-31."
        )
    return when


def iso_date(text: str) -> str | None:
    """A date that starts with its year, kept as exact as it was given."""
    text = text.strip()
    if YEAR_OR_MONTH.fullmatch(text):
        return text
    text = YEAR_FIRST_DAY.sub(lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", text)
    try:
        parsed = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        return None
    return parsed.isoformat("T", "seconds") if isinstance(parsed, datetime) else parsed.isoformat()
