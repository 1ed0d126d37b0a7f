"""What Haystack asks of a search engine. Engines get terms, never text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

FACET_VALUES = 20
PERIOD_VALUES = 3000
LANGUAGE_VALUES = 200
# Values of a field are further apart than this.
MAX_SLOP = 50
# It only takes up a position.
FILLER = "_"


@dataclass(frozen=True)
class Query:
    """A node of a query's tree."""


@dataclass(frozen=True)
class AllOf(Query):
    parts: tuple[Query, ...]


@dataclass(frozen=True)
class AnyOf(Query):
    parts: tuple[Query, ...]


@dataclass(frozen=True)
class Not(Query):
    part: Query


@dataclass(frozen=True)
class Phrase(Query):
    """Terms next to each other; often just one. The engines agree on slop only for two."""

    field: str
    terms: tuple[str, ...]
    slop: int = 0


@dataclass(frozen=True)
class AnyTerm(Query):
    field: str
    terms: tuple[str, ...]


@dataclass(frozen=True)
class AnyWord(Query):
    field: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class WordPrefix(Query):
    field: str
    prefix: str


@dataclass(frozen=True)
class Label(Query):
    name: str
    value: str


@dataclass(frozen=True)
class Ids(Query):
    ids: tuple[str, ...]


@dataclass(frozen=True)
class Between(Query):
    """Both ends are included."""

    number: str
    low: int
    high: int


@dataclass(frozen=True)
class Worth(Query):
    """Every match gets the same score."""

    part: Query
    score: float


@dataclass(frozen=True)
class Preferring(Query):
    """Matches what `part` does. The others only add to the score."""

    part: Query
    bonuses: tuple[Query, ...]


EVERYTHING, NOTHING = AllOf(()), AnyOf(())


def all_of(parts: Sequence[Query]) -> Query:
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def any_of(parts: Sequence[Query]) -> Query:
    return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))


@dataclass(frozen=True)
class Document:
    """One item. Terms and words have spaces between them.

    A phrase can run through a value of a field, but not from one into the next. `words` has each
    field's unstemmed words, once each.
    """

    id: str
    stamp: str
    readers: list[str]
    terms: dict[str, list[str]]
    words: dict[str, str]
    labels: dict[str, list[str]]
    numbers: dict[str, int]


class Order(NamedTuple):
    """By score where there is no number. Among equals, the last added comes first."""

    number: str | None = None
    is_descending: bool = True


@dataclass(frozen=True)
class Lookup:
    """`counted` gives the most values wanted of each label."""

    query: Query
    readers: tuple[str, ...]
    limit: int = 0
    offset: int = 0
    order: Order = field(default_factory=Order)
    counted: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Matches:
    total: int
    ids: list[str]
    counts: dict[str, list[tuple[str, int]]]


class Extent(NamedTuple):
    """Of all that some readers may open."""

    items: int
    duration_ms: int
    gaps: dict[str, int]
    languages: list[str]


class SearchIndex(Protocol):
    def search(self, lookup: Lookup) -> Matches: ...

    def counts(self, queries: Sequence[Query], readers: tuple[str, ...]) -> list[int]: ...

    def extent(self, readers: tuple[str, ...]) -> Extent: ...

    def dictionary(self, prefix: str, limit: int) -> list[str]:
        """The commonest words first. They are anyone's, so none may be shown unchecked."""

    def update(self, documents: Sequence[Document], deleted_ids: Sequence[str]) -> None:
        """Durable and searchable when it returns."""

    def stamps(self) -> dict[str, str]:
        """The stamp of every document, by id."""

    def close(self) -> None: ...
