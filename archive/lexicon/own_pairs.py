"""The pairs that analysts add."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.database import take_turn
from archive.errors import BadInputError, NotAllowedError, NotFoundError, OutageError
from archive.languages import ENGLISH
from archive.lexicon.keys import key_of, language_code
from archive.lexicon.lookup import MAX_LENGTH
from archive.search.analysis import words
from archive.search.fields import CATCH_ALL
from archive.search.index import Lookup, any_of
from archive.search.lowering import lowered
from archive.search.tree import Words
from archive.store import Archive
from archive.tables import Item, OwnPair, Reader
from archive.typed_text import required

PAIRS_PER_COMMIT = 2000
SOUGHT_IN_THE_INDEX = 200
ITEMS_PER_UPDATE = 10_000


class Given(NamedTuple):
    source: str
    source_language: str
    target: str
    target_language: str

    @classmethod
    def checked(cls, source: str, source_language: str, target: str, target_language: str) -> Self:
        codes = [
            code for text in (source_language, target_language) if (code := language_code(text))
        ]
        if len(codes) < 2:
            raise BadInputError("A pair needs the language of each of its titles.")
        one, other = (required("title", title, MAX_LENGTH) for title in (source, target))
        return cls(one, codes[0], other, codes[1])

    @property
    def identity(self) -> frozenset[tuple[str, str]]:
        ends = (self.source_language, self.source), (self.target_language, self.target)
        return frozenset((language, title.casefold()) for language, title in ends)


def add_pairs(archive: Archive, author: str, given: Sequence[Given]) -> int:
    """Return how many were new."""
    added = 0
    for first in range(0, len(given), PAIRS_PER_COMMIT):
        some = {each.identity: each for each in given[first : first + PAIRS_PER_COMMIT]}
        keys = [key_of(each.source) for each in some.values()]
        with archive.database.write() as db:
            take_turn(db, "own pairs")
            for known in db.scalars(
                select(OwnPair).where(OwnPair.a_key.in_(keys) | OwnPair.b_key.in_(keys))
            ):
                some.pop(_as_given(known).identity, None)
            db.add_all(
                OwnPair(
                    a_title=a,
                    a_language=a_in,
                    a_key=key_of(a),
                    b_title=b,
                    b_language=b_in,
                    b_key=key_of(b),
                    author=author,
                )
                for a, a_in, b, b_in in some.values()
            )
        added += len(some)
    return added


def remove_pair(db: Session, viewer: Viewer, pair_id: int) -> Given:
    if (pair := db.get(OwnPair, pair_id)) is None:
        raise NotFoundError("There is no such pair.")
    if pair.author != viewer.name and not viewer.is_administrator:
        raise NotAllowedError("Only whoever added a pair, or an administrator, may remove it.")
    db.execute(delete(OwnPair).filter_by(id=pair_id))
    return _as_given(pair)


def revisit_items(archive: Archive, changed: Sequence[Given]) -> None:
    """Have the names looked up again in the items that have any of these titles."""
    titles = {title for each in changed for language, title in each.identity if language != ENGLISH}
    flagging = update(Item).values(awaits_lexicon=True)
    if len(titles) <= SOUGHT_IN_THE_INDEX:
        phrases = [Words(CATCH_ALL, found) for title in titles if (found := words(title))]
        with archive.database.read() as db:
            everyone = tuple(db.scalars(select(Reader.reader).distinct()))
        with suppress(OutageError):
            ids = archive.index.search(
                Lookup(lowered(any_of(phrases)), everyone, ITEMS_PER_UPDATE)
            ).ids
            if len(ids) < ITEMS_PER_UPDATE:
                flagging = flagging.where(Item.id.in_(ids))
    with archive.database.write() as db:
        db.execute(flagging)


def _as_given(pair: OwnPair) -> Given:
    return Given(pair.a_title, pair.a_language, pair.b_title, pair.b_language)
