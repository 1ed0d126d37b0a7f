"""Finds the lexicon's titles in foreign text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from archive.common_words import COMMON
from archive.languages import ENGLISH
from archive.lexicon.keys import key_of
from archive.lexicon.reading import Reader
from archive.lexicon.splitting import without_brackets
from archive.lexicon.translations import sure_translations
from archive.search.analysis import is_unspaced, tokens
from archive.tables import Segment

LONGEST_WORDS, LONGEST_CHARACTERS = 5, 8
# Arabic joins "and", "in", "for" and "so" to the next word.
JOINED = "وبلف"
SHORTEST_KEY = 3


class Occurrence(NamedTuple):
    """`is_own` says that an analyst gave the pair."""

    segment: Segment
    start: int
    end: int
    english: str
    is_own: bool


def titles_in(reader: Reader, segments: Sequence[Segment]) -> Iterator[Occurrence]:
    """Where titles overlap, the first and then the longest is taken."""
    by_language = defaultdict(list)
    for segment in segments:
        by_language[segment.language].append((segment, list(_candidates(segment.text))))
    for language, own in by_language.items():
        keys = {key for _, candidates in own for key, _, _ in candidates}
        known = sure_translations(reader, keys, [language], [ENGLISH])
        for segment, candidates in own:
            taken_until = 0
            for key, start, end in candidates:
                if start >= taken_until and key in known:
                    best = known[key][0]
                    english, is_own = without_brackets(best.target), best.own_id is not None
                    # Wikipedia gives every title a capital, but running text only its names.
                    is_lower_case = segment.text[start:end].islower()
                    if is_own or not (is_lower_case or english.lower() in COMMON):
                        taken_until = end
                        yield Occurrence(segment, start, end, english, is_own)


def _candidates(text: str) -> Iterator[tuple[str, int, int]]:
    written, spans = tokens(text)
    starts, ends = spans.T.tolist()
    for place, (word, start) in enumerate(zip(written, starts, strict=True)):
        is_han = is_unspaced(word)
        for end in reversed(
            ends[place : place + (LONGEST_CHARACTERS if is_han else LONGEST_WORDS)]
        ):
            for first in (start, start + 1) if word[0] in JOINED else (start,):
                key = key_of(text[first:end])
                if len(key) >= SHORTEST_KEY - is_han:
                    yield key, first, end
