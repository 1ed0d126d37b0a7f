"""Where in an item a query matched."""

import dataclasses
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from archive.search.analysis import stemmings
from archive.search.fields import CATCH_ALL, ENGLISH_FIELD, IN_CATCH_ALL, TEXT_FIELDS
from archive.search.term_map import NO_TIME, TermMap, term_key
from archive.search.tree import Near, Spellings, Starting, Text, Words

Span = tuple[int, int]
Places = NDArray[np.intp]
# Words in this many sentences in a row are in one passage.
PASSAGE_PLACES = 3
GROUP_BITS = 63


@dataclass
class Spot:
    """The matches in one text: a segment's original or its English, or else `text`."""

    segment_id: int
    field: str
    is_in_english: bool
    start_ms: int | None
    spans: list[Span] = dataclasses.field(default_factory=list)
    text: str = ""
    # False for a segment that only holds the end of a phrase.
    opens_match: bool = False


@dataclass(frozen=True)
class Sought:
    """Leaves of one `group` are alternatives. Those of group 0 need not be with the others."""

    leaf: Text
    group: int

    @cached_property
    def is_in_field(self) -> NDArray[np.bool_]:
        return np.isin(
            TEXT_FIELDS, IN_CATCH_ALL if self.leaf.field == CATCH_ALL else self.leaf.field
        )

    @cached_property
    def phrases(self) -> list[list[list[int]]]:
        """For each run of words in the leaf, the keys of each way in which it can be stemmed."""
        leaf = self.leaf
        runs = (leaf.one, leaf.other) if isinstance(leaf, Near) else (getattr(leaf, "words", ()),)
        return [[list(map(term_key, terms)) for terms in stemmings(run)] for run in runs]


def sought_in(sought: Sequence[Sought], languages: Collection[str]) -> list[Sought]:
    return [each for each in sought if each.leaf.language in (None, *languages)]


@dataclass(frozen=True)
class Found:
    """`total` counts the spots that are in segments, shown or not."""

    spots: list[Spot]
    total: int = 0
    is_scattered: bool = False


