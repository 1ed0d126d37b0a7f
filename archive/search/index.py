"""What Haystack asks of a search engine. Engines get terms, never text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

TEXT_FIELDS = ("title", "source", "keywords", "language", "transcript", "english")
CATCH_ALL = "text"
FACETS = ("kind", "language", "source")
FACET_VALUES = 20
TITLE_BOOST = 2.0


@dataclass(frozen=True)
class Phrase:
    """Terms next to each other; often just one."""

    field: str
    terms: tuple[str, ...]


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Not:
    part: "Query"


Query = Phrase | AllOf | AnyOf | Not


@dataclass(frozen=True)
class Document:
    """One item. A phrase can run through a value of a field, but not from one into the next."""

    id: str
    stamp: str
    ingested_ms: int
    readers: list[str]
    texts: dict[str, list[list[str]]]
    facets: dict[str, list[str]]


@dataclass(frozen=True)
class Lookup:
    """With no query, every readable item matches, the newest first."""

    query: Query | None
    readers: tuple[str, ...]
    filters: dict[str, str]
    limit: int
    offset: int


@dataclass(frozen=True)
class Matches:
    total: int
    ids: list[str]
    facets: dict[str, list[tuple[str, int]]]


class SearchIndex(Protocol):
    def search(self, lookup: Lookup) -> Matches: ...

    def update(self, documents: Sequence[Document], deleted_ids: Sequence[str]) -> None:
        """Durable and searchable when it returns."""

    def stamps(self) -> dict[str, str]:
        """The stamp of every document, by id."""

    def close(self) -> None: ...
