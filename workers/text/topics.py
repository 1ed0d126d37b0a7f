"""A few phrases that say what an English text is about."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from archive.common_words import COMMON
from archive.search.analysis import terms

RUN = regex.compile(r"\p{Latin}[\p{Latin}'’-]*(?: \p{Latin}[\p{Latin}'’-]*)*")
WORD = regex.compile(r"\S+")
# Adverbs and most verbs, which end no topic.
NOT_A_NOUN = regex.compile(r"(..[^ipb]ly|..[^e]ed|['’]\w*)$")
LONGEST_PHRASE = 3
CANDIDATES = 40
SAMPLED_TEXTS = 60
MOST_TOPICS = 6
# How much a phrase loses for being like one that is already chosen.
VARIETY = 0.6

Embed = Callable[[list[str]], NDArray[np.float32]]


class Occurrence(NamedTuple):
    text_index: int
    start: int
    end: int


def find_topics(texts: Sequence[str], names: set[str], embed: Embed) -> dict[str, list[Occurrence]]:
    """Of the phrases that recur, those closest in meaning to the whole."""
    name_terms = {term for name in names for term in terms(name)}
    found: dict[tuple[str, ...], list[Occurrence]] = defaultdict(list)
    for index, text in enumerate(texts):
        for start, end in _phrases(text):
            if (key := tuple(terms(text[start:end]))) and name_terms.isdisjoint(key):
                found[key].append(Occurrence(index, start, end))
    weights = {key: _weight(key, len(places)) for key, places in found.items()}
    keys = sorted(weights, key=weights.__getitem__, reverse=True)[:CANDIDATES]
    if not keys:
        return {}
    spellings = (Counter(texts[i][a:b].lower() for i, a, b in found[key]) for key in keys)
    phrases = [each.most_common(1)[0][0] for each in spellings]
    vectors = embed([*phrases, *texts[:: math.ceil(len(texts) / SAMPLED_TEXTS)]])
    own, whole = vectors[: len(keys)], vectors[len(keys) :].mean(axis=0)
    strength = np.array([weights[key] for key in keys]) / weights[keys[0]]
    merit = own @ whole / np.linalg.norm(whole) + strength / 3
    words = sum(len(text.split()) for text in texts)
    chosen: list[int] = []
    for _ in range(min(MOST_TOPICS, len(keys), 1 + words // 25)):
        likeness = (own @ own[chosen].T).max(axis=1, initial=0)
        is_free = [all(set(key).isdisjoint(keys[each]) for each in chosen) for key in keys]
        if any(is_free):
            chosen.append(int(np.where(is_free, merit - VARIETY * likeness, -np.inf).argmax()))
    return {phrases[each]: found[keys[each]] for each in chosen}


def _weight(key: tuple[str, ...], count: int) -> float:
    """A phrase says more than a word, but only recurring shows that it is one."""
    return math.log1p(count) * (1 if len(key) == 1 else 1.8 if count > 1 else 1.1 - len(key) / 20)


def _phrases(text: str) -> Iterator[tuple[int, int]]:
    """Up to three words in a row, none of them common."""
    for run in RUN.finditer(text):
        starts: list[int] = []
        for word in WORD.finditer(text, *run.span()):
            lower = word[0].lower().replace("’", "'")
            if lower in COMMON or lower.partition("'")[0] in COMMON or len(lower) < 3:
                starts = []
                continue
            starts = [*starts, word.start()][-LONGEST_PHRASE:]
            if not NOT_A_NOUN.search(lower):
                yield from ((start, word.end()) for start in starts)