class Finder:
    def __init__(self, stored: bytes) -> None:
        self._map = TermMap.from_bytes(stored)
        self._keys = self._map.keys.take(self._map.entries)
        self._pieces = self._map.pieces
        self._firsts = np.ascontiguousarray(self._pieces["first"])

    def find(self, sought: Sequence[Sought], limit: int | None) -> Found:
        """Those with the most of the query first, and otherwise in order. None asks for all."""
        matches, groups = [], np.zeros(len(self._pieces), np.int64)
        for each in sought:
            for starts, owners, length in self._matches(each):
                hosts = self._pieces["host"][owners]
                groups[hosts] |= 1 << each.group % GROUP_BITS
                matches.append((starts, owners, hosts, length))
        hosts = groups.nonzero()[0]
        places = self._pieces["place"][hosts]
        described = len(places) - int(np.count_nonzero(places))
        placed, places = hosts[described:], places[described:]
        merit = np.bitwise_count(groups[placed]).astype(int)
        chosen = [
            *placed[np.lexsort((places, -merit))[:limit]].tolist(),
            *hosts[:described].tolist(),
        ]
        spots = self._spots(matches, chosen, with_ends=limit is None) if chosen else {}
        # A translation has its sentence's time, and so comes before a word in the original.
        rank = {h: (-int(groups[h]).bit_count(), spots[h].start_ms or 0) for h in chosen}
        timed = sorted(chosen[: len(chosen) - described], key=rank.__getitem__)
        ends = [spot for spot in spots.values() if not spot.opens_match]
        details = {spots[h].field: spots[h] for h in reversed(hosts[:described].tolist())}
        found = [*(spots[host] for host in timed), *ends, *reversed(details.values())]
        return Found(found, len(placed), _is_scattered(groups[placed] >> 1, places))

    def _spots(
        self, matches: list[tuple[Places, Places, Places, int]], chosen: list[int], with_ends: bool
    ) -> dict[int, Spot]:
        is_chosen, spots = np.zeros(len(self._pieces), bool), dict[int, Spot]()
        is_chosen[chosen] = True
        for starts, owners, hosts, length in matches:
            kept = is_chosen[hosts]
            for first, piece in zip(starts[kept].tolist(), owners[kept].tolist(), strict=True):
                end, opens = first + length, True
                while first < end and (opens or with_ends):
                    has_next = length > 1 and piece + 1 < len(self._firsts)
                    stop = min(end, int(self._firsts[piece + 1])) if has_next else end
                    if stop > first:
                        self._mark(spots, piece, first, stop - 1).opens_match |= opens
                    first, piece, opens = stop, piece + 1, False
        return spots

    def _mark(self, spots: dict[int, Spot], piece: int, first: int, last: int) -> Spot:
        _, _, _, host, _, _, number, _ = self._pieces.item(piece)
        start, _, time_ms = self._map.spots.item(first)
        if (spot := spots.get(host)) is None:
            segment_id, *_, shown_number, _ = self._pieces.item(host)
            is_in_english = TEXT_FIELDS[shown_number] == ENGLISH_FIELD
            spot = spots[host] = Spot(segment_id, TEXT_FIELDS[number], is_in_english, None)
            spot.text = "" if segment_id else json.loads(self._map.described)[host]
        if time_ms != NO_TIME:
            spot.start_ms = time_ms if spot.start_ms is None else min(time_ms, spot.start_ms)
        if end := self._map.spots.item(last)[1]:
            spot.spans.append((start, end))
        return spot

    def _matches(self, sought: Sought) -> Iterator[tuple[Places, Places, int]]:
        """First tokens, the pieces that they are in, and how many tokens each match has."""
        match leaf := sought.leaf:
            case Words(_, words):
                found = [(self._phrase(sought.phrases[0]), len(words))]
            case Near(_, one, other, distance):
                found = self._near(sought, len(one), len(other), distance)
            case Starting(_, prefix):
                found = [(self._words([f"\n{prefix}".encode()]), 1)]
            case Spellings(_, words):
                found = [(self._words([f"\n{word}\n".encode() for word in words]), 1)]
            case _:
                raise TypeError(f"{leaf} has to be expanded first")
        for starts, length in found:
            owners = self._owners(starts)
            fits = sought.is_in_field[self._pieces["field"][owners]]
            if leaf.by is not None:
                voices = [int(key) for key in leaf.by if key.isdigit()]
                genders = [ord(key[0]) for key in leaf.by if key.isalpha()]
                rows = self._pieces[owners]
                fits &= np.isin(rows["voice"], voices) | np.isin(rows["gender"], genders)
            if len(starts := starts[fits]):
                yield starts, owners[fits], length

    def _owners(self, tokens: Places) -> Places:
        return self._firsts.searchsorted(tokens, "right") - 1

    def _value(self, tokens: Places) -> NDArray[np.uint32]:
        return np.asarray(self._pieces["value"][self._owners(tokens)])

    def _phrase(self, ways: list[list[int]]) -> Places:
        keys, length = self._keys, len(ways[0])
        if length == 1:
            return np.asarray(((keys == ways[0][0]) | (keys == ways[-1][0])).nonzero()[0])
        found = []
        for first, *rest in ways:
            starts = (keys[: max(0, len(keys) - length + 1)] == first).nonzero()[0]
            for offset, key in enumerate(rest, 1):
                starts = starts[keys[starts + offset] == key] if len(starts) else starts
            found.append(starts)
        starts = np.concatenate(found)
        return np.asarray(starts[self._value(starts) == self._value(starts + length - 1)])

    def _near(
        self, sought: Sought, one: int, other: int, distance: int
    ) -> list[tuple[Places, int]]:
        sides = [(np.sort(self._phrase(sought.phrases[n])), (one, other)[n]) for n in (0, 1)]
        found = []
        for (own, length), (rivals, rival_length) in (sides, sides[::-1]):
            if not len(rivals):
                continue
            is_near = np.zeros(len(own), bool)
            for shift in (-1, 0):
                next_to = rivals[np.clip(rivals.searchsorted(own) + shift, 0, len(rivals) - 1)]
                gap = np.maximum(next_to - own - length, own - next_to - rival_length)
                is_near |= (gap <= distance) & (self._value(next_to) == self._value(own))
            found.append((own[is_near], length))
        return found

    def _words(self, needles: list[bytes]) -> Places:
        text, offsets = self._map.words, []
        for needle in needles:
            offset = -1
            while (offset := text.find(needle, offset + 1)) >= 0:
                offsets.append(offset)
        is_wanted = np.zeros(len(self._map.keys), bool)
        is_wanted[
            (np.frombuffer(text, np.uint8) == ord("\n")).nonzero()[0].searchsorted(offsets)
        ] = 1
        return np.asarray(is_wanted.take(self._map.entries).nonzero()[0])


def _is_scattered(groups: NDArray[np.int64], places: NDArray[np.uint32]) -> bool:
    """Whether no passage has every group that is anywhere in the item's own text."""
    everywhere = int(np.bitwise_or.reduce(groups))
    if everywhere.bit_count() < 2 or (groups == everywhere).any():
        return False
    nearby = np.zeros(int(places.max()) + PASSAGE_PLACES, np.int64)
    for shift in range(PASSAGE_PLACES):
        np.bitwise_or.at(nearby, places + shift, groups)
    return not (nearby == everywhere).any()


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, and with no overlaps."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result
