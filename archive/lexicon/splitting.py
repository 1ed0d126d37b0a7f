"""The further pairs in two titles that have the same shape."""

import re
from collections.abc import Iterator

_BRACKETED = re.compile(r"(.*)[(（]([^()（）]*)[)）](.*)")
_COLON = re.compile(r"[:：]")


def split_pairs(one: str, other: str) -> Iterator[tuple[str, str]]:
    for split in (_by_brackets, _by_colon):
        if (ours := split(one)) and (theirs := split(other)):
            for a, b in zip(ours, theirs, strict=True):
                if (a := a.strip()) and (b := b.strip()):
                    yield a, b


def without_brackets(title: str) -> str:
    parts = _by_brackets(title)
    return parts[0].strip() or title if parts else title


def _by_brackets(title: str) -> list[str]:
    found = _BRACKETED.fullmatch(title)
    return [found[1].rstrip() + found[3], found[2]] if found else []


def _by_colon(title: str) -> list[str]:
    parts = _COLON.split(title, 1)
    return parts if len(parts) == 2 else []
