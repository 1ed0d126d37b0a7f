"""Completion and "did you mean". Only words from items that the viewer may open are offered."""

from collections.abc import Sequence

import regex

from archive.access import Viewer
from archive.search.analysis import is_unspaced, words
from archive.search.expansion import spelt_like
from archive.search.fields import CATCH_ALL
from archive.search.index import AnyWord, SearchIndex
from archive.search.lowering import lowered
from archive.search.query import MAX_EDITS, MAX_LENGTH, parse
from archive.search.tree import Words, wanted_texts

LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}\u200c]+\Z")
SHORTEST_STEM, SHORTEST_MISSPELT = 2, 4
CANDIDATES, COMPLETIONS, CORRECTED_WORDS = 40, 8, 6


def completions(index: SearchIndex, viewer: Viewer, text: str) -> list[str]:
    """The text with its last word finished, in the commonest ways."""
    last = LAST_WORD.search(text[:MAX_LENGTH])
    typed = words(last[0]) if last else ()
    if not last or len(typed) != 1 or len(typed[0]) < SHORTEST_STEM:
        return []
    counts = _readable(index, viewer, index.dictionary(typed[0], CANDIDATES))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))[:COMPLETIONS]
    # What was typed keeps its capitals, accents and article.
    return [text[: last.end()] + word.removeprefix(typed[0]) for word in ranked]


def corrected(index: SearchIndex, viewer: Viewer, text: str) -> str | None:
    """The text with each word that is in no item replaced by the closest that is in some."""
    tree = parse(text)
    plain = [leaf for leaf in wanted_texts(tree) if isinstance(leaf, Words)] if tree else []
    typed = [(leaf, word) for leaf in plain for word in leaf.words if _may_be_misspelt(word)]
    typed = typed[:CORRECTED_WORDS]
    alone = [lowered(Words(CATCH_ALL, (word,))) for _, word in typed]
    counts = index.counts(alone, viewer.reader_keys) if alone else []
    better = {
        word: closest
        for (_, word), count in zip(typed, counts, strict=True)
        if not count and (closest := _closest(index, viewer, word))
    }
    changed = [leaf for leaf in plain if leaf.typed[1] and not better.keys().isdisjoint(leaf.words)]
    for leaf in reversed(changed):
        spelt = " ".join(better.get(word, word) for word in leaf.words)
        quoted = f'"{spelt}"' if len(leaf.words) > 1 or leaf.is_quoted else spelt
        text = text[: leaf.typed[0]] + quoted + text[leaf.typed[1] :]
    return text if changed else None


def _may_be_misspelt(word: str) -> bool:
    return len(word) >= SHORTEST_MISSPELT and word.isalpha() and not is_unspaced(word)


def _closest(index: SearchIndex, viewer: Viewer, word: str) -> str | None:
    # Most slips come later in a word, and far fewer words share two letters than one.
    for same_start, edits in ((2, 1), (1, MAX_EDITS if len(word) > 5 else 1)):
        distances = spelt_like(index, word, edits, same_start)
        if counts := _readable(index, viewer, list(distances)[:CANDIDATES]):
            return min(counts, key=lambda each: (distances[each], -counts[each], each))
    return None


def _readable(index: SearchIndex, viewer: Viewer, found: Sequence[str]) -> dict[str, int]:
    queries = [AnyWord(CATCH_ALL, (word,)) for word in found]
    counts = index.counts(queries, viewer.reader_keys) if found else []
    return {word: count for word, count in zip(found, counts, strict=True) if count}
