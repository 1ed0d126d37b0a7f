"""Fills a query in from the archive: which words are spelt or sound alike, and whose voice."""

from dataclasses import dataclass, replace

from rapidfuzz import process
from rapidfuzz.distance import OSA
from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import BadInputError
from archive.search.analysis import terms, words
from archive.search.fields import CATCH_ALL, SPEAKER_FIELDS, SPOKEN_FIELDS
from archive.search.index import AllOf, AnyOf, Not, Query, SearchIndex
from archive.search.sounds import sound_alike, sound_key
from archive.search.tree import Misspelt, Spellings, Starting, Text, Words, leaves, with_leaves
from archive.tables import Voice

DICTIONARY_WORDS = 10**6
MAX_LOOSE_WORDS = 20
GENDERS = ("female", "male", "unknown")


def spelt_like(index: SearchIndex, word: str, edits: int, same_start: int = 1) -> dict[str, int]:
    """The archive's words with the same first letters, and how many edits away each is."""
    known = index.dictionary(word[:same_start], DICTIONARY_WORDS)
    close = process.extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=None)
    return {found: int(distance) for found, distance, _ in close}


def with_spellings(query: Query, index: SearchIndex, by_sound: bool) -> Query:
    def expand(leaf: Query) -> Query:
        match leaf:
            case Misspelt(field, word, edits):
                found = list(spelt_like(index, word, edits))
            case Words(field, (word,), is_quoted=False) if by_sound and field != "gender":
                found = _sounding_like(index, word)
            case _:
                return leaf
        itself = Words(field, (word,), typed=leaf.typed)
        return AnyOf((itself, Spellings(field, tuple(found)))) if found else itself

    if sum(isinstance(leaf, Misspelt) for leaf, _ in leaves(query)) > MAX_LOOSE_WORDS:
        raise BadInputError(f"The query has more than the limit of {MAX_LOOSE_WORDS} words with ~.")
    return with_leaves(query, expand)


def _sounding_like(index: SearchIndex, word: str) -> list[str]:
    key = sound_key(word)
    entries = index.dictionary(key, DICTIONARY_WORDS) if key else []
    return [found for entry in entries if sound_alike(word, found := entry.removeprefix(key))]


@dataclass(frozen=True)
class Scoping:
    """`speaker:Ana budget` means that Ana said it, and `gender:female budget` that a woman did."""

    db: Session

    def apply(self, query: Query, by: tuple[str, ...] | None = None) -> Query:
        match query:
            case AllOf(parts):
                own = self.speakers_in(parts)
                return AllOf(tuple(self.apply(part, by if own is None else own) for part in parts))
            case AnyOf(parts):
                return replace(query, parts=tuple(self.apply(part, by) for part in parts))
            case Not(part):
                return Not(self.apply(part, by))
            case Text(field) if field in (CATCH_ALL, *SPOKEN_FIELDS):
                return replace(query, by=by)
        return query

    def speakers_in(self, parts: tuple[Query, ...]) -> tuple[str, ...] | None:
        """Those whom the parts name, if any does nothing but that."""
        for field in SPEAKER_FIELDS:
            naming = [part for part in parts if _only_names(part, field)]
            if asked := [leaf for part in naming for leaf, _ in leaves(part)]:
                known = self._voices() if field == "speaker" else {each: each for each in GENDERS}
                return tuple(k for k, name in known.items() if any(_fits(a, name) for a in asked))
        return None

    def _voices(self) -> dict[str, str]:
        return {str(key): name for key, name in self.db.execute(select(Voice.id, Voice.name))}


def _only_names(part: Query, field: str) -> bool:
    found = leaves(part)
    return all(wanted and isinstance(leaf, Text) and leaf.field == field for leaf, wanted in found)


def _fits(leaf: Query, name: str) -> bool:
    match leaf:
        case Words(_, asked):
            return f" {' '.join(terms(' '.join(asked)))} " in f" {' '.join(terms(name))} "
        case Spellings(_, asked):
            return not set(asked).isdisjoint(words(name))
        case Starting(_, prefix):
            return any(word.startswith(prefix) for word in words(name))
    return False
