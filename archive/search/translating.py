"""Adds the lexicon's translations of the names in a query."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from archive.common_words import COMMON
from archive.languages import ENGLISH
from archive.lexicon.keys import key_of
from archive.lexicon.reading import Pair, Reader
from archive.lexicon.splitting import without_brackets
from archive.lexicon.translations import sure_translations
from archive.search.analysis import words
from archive.search.fields import CATCH_ALL, FIELD_OF_KIND
from archive.search.index import AllOf, AnyOf, Not, Query
from archive.search.query import QUOTES
from archive.search.request import Search
from archive.search.tree import Translated, Words, leaves

FIELDS = (CATCH_ALL, "title", *FIELD_OF_KIND.values())
LONGEST_NAME = 6
PER_LANGUAGE = 3
# With what was typed, so that no query is taken past the engines' limit.
MOST_LEAVES = 150
LATIN = regex.compile(r"\p{Latin}")


class Addition(NamedTuple):
    typed: str
    title: str
    language: str
    is_used: bool


class Translator:
    """`languages` are those that are worth looking in."""

    def __init__(self, reader: Reader, asked: Search, languages: Collection[str]) -> None:
        self._reader, self._asked, self._languages = reader, asked, languages
        self._found: dict[str, list[Pair]] = {}
        self._leaves = 0
        self.additions: dict[Addition, None] = {}

    def translated(self, query: Query) -> Query:
        self._leaves = sum(1 for _ in leaves(query))
        keys = {self._key(run) for run in _all_runs(query)} - {""}
        if keys:
            self._found = sure_translations(self._reader, keys, self._languages, self._languages)
        return self._walk(query) if self._found else query

    def _walk(self, query: Query) -> Query:
        match query:
            case AllOf(parts):
                return AllOf(tuple(part for row in _rows(parts) for part in self._in_row(row)))
            case AnyOf(parts):
                return AnyOf(tuple(map(self._walk, parts)))
            case Not(part):
                return Not(self._walk(part))
        return next(self._in_row([query]))

    def _in_row(self, row: Sequence[Query]) -> Iterator[Query]:
        """The longest name wins. Each of its words is then either there, or the translation is."""
        if not _is_plain(row[0]):
            yield self._walk(row[0]) if isinstance(row[0], AllOf | AnyOf | Not) else row[0]
            return
        left = [leaf for leaf in row if isinstance(leaf, Words)]
        while left:
            runs = (left[:size] for size in range(min(LONGEST_NAME, len(left)), 0, -1))
            run = next((each for each in runs if self._key(each) in self._found), left[:1])
            others = self._alternatives(run)
            yield from (Translated((leaf, *others)) if others else leaf for leaf in run)
            left = left[len(run) :]

    def _alternatives(self, run: Sequence[Words]) -> list[Words]:
        pairs, typed = self._found.get(self._key(run), []), self._typed(run)
        # "Air" is water in Indonesian, but whoever types it means the English word.
        pairs = [p for p in pairs if p.source_language == ENGLISH] or pairs
        seen, counts, found = {(words(typed), "")}, Counter[str](), []
        for pair in pairs:
            title, language = without_brackets(pair.target), pair.target_language
            own, is_latin = words(title), bool(LATIN.search(title))
            is_new = {(own, ""), (own, language)}.isdisjoint(seen)
            if not own or not is_new or counts[language] >= PER_LANGUAGE:
                continue
            seen.add((own, language if is_latin else ""))
            counts[language] += 1
            is_used = title not in self._asked.without and self._leaves < MOST_LEAVES
            self.additions[Addition(typed, title, language, is_used)] = None
            if is_used:
                self._leaves += len(run)
                # Another language's word in Latin letters is too often an English one as well.
                only_in = language if is_latin and language != ENGLISH else None
                found.append(Words(run[0].field, own, is_quoted=True, language=only_in))
        return found

    def _typed(self, run: Sequence[Words]) -> str:
        spans = (self._asked.text[slice(*leaf.typed)] for leaf in run)
        return " ".join(" ".join(spans).strip(QUOTES + " ,;").split())

    def _key(self, run: Sequence[Words]) -> str:
        key = key_of(self._typed(run))
        is_idle = all(word in COMMON or (word.isascii() and len(word) < 3) for word in key.split())
        return "" if is_idle or not key.isprintable() else key


def _is_plain(part: Query) -> bool:
    return isinstance(part, Words) and part.field in FIELDS and part.typed != (0, 0)


def _rows(parts: Sequence[Query]) -> Iterator[list[Query]]:
    """Plain words in a row, in one field; anything else stands alone."""

    def kind(numbered: tuple[int, Query]) -> object:
        number, part = numbered
        return (
            part.field
            if isinstance(part, Words) and _is_plain(part) and not part.is_quoted
            else number
        )

    for _, row in groupby(enumerate(parts), kind):
        yield [part for _, part in row]


def _all_runs(query: Query) -> Iterator[list[Words]]:
    match query:
        case AllOf(parts):
            for row in _rows(parts):
                plain = [part for part in row if isinstance(part, Words) and _is_plain(part)]
                for start in range(len(plain)):
                    ends = range(start + 1, min(start + LONGEST_NAME, len(plain)) + 1)
                    yield from (plain[start:end] for end in ends)
                if not plain:
                    yield from _all_runs(row[0])
        case AnyOf(parts):
            for part in parts:
                yield from _all_runs(part)
        case Not(part):
            yield from _all_runs(part)
        case Words() if _is_plain(query):
            yield [query]
