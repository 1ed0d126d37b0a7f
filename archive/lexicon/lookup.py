"""Looks a title, or a pattern, up."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal

from archive.languages import FIRST_CLASS
from archive.lexicon.key_files import WILDCARD, key_file, matcher, matching_keys
from archive.lexicon.keys import key_of
from archive.lexicon.reading import Languages, Pair, Reader, reading, summed
from archive.store import Archive
from archive.typed_text import required

Rank = Literal["score", "count", "title"]
MAX_LENGTH = 300
# A pattern can match millions. This many are ranked, unless a later page needs more.
RANKED, MOST_RANKED = 300, 20_000
KEYS_PER_STEP = 100
ORDERS: dict[Rank, Callable[[Pair], Any]] = {
    "score": lambda pair: pair.merit,
    "count": lambda pair: (pair.own_id is not None, pair.count),
    "title": lambda pair: 0,
}


@dataclass(frozen=True)
class Lookup:
    """`splits` allows pairs that come only from splits, and `linked` adds those with a `via`."""

    text: str
    source: str | None = None
    target: str | None = None
    rank: Rank = "score"
    splits: bool = True
    linked: bool = False


def look_up(archive: Archive, asked: Lookup, wanted: int = 0) -> tuple[list[Pair], bool]:
    """The best first, and whether that is every match."""
    pattern = key_of(required("title", asked.text.replace("_", " "), MAX_LENGTH))
    sources, targets = (None if code is None else [code] for code in (asked.source, asked.target))
    most = min(MOST_RANKED, RANKED * (1 + wanted // RANKED))
    with archive.database.read() as db, reading(archive, db) as reader:
        if not WILDCARD.search(pattern):
            found, is_all = reader.with_keys([pattern], sources, targets), True
            found = (
                summed(found + _linked(reader, pattern, sources, targets))
                if asked.linked
                else found
            )
        elif not WILDCARD.search(prefix := pattern.rstrip("*")):
            found, is_all = reader.with_prefix(prefix, sources, targets, most)
        else:
            found, is_all = _scanned(archive, reader, pattern, asked.source, targets, most)
    found = [
        pair for pair in found if asked.splits or pair.is_whole or not pair.count or pair.own_id
    ]
    found.sort(key=_among_equals)
    found.sort(key=ORDERS[asked.rank], reverse=True)
    return _one_way(found), is_all


def _linked(reader: Reader, key: str, sources: Languages, targets: Languages) -> list[Pair]:
    """From one language only: dozens spell "Moscow" alike, and each would repeat the whole list."""
    found = sorted(reader.linked([key], sources, targets), key=_among_equals)
    return [pair for pair in found if pair.source_language == found[0].source_language]


def _scanned(
    archive: Archive,
    reader: Reader,
    pattern: str,
    source: str | None,
    targets: Languages,
    most: int,
) -> tuple[list[Pair], bool]:
    files = [key_file(archive, table) for table in reader.tables.values()]
    own = filter(matcher(pattern).match, list(reader.own_keys()))
    keys, seen, found = chain(own, matching_keys(files, pattern, source)), set[str](), list[Pair]()
    is_late = False
    while len(found) <= most and not is_late:
        step = list[str]()
        try:
            step.extend(islice(keys, KEYS_PER_STEP))
        except TimeoutError:
            is_late = True
        found += reader.with_keys(set(step) - seen, [source] if source else None, targets)
        seen.update(step)
        if len(step) < KEYS_PER_STEP:
            return found, not is_late
    return found, False


def _among_equals(pair: Pair) -> tuple[object, ...]:
    """The languages that people are likeliest to want come first."""
    ends = pair.source_language, pair.target_language
    return pair.source_key, *((code not in FIRST_CLASS, code) for code in ends), pair.target_key


def _one_way(pairs: list[Pair]) -> list[Pair]:
    """A pair whose two titles both match is given once."""
    found: dict[frozenset[tuple[str, str]], Pair] = {}
    for pair in pairs:
        ends = (
            (pair.source_language, pair.source.casefold()),
            (pair.target_language, pair.target.casefold()),
        )
        found.setdefault(frozenset(ends), pair)
    return list(found.values())
