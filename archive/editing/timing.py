"""Keeps a sentence's word times through a correction."""

from difflib import SequenceMatcher
from typing import Any, NamedTuple

import regex

# Scripts without spaces are timed a character at a time, each with the punctuation after it.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{P}}*|[^\s{_UNSPACED}]+")
_ORNAMENT = regex.compile(r"[\p{P}\p{M}]")


class Timed(NamedTuple):
    start_ms: int
    end_ms: int
    confidence: float


def retimed(old_text: str, old_words: list[list[Any]], text: str) -> list[list[Any]]:
    """Words that stay keep their times, and new ones share the time of those that they replace."""
    if not old_words:
        return []
    before: list[tuple[str, Timed]] = []
    for first, end, start_ms, end_ms, confidence in old_words:
        parts = _WORD.findall(old_text[first:end])
        before += zip(parts, _spread(start_ms, end_ms, len(parts), confidence), strict=True)
    found, times = list(_WORD.finditer(text)), list[Timed]()
    old = [timed for _, timed in before] or [Timed(*old_words[0][2:])]
    keys = [_key(word) for word, _ in before], [_key(match[0]) for match in found]
    for tag, a, b, c, d in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
        if tag == "equal":
            times += old[a:b]
        elif tag == "replace":
            times += _spread(old[a].start_ms, old[b - 1].end_ms, d - c)
        elif tag == "insert":
            # In the pause between its neighbours, however short that is.
            next_ms = old[a].start_ms if a < len(old) else old[-1].end_ms
            times += _spread(min(old[a - 1].end_ms, next_ms) if a else next_ms, next_ms, d - c)
    return [[*match.span(), *timed] for match, timed in zip(found, times, strict=True)]


def _key(word: str) -> str:
    return _ORNAMENT.sub("", word).casefold()


def _spread(start_ms: int, end_ms: int, count: int, confidence: float = 1) -> list[Timed]:
    step = max(0, end_ms - start_ms) / max(count, 1)
    edges = [start_ms + round(step * number) for number in range(count + 1)]
    return [Timed(edges[number], edges[number + 1], confidence) for number in range(count)]
