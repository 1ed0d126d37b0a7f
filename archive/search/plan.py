"""Works out once what a search asks of the index, of the vectors and of each hit's term map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.errors import BadInputError
from archive.languages import FIRST_CLASS
from archive.lexicon.reading import has_lexicon, reading
from archive.mentions import KINDS
from archive.search.analysis import words
from archive.search.expansion import Scoping, with_spellings
from archive.search.fields import CATCH_ALL, SPEAKER_FIELDS
from archive.search.index import (
    EVERYTHING,
    AllOf,
    Between,
    Label,
    Not,
    Query,
    Worth,
    all_of,
)
from archive.search.lowering import UNDATED, lowered, ranked
from archive.search.moments import Sought
from archive.search.query import parse
from archive.search.ranges import Range, parse_range
from archive.search.request import Search
from archive.search.translating import Addition, Translator
from archive.search.tree import Text, Words, leaves, required_parts, wanted_texts, with_leaves
from archive.search.vectors import Probe
from archive.store import Archive

MAX_FILTERS = 50
Embed = Callable[[list[str]], Probe]


@dataclass(frozen=True)
class Plan:
    """`worded` is what meaning can stand in for; `conditions` hold in every mode.

    `gist` is the text whose meaning is sought, and `speakers` those who must have said it.
    """

    worded: list[Query]
    conditions: list[Query]
    sought: list[Sought]
    gist: str
    speakers: tuple[str, ...] | None
    additions: list[Addition]

    @property
    def query(self) -> Query:
        return all_of([*self.worded, *self.conditions])

    @property
    def dates(self) -> list[Range]:
        found = (leaf for leaf, is_wanted in leaves(self.query) if is_wanted)
        return [leaf for leaf in found if isinstance(leaf, Range) and leaf.field == "recorded"]

    def by_words(self) -> Query:
        return ranked(self.query)

    def by_conditions(self) -> Query:
        return lowered(all_of(self.conditions))

    def hidden_for_no_date(self) -> Query:
        """Undated items that would match if they had the right date."""
        dates = self.dates
        relaxed = with_leaves(self.query, lambda leaf: EVERYTHING if leaf in dates else leaf)
        return AllOf((UNDATED, lowered(relaxed), Not(lowered(self.query))))


def plan_search(archive: Archive, db: Session, viewer: Viewer, asked: Search) -> Plan:
    typed = parse(asked.text)
    if typed is None and asked.text.strip():
        raise BadInputError("The query has no letters or digits to search for.")
    if len(asked.filters) > MAX_FILTERS:
        raise BadInputError(f"The search has more than the limit of {MAX_FILTERS} filters.")
    query, additions = _with_translations(archive, db, viewer, asked, typed or EVERYTHING)
    expanded, scoping = with_spellings(query, archive.index, asked.sounds_like), Scoping(db)
    parts = required_parts(scoping.apply(expanded))
    worded = [part for part in parts if any(t.field == CATCH_ALL for t in wanted_texts(part))]
    conditions = [part for part in parts if part not in worded]
    conditions += [_filter(name, value) for name, value in asked.filters]
    if asked.as_of_ms:
        conditions.append(Worth(Between("ingested_ms", 0, asked.as_of_ms), 0))
    spans = sorted({leaf.typed for part in worded for leaf in wanted_texts(part)})
    gist = " ".join(asked.text[start:end].strip('"“”*~') for start, end in spans)
    speakers = None if asked.mode == "words" else scoping.speakers_in(tuple(parts))
    return Plan(worded, conditions, _sought(parts, asked), gist.strip(), speakers, additions)


def _with_translations(
    archive: Archive, db: Session, viewer: Viewer, asked: Search, query: Query
) -> tuple[Query, list[Addition]]:
    if not asked.lexicon or not asked.text or not has_lexicon(db):
        return query, []
    languages = {*FIRST_CLASS, *archive.index.extent(viewer.reader_keys).languages}
    with reading(archive, db) as reader:
        translator = Translator(reader, asked, languages)
        return translator.translated(query), list(translator.additions)


def _filter(name: str, value: str) -> Query:
    return parse_range(name, value) if name == "recorded" else Worth(Label(name, value), 0)


def _sought(parts: Sequence[Query], asked: Search) -> list[Sought]:
    """A speaker's turns are moments only where nothing else is looked for."""
    found = [(leaf, group) for group, part in enumerate(parts, 1) for leaf in wanted_texts(part)]
    for name, value in asked.filters:
        if name in (*KINDS, *SPEAKER_FIELDS) and (own := words(value.removeprefix("possibly "))):
            found.append((Words(name, own), 0))
    said: list[tuple[Text, int]] = [each for each in found if each[0].field not in SPEAKER_FIELDS]
    # A word that was typed twice is one group; a translation stands for each word of its name.
    typed = {leaf: group for leaf, group in said or found if leaf.typed != (0, 0)}
    untyped = dict.fromkeys(each for each in said or found if each[0] not in typed)
    return [Sought(leaf, group) for leaf, group in (*typed.items(), *untyped)]
