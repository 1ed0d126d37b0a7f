"""Gets a glossary's names and jargon into a transcript, and nowhere that they were not said.

Prompting Whisper with a whole glossary makes it write the terms over silence and over other words.
So the speech is first decoded without one. Terms that sound like something in it are then offered
in a second decoding, and one is taken only where that puts it in the place of its look-alike.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from anyascii import anyascii
from rapidfuzz import process
from rapidfuzz.distance import Indel

from decoder.protocol import Word
from decoder.speech.voting import bare

MOST_OFFERED = 10
MOST_WORDS = 6
CHANCE_LIKENESS, LEAST_LIKENESS = 0.5, 0.6
# Words that the model was sure of give way only to a term that sounds much the same.
SURE_CONFIDENCE, SURE_LIKENESS = 0.85, 0.8
SOUNDS = str.maketrans("bdgqcvzywoej", "ptkkkfsiuuis", "h")


@lru_cache(maxsize=100_000)
def sound_of(text: str) -> str:
    """Roughly, in Latin letters; for Chinese, in pinyin."""
    letters = re.sub(r"[^a-z0-9]", "", anyascii(text).lower()).replace("ph", "f")
    return re.sub(r"(.)\1+", r"\1", letters.translate(SOUNDS))


def with_glossary(
    words: list[Word], terms: Sequence[str], hear_again: Callable[[str], list[Word]]
) -> list[Word]:
    offered = _look_alikes(words, terms)
    again = hear_again(", ".join(offered) + ".") if offered else []
    spelled = {bare(term) for term in terms} if offered else set()
    for term in offered:
        for first, end in _occurrences(again, term):
            words = _replaced(words, again[first:end], term, spelled)
    return words


def _look_alikes(words: list[Word], terms: Sequence[str]) -> list[str]:
    """The terms that may have been misheard, the likeliest last: a prompt's end counts most."""
    if not words or not terms:
        return []
    phrases = [
        (first, end)
        for first in range(len(words))
        for end in range(first + 1, min(first + MOST_WORDS, len(words)) + 1)
    ]
    sounds = [sound_of(_text(words[first:end])) for first, end in phrases]
    wanted = list(map(sound_of, terms))
    likeness = process.cdist(wanted, sounds, scorer=Indel.normalized_similarity)
    firsts, ends = np.array(phrases).T
    near = np.flatnonzero(likeness.max(axis=1) >= LEAST_LIKENESS)
    for row in near.tolist():
        for first, end in _occurrences(words, terms[row]):
            likeness[row, (firsts < end) & (ends > first)] = 0
    best = likeness.max(axis=1)
    # A short term is like something in any window, and would crowd the others out of the offer.
    surprise = (best - CHANCE_LIKENESS) * np.sqrt(list(map(len, wanted)))
    ranked = [row for row in np.argsort(surprise, kind="stable") if best[row] >= LEAST_LIKENESS]
    return [terms[row] for row in ranked[-MOST_OFFERED:]]


def _occurrences(words: list[Word], term: str) -> list[tuple[int, int]]:
    """The words that hold it. It may start or end inside one, as in "Kabul's" or "وقطر"."""
    keys, wanted = [bare(word.text) for word in words], bare(term)
    starts = [0, *accumulate(map(len, keys))]
    found = re.finditer(re.escape(wanted), "".join(keys)) if wanted else ()
    return [
        (
            int(np.searchsorted(starts, m.start(), "right")) - 1,
            int(np.searchsorted(starts, m.end())),
        )
        for m in found
    ]


def _replaced(words: list[Word], said: list[Word], term: str, spelled: set[str]) -> list[Word]:
    """Words that already spell a term of the glossary never give way to another."""
    start_ms, end_ms = said[0].start_ms, said[-1].end_ms
    near = [n for n, word in enumerate(words) if word.end_ms > start_ms and word.start_ms < end_ms]
    sound = sound_of(_text(said))
    options = [
        (Indel.normalized_similarity(sound, sound_of(_text(words[first : last + 1]))), first, last)
        for first in near
        for last in near
        if first <= last
    ]
    if not options:
        return words
    likeness, first, last = max(options)
    old = words[first : last + 1]
    is_sure = min(word.confidence for word in old) >= SURE_CONFIDENCE
    if likeness < (SURE_LIKENESS if is_sure else LEAST_LIKENESS) or _occurrences(old, term):
        return words
    if bare(_text(old)) in spelled:
        return words
    # In the old words' time and with their punctuation, so that their neighbours are undisturbed.
    edges = np.linspace(old[0].start_ms, old[-1].end_ms, len(said) + 1).astype(int).tolist()
    new = [
        Word(text=word.text, start_ms=edges[n], end_ms=edges[n + 1], confidence=word.confidence)
        for n, word in enumerate(said)
    ]
    stop = re.search(r"\W*$", old[-1].text)
    new[-1].text = re.sub(r"\W*$", lambda _: stop[0] if stop else "", new[-1].text, count=1)
    return [*words[:first], *new, *words[last + 1 :]]


def _text(words: list[Word]) -> str:
    return "".join(word.text for word in words)
