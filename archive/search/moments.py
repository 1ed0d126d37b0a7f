"""Where in an item a query matched."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from archive.search.analysis import tokens
from archive.search.index import CATCH_ALL, Phrase
from archive.search.indexer import described_texts
from archive.search.term_map import ENTRY, SPOKEN_FIELDS, find_phrase, term_key
from archive.tables import Item

Span = tuple[int, int]


@dataclass
class Spot:
    """The matches in one field of one segment."""

    segment_id: int
    field: str
    start_ms: int
    spans: list[Span]
    phrases: set[Phrase]
    # False for a segment that only holds the end of a phrase.
    opens_match: bool = False


def spoken_spots(term_map: bytes, wanted: Iterable[Phrase]) -> list[Spot]:
    """In order of time."""
    entries = np.frombuffer(term_map, ENTRY)
    spots: dict[tuple[int, str], Spot] = {}
    ends = np.searchsorted(entries["field"], np.arange(len(SPOKEN_FIELDS) + 1))
    for number, name in enumerate(SPOKEN_FIELDS):
        placed = entries[ends[number] : ends[number + 1]]
        for phrase in _applying_to(name, wanted):
            starts = find_phrase(placed["term"], phrase.terms)
            for match in placed[starts[:, None] + np.arange(len(phrase.terms))].tolist():
                runs = defaultdict(list)
                for _, _, segment, start, end, start_ms in match:
                    runs[segment].append((start, end, start_ms))
                for order, (segment, run) in enumerate(runs.items()):
                    spot = spots.setdefault(
                        (segment, name), Spot(segment, name, run[0][2], [], set())
                    )
                    spot.start_ms = min(spot.start_ms, run[0][2])
                    spot.spans.append((run[0][0], run[-1][1]))
                    spot.phrases.add(phrase)
                    spot.opens_match |= order == 0
    return sorted(spots.values(), key=lambda spot: spot.start_ms)


def described_spots(item: Item, wanted: Iterable[Phrase]) -> Iterator[tuple[str, str, list[Span]]]:
    """The field, the text and the matches in it, for the first matching text of each field."""
    for name, texts in described_texts(item).items():
        for text in texts:
            found = list(tokens(text))
            keys = np.array([term_key(token.term) for token in found], np.uint32)
            spans = [
                (found[first].start, found[first + len(phrase.terms) - 1].end)
                for phrase in _applying_to(name, wanted)
                for first in find_phrase(keys, phrase.terms)
            ]
            if spans:
                yield name, text, spans
                break


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, and with no overlaps."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _applying_to(name: str, wanted: Iterable[Phrase]) -> list[Phrase]:
    return [phrase for phrase in wanted if phrase.field in (name, CATCH_ALL)]
