"""Everything that decides what a search finds. All of it fits in an address."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self, cast

from archive.languages import find_language
from archive.search.fields import FACETS
from archive.search.index import Order

Mode = Literal["words", "meaning", "both"]
Sort = Literal["relevance", "newest", "oldest", "added", "longest", "shortest"]
FILTERS = (*FACETS, "recorded")
ORDERS: dict[Sort, Order] = {
    "relevance": Order(),
    "newest": Order("recorded_to"),
    "oldest": Order("recorded_from", is_descending=False),
    "added": Order("ingested_ms"),
    "longest": Order("duration_ms"),
    "shortest": Order("duration_ms", is_descending=False),
}


@dataclass(frozen=True)
class Search:
    """`like` is a segment whose meaning is sought. Items added after `as_of_ms` are left out.

    `without` holds those of the lexicon's translations that are switched off.
    """

    text: str = ""
    filters: tuple[tuple[str, str], ...] = ()
    mode: Mode = "words"
    sounds_like: bool = False
    like: int | None = None
    sort: Sort = "relevance"
    as_of_ms: int | None = None
    lexicon: bool = True
    without: tuple[str, ...] = ()

    def parameters(self) -> list[tuple[str, str]]:
        """Those that say what matches, as in its address."""
        given = {
            "q": self.text,
            "mode": self.mode if self.mode != "words" else "",
            "sounds_like": "true" * self.sounds_like,
            "like": str(self.like or ""),
            "lexicon": "false" * (not self.lexicon),
        }
        single = ((name, value) for name, value in given.items() if value)
        return [*single, *self.filters, *(("without", title) for title in self.without)]

    @classmethod
    def from_parameters(cls, parameters: Iterable[Iterable[str]]) -> Self:
        pairs = [(name, value) for name, value in parameters]
        given = dict(pairs)
        mode, like = cast(Mode, given.get("mode", "words")), int(given.get("like", 0)) or None
        found = cls(given.get("q", ""), filters_in(pairs), mode, "sounds_like" in given, like)
        without = tuple(value for name, value in pairs if name == "without")
        return replace(found, lexicon="lexicon" not in given, without=without)


def filters_in(parameters: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    given = ((name, value) for name, value in parameters if name in FILTERS and value)
    spelt = ((n, find_language(v) or v) if n == "language" else (n, v) for n, v in given)
    return tuple(dict.fromkeys(spelt))
