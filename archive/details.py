"""What an uploader says about a file, cleaned the same way for the browser and the API."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime

from archive.errors import BadInputError
from archive.languages import chosen_language

MAX_TEXT_LENGTH = 1000
MAX_KEYWORDS = 200
KEYWORD_SEPARATOR = re.compile(r"[,;\n，、；،؛]")
YEAR_OR_MONTH = re.compile(r"[12]\d{3}(-(0[1-9]|1[0-2]))?", re.ASCII)
YEAR_FIRST_DAY = re.compile(r"^(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)\b")


@dataclass(frozen=True)
class Details:
    title: str | None = None
    source: str | None = None
    language: str | None = None
    keywords: tuple[str, ...] = ()
    recorded: str | None = None

    @classmethod
    def from_text(
        cls, title: str, source: str, language: str, keywords: list[str], recorded: str
    ) -> "Details":
        parts = (part for text in keywords for part in KEYWORD_SEPARATOR.split(text))
        words = tuple(dict.fromkeys(filter(None, (limited("keyword", part) for part in parts))))
        if len(words) > MAX_KEYWORDS:
            raise BadInputError(f"There are {len(words)} keywords; the limit is {MAX_KEYWORDS}.")
        when = iso_date(recorded)
        if recorded.strip() and when is None:
            raise BadInputError(
                f"The date recorded, '{recorded[:40]}', can't be read without guessing. "
                "Write the year first, as in 2026-03-31."
            )
        return cls(
            title=limited("title", title) or None,
            source=limited("source", source) or None,
            language=chosen_language(language),
            keywords=words,
            recorded=when,
        )


def one_line(text: str) -> str:
    """Control characters become spaces; PostgreSQL, for one, refuses NUL."""
    return " ".join(
        "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split()
    )


def clean_filename(name: str | None) -> str:
    # Browsers send a quotation mark in a file name as %22.
    bare = re.split(r"[/\\]", name or "")[-1].replace("%22", '"')
    return one_line(bare)[:MAX_TEXT_LENGTH] or "untitled"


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


def limited(field: str, text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise BadInputError(
            f"The {field} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}."
        )
    return one_line(text)
