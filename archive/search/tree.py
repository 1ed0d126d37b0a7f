"""The leaves of a query as a user means it, and ways to walk a tree."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from archive.search.index import AllOf, AnyOf, Not, Query


@dataclass(frozen=True)
class Text(Query):
    """`by` holds the voices' ids, or the genders, of whom one must have said it.

    `typed` is where it stands in the query's text. With `language`, only items in it match.
    """

    field: str
    by: tuple[str, ...] | None = dataclasses.field(default=None, kw_only=True)
    typed: tuple[int, int] = dataclasses.field(default=(0, 0), kw_only=True, compare=False)
    language: str | None = dataclasses.field(default=None, kw_only=True)


@dataclass(frozen=True)
class Translated(AnyOf):
    """What was typed, and then the lexicon's translations of the name that it is a word of."""


@dataclass(frozen=True)
class Words(Text):
    """In a row, with any endings."""

    words: tuple[str, ...]
    is_quoted: bool = dataclasses.field(default=False, compare=False)


@dataclass(frozen=True)
class Near(Text):
    """In either order, with at most `distance` words between."""

    one: tuple[str, ...]
    other: tuple[str, ...]
    distance: int


@dataclass(frozen=True)
class Starting(Text):
    prefix: str


@dataclass(frozen=True)
class Misspelt(Text):
    word: str
    edits: int


@dataclass(frozen=True)
class Spellings(Text):
    """Any of these words, as they stand."""

    words: tuple[str, ...]


def leaves(query: Query, is_wanted: bool = True) -> Iterator[tuple[Query, bool]]:
    """Each leaf, and whether a hit should have it rather than lack it."""
    match query:
        case Not(part):
            yield from leaves(part, not is_wanted)
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from leaves(part, is_wanted)
        case _:
            yield query, is_wanted


def wanted_texts(query: Query) -> list[Text]:
    return [leaf for leaf, is_wanted in leaves(query) if is_wanted and isinstance(leaf, Text)]


def with_leaves(query: Query, change: Callable[[Query], Query]) -> Query:
    match query:
        case Not(part):
            return Not(with_leaves(part, change))
        case AllOf(parts) | AnyOf(parts):
            return dataclasses.replace(query, parts=tuple(with_leaves(p, change) for p in parts))
        case _:
            return change(query)


def required_parts(query: Query) -> list[Query]:
    if isinstance(query, AllOf):
        return [part for each in query.parts for part in required_parts(each)]
    return [query]
