"""ROVER: lays several systems' words into one network, and takes a vote at each place."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from decoder.protocol import Word

# Systems cut unspaced scripts into different tokens, so each character is voted on.
UNIT = regex.compile(
    r"\s*(?:[\p{Han}\p{Hiragana}\p{Katakana}]\p{P}*|[^\p{Han}\p{Hiragana}\p{Katakana}]+)"
)
ORNAMENT = regex.compile(r"[\W\p{M}ـ]")
# What a vote is worth with no confidence at all, and the confidence of saying nothing.
BARE_VOTE = 0.2
SILENT_CONFIDENCE = 0.6
GAP_COST = 0.7
# Words this far apart are not the same word, however alike.
APART_MS = 2500

Place = list[Word | None]


class System(NamedTuple):
    words: list[Word]
    weight: float


def voted(systems: Sequence[System]) -> list[Word]:
    """The best system comes first. Of those that agree, its spelling and times are taken."""
    network: list[Place] = []
    for count, system in enumerate(systems):
        network = _joined(network, [u for word in system.words for u in _units(word)], count)
    winners = [word for place in network if (word := _winner(place, systems))]
    # Words of different systems may overlap a little.
    for before, word in pairwise(winners):
        word.start_ms = max(word.start_ms, before.start_ms + 1)
        word.end_ms = max(word.end_ms, word.start_ms + 1)
        before.end_ms = min(before.end_ms, word.start_ms)
    return winners


def bare(text: str) -> str:
    return ORNAMENT.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _units(word: Word) -> list[Word]:
    parts = UNIT.findall(word.text)
    edges = np.linspace(word.start_ms, word.end_ms, len(parts) + 1).astype(int).tolist()
    return [
        Word(text=part, start_ms=edges[n], end_ms=edges[n + 1], confidence=word.confidence)
        for n, part in enumerate(parts)
    ]


def _joined(network: list[Place], words: list[Word], count: int) -> list[Place]:
    """Add one more system to a network of `count`, by the least costly alignment."""
    keys, starts = [bare(w.text) for w in words], np.array([w.start_ms for w in words])
    gaps = np.arange(len(words) + 1) * GAP_COST
    totals, pairings = [gaps], []
    for place in network:
        said = [word for word in place if word]
        own = {bare(word.text) for word in said}
        unlike = [min(Levenshtein.normalized_distance(key, each) for each in own) for key in keys]
        apart = np.abs(starts - said[0].start_ms) / APART_MS
        pairings.append(totals[-1][:-1] + np.sqrt(unlike) + apart**2)
        entered = np.minimum(totals[-1] + GAP_COST, np.r_[np.inf, pairings[-1]])
        totals.append(np.minimum.accumulate(entered - gaps) + gaps)
    joined: list[Place] = []
    row, column = len(network), len(words)
    while row or column:
        total = totals[row][column] + 1e-9
        is_paired = bool(row and column and pairings[row - 1][column - 1] <= total)
        has_place = is_paired or bool(row and totals[row - 1][column] + GAP_COST <= total)
        has_word = is_paired or not has_place
        row, column = row - has_place, column - has_word
        earlier: Place = network[row] if has_place else [None] * count
        joined.append([*earlier, words[column] if has_word else None])
    return joined[::-1]


def _winner(place: Place, systems: Sequence[System]) -> Word | None:
    votes, speakers = defaultdict[str | None, float](float), dict[str | None, Word | None]()
    for word, system in zip(place, systems, strict=True):
        key, confidence = (bare(word.text), word.confidence) if word else (None, SILENT_CONFIDENCE)
        votes[key] += system.weight * (BARE_VOTE + (1 - BARE_VOTE) * confidence)
        speakers.setdefault(key, word)
    best = max(votes, key=votes.__getitem__)
    if winner := speakers[best]:
        winner.confidence = round(votes[best] / sum(system.weight for system in systems), 3)
    return winner
