"""An analyst's pairs, from a spreadsheet."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import IO

from archive.errors import BadInputError
from archive.lexicon.keys import language_code, language_names
from archive.lexicon.own_pairs import Given
from workers.bounded import bounded
from workers.spreadsheets.reading import Table, possible_tables

ROWS_ABOVE_HEADER = 30
ROLES = {"source": "source", "target": "target", "from": "from", "to": "to"}
ROLES |= {
    "sourcelanguage": "from",
    "targetlanguage": "to",
    "term": "source",
    "translation": "target",
}
NO_HEADER = (
    "The file has no header row. Head its columns with their languages, as in 'English,Arabic', "
    "or with 'source,target,from,to'; or say which two languages it is in."
)


def read_pairs(
    file: IO[bytes], source_language: str = "", target_language: str = ""
) -> list[Given]:
    """The two languages are for a file that doesn't name its own."""
    tables = [
        [[c.strip() for c in row] for row in t]
        for t in possible_tables(bounded(file, "file"), "file")
    ]
    headed = [
        (len(columns), -number, -place, table)
        for number, table in enumerate(tables)
        for place, row in enumerate(table[:ROWS_ABOVE_HEADER])
        if (columns := _roles(row) or _languages(row))
    ]
    if headed:
        # The first header counts: a row further down may well name two languages too.
        _, _, negated, table = max(headed, key=lambda found: (found[2], found[0], found[1]))
        header, first = table[-negated], 1 - negated
    elif source_language and target_language:
        table = max(tables, key=lambda each: sum(len(list(filter(None, row))) == 2 for row in each))
        header, first = ["source", "target"], 0
    else:
        raise BadInputError(NO_HEADER)
    if not (pairs := list(_pairs(table, first, header, source_language, target_language))):
        raise BadInputError("The file has no pairs.")
    return pairs


def _roles(row: list[str]) -> dict[str, int]:
    named = {ROLES.get(re.sub(r"[\W_]", "", cell.casefold()), ""): n for n, cell in enumerate(row)}
    named.pop("", None)
    return named if {"source", "target"} <= named.keys() else {}


def _languages(row: list[str]) -> dict[str, int]:
    found = {}
    for place, cell in enumerate(row):
        with suppress(BadInputError):
            if (code := language_code(cell)) in language_names():
                found[code or ""] = place
    return found if len(found) > 1 and 2 * len(found) > sum(map(bool, row)) else {}


def _pairs(table: Table, first: int, header: list[str], *languages: str) -> Iterator[Given]:
    roles, columns = _roles(header), _languages(header)
    for number, row in enumerate(table[first:], first + 1):
        if not any(row) or row == header:
            continue
        cells = row + [""] * len(header)
        try:
            if any(cells[len(header) :]):
                raise BadInputError(
                    "It has more cells than there are columns; a quote may be missing."
                )
            if roles:
                one, other = (cells[roles[r]] if r in roles else "" for r in ("from", "to"))
                source, target = cells[roles["source"]], cells[roles["target"]]
                yield Given.checked(source, one or languages[0], target, other or languages[1])
                continue
            titles = [(cells[place], code) for code, place in columns.items() if cells[place]]
            if len(titles) < 2:
                raise BadInputError("It has a title with no translation.")
            yield from (Given.checked(*one, *other) for one, other in combinations(titles, 2))
        except BadInputError as error:
            raise BadInputError(f"Row {number}: {error} Nothing was added.") from None
