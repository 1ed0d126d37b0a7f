"""Text that somebody typed, made into one line of a bounded length."""

import re
import unicodedata

from archive.errors import BadInputError

MAX_TEXT_LENGTH = 1000
MAX_PROSE_LENGTH = 10_000


def one_line(text: str) -> str:
    """Control characters become spaces; PostgreSQL, for one, refuses NUL."""
    return " ".join(
        "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split()
    )


def clean_filename(name: str | None) -> str:
    # Browsers send a quotation mark in a file name as %22.
    bare = re.split(r"[/\\]", name or "")[-1].replace("%22", '"')
    return one_line(bare)[:MAX_TEXT_LENGTH] or "untitled"


def limited(what: str, text: str, most: int = MAX_TEXT_LENGTH) -> str:
    if len(text) > most:
        raise BadInputError(f"The {what} has {len(text):,} characters; the limit is {most:,}.")
    return one_line(text)


def required(what: str, text: str, most: int = MAX_TEXT_LENGTH) -> str:
    if cleaned := limited(what, text, most):
        return cleaned
    raise BadInputError(f"The {what} is empty.")
