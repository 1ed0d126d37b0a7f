"""Reads pairs from every dump's table and from the analysts' own, summed."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, select, union_all
from sqlalchemy.orm import Session

from archive.lexicon.keys import LAST_CHARACTER
from archive.store import Archive
from archive.tables import LexiconDump, OwnPair

Languages = Collection[str] | None
KEYS_PER_QUERY = 5000
# SQLite takes 500 parts in a compound query.
PARTS_PER_QUERY = 400
OFTEN_COUNTED = 10
_HAS_ANY = select(exists(LexiconDump) | exists(OwnPair))


@dataclass(slots=True)
class Pair:
    """As seen from `source`.

    One with `via` was never linked itself: that wiki's article links to both titles.
    """

    source_language: str
    source_key: str
    source: str
    target_language: str
    target_key: str
    target: str
    count: int = 0
    split: int = 0
    own_id: int | None = None
    via: str | None = None

    @property
    def is_whole(self) -> bool:
        return self.count > self.split

    @property
    def merit(self) -> tuple[bool, int, bool]:
        """The count, doubled if it isn't all from splits; but an analyst's pair beats any."""
        return self.own_id is not None, self.count * (1 + self.is_whole), self.is_whole


def has_lexicon(db: Session) -> bool:
    return bool(db.connection().scalar(_HAS_ANY))


@contextmanager
def reading(archive: Archive, db: Session) -> Iterator["Reader"]:
    """Keep it short: a table that has been replaced is soon dropped."""
    if archive.lexicon_database is archive.database:
        # If each request held one connection while it waited for another, all could wait for ever.
        yield Reader(db, db.connection())
        return
    with archive.lexicon_database.engine.connect() as connection:
        yield Reader(db, connection)


class Reader:
    def __init__(self, db: Session, connection: Connection) -> None:
        self._db, self._connection = db, connection
        self._is_sqlite = connection.dialect.name == "sqlite"
        listed = db.connection().execute(select(LexiconDump.language, LexiconDump.table_name))
        self.tables: dict[str, str] = dict(iter(listed))

    def with_keys(
        self, keys: Collection[str], sources: Languages, targets: Languages
    ) -> list[Pair]:
        found, listed = [], list(keys)
        for first in range(0, len(listed), KEYS_PER_QUERY):
            some = listed[first : first + KEYS_PER_QUERY]
            found += self._from_dumps(self._among("{key}", "keys"), sources, targets, keys=some)
            found += self._own(lambda key, some=some: key.in_(some), sources, targets)  # type: ignore[misc]
        return summed(found)

    def with_prefix(
        self, prefix: str, sources: Languages, targets: Languages, most: int
    ) -> tuple[list[Pair], bool]:
        """Also says whether that is all. If not, they are the first and the most often counted."""
        values: dict[str, Any] = {"low": prefix, "high": prefix + LAST_CHARACTER}
        within = f"{{key}} >= {self._mark('low')} AND {{key}} < {self._mark('high')}"
        limited = f"ORDER BY {{key}} LIMIT {most + 1:d}"
        rows = self._from_dumps(within, sources, targets, limited, **values)
        own = self._own(lambda key: key.startswith(prefix, autoescape=True), sources, targets)
        if len(rows) <= most:
            return summed(rows + own), True
        # Only below this key is every row here, so that no count is short.
        cut = sorted(row.source_key for row in rows)[most]
        values["low"], often = cut, f'{within} AND "count" > 1'
        best = f'ORDER BY "count" DESC LIMIT {OFTEN_COUNTED:d}'
        keys = {row.source_key for row in self._from_dumps(often, sources, targets, best, **values)}
        rows = [row for row in rows if row.source_key < cut]
        rows += self._from_dumps(
            self._among("{key}", "keys"), sources, targets, keys=[cut, *keys - {cut}]
        )
        return summed(rows + own), False

    def own_keys(self) -> Iterator[str]:
        for keys in self._db.execute(select(OwnPair.a_key, OwnPair.b_key)):
            yield from keys

    def linked(self, keys: Collection[str], sources: Languages, targets: Languages) -> list[Pair]:
        """The titles that the same articles link to."""
        found = []
        for language in self.tables:
            heads: dict[str, list[Pair]] = {}
            inward = self._from_dumps(
                self._among("{key}", "keys"), sources, None, "", (language, "b"), keys=list(keys)
            )
            for pair in inward:
                if pair.is_whole:
                    heads.setdefault(pair.target, []).append(pair)
            if not heads:
                continue
            head_keys = [pairs[0].target_key for pairs in heads.values()]
            outward = self._from_dumps(
                self._among("{key}", "keys"), None, targets, "", (language, "a"), keys=head_keys
            )
            found += [
                Pair(
                    one.source_language,
                    one.source_key,
                    one.source,
                    other.target_language,
                    other.target_key,
                    other.target,
                    via=language,
                )
                for other in outward
                for one in heads.get(other.source, ())
                if other.is_whole and one.source_language != other.target_language
            ]
        return found

    def _from_dumps(
        self,
        condition: str,
        sources: Languages,
        targets: Languages,
        ending: str = "",
        only: tuple[str, str] | None = None,
        **values: Any,
    ) -> list[Pair]:
        """In plain SQL: SQLAlchemy takes longer to build hundreds of parts than to run them."""
        parts = []
        for language, table in self.tables.items():
            article, link = f"'{language}', a_key, a_title", "b_language, b_key, b_title"
            sides = (
                ("a", sources, "targets", targets, article, link),
                ("b", targets, "sources", sources, link, article),
            )
            for side, own, name, others, source, target in sides:
                if (own is None or language in own) and only in (None, (language, side)):
                    narrowed = "" if others is None else f"AND {self._among('b_language', name)}"
                    where = f"{condition} {narrowed} {ending}".format(key=f"{side}_key")
                    asked = f'SELECT {source}, {target}, "count", split FROM {table} WHERE {where}'  # noqa: S608
                    parts.append(f"SELECT * FROM ({asked}) AS {side}_{table}")  # noqa: S608
        values |= {"sources": list(sources or ()), "targets": list(targets or ())}
        if self._is_sqlite:
            values = {n: json.dumps(v) if isinstance(v, list) else v for n, v in values.items()}
        statements = (
            " UNION ALL ".join(parts[n : n + PARTS_PER_QUERY])
            for n in range(0, len(parts), PARTS_PER_QUERY)
        )
        return [
            Pair(*row)
            for each in statements
            for row in self._connection.exec_driver_sql(each, values).all()
        ]

    def _mark(self, name: str) -> str:
        return f":{name}" if self._is_sqlite else f"%({name})s"

    def _among(self, column: str, name: str) -> str:
        if self._is_sqlite:
            # The plus keeps SQLite from seeking once for every pairing of a key and a language.
            return f"{'+' * (name != 'keys')}{column} IN (SELECT value FROM json_each(:{name}))"  # noqa: S608
        return f"{column} = ANY({self._mark(name)})"

    def _own(
        self,
        condition: Callable[[Any], ColumnElement[bool]],
        sources: Languages,
        targets: Languages,
    ) -> list[Pair]:
        a = OwnPair.a_language, OwnPair.a_key, OwnPair.a_title
        b = OwnPair.b_language, OwnPair.b_key, OwnPair.b_title
        both = (
            select(*one, *other, OwnPair.id).where(condition(one[1]))
            for one, other in ((a, b), (b, a))
        )
        found = (
            Pair(*row[:-1], own_id=row[-1])
            for row in self._db.connection().execute(union_all(*both))
        )
        return [
            pair
            for pair in found
            if (sources is None or pair.source_language in sources)
            and (targets is None or pair.target_language in targets)
        ]


def summed(pairs: Iterable[Pair]) -> list[Pair]:
    """Letter case makes no difference, but an accent does."""
    found: dict[tuple[str, ...], Pair] = {}
    for pair in pairs:
        same = (
            pair.source_language,
            pair.source.casefold(),
            pair.target_language,
            pair.target.casefold(),
        )
        if (known := found.setdefault(same, pair)) is not pair:
            known.count, known.split = known.count + pair.count, known.split + pair.split
            known.own_id = known.own_id or pair.own_id
    return list(found.values())
