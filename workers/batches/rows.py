"""A manifest's rows, from CSV, a workbook or JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from archive.errors import BadInputError
from workers.spreadsheets.reading import is_workbook, possible_tables
from workers.text.decoding import decode_text

ROWS_ABOVE_HEADER = 30
_SPELLINGS = {
    "file": "file files filename filepath path",
    "title": "title",
    "source": "source",
    "language": "language lang",
    "keywords": "keywords keyword tags",
    "recorded": "recorded date daterecorded recordeddate recordingdate recordedat recordedon",
    "readers": "readers",
}
COLUMNS = {spelling: name for name, each in _SPELLINGS.items() for spelling in each.split()}
NO_FILE_COLUMN = "The manifest has no column named 'file', to say which file each row is about."


class Row(NamedTuple):
    """`cells` pairs each column's heading with its text."""

    number: int
    cells: list[tuple[str, str]]
    fault: str | None = None


def column_named(heading: str) -> str | None:
    return COLUMNS.get(re.sub(r"[\W_]", "", heading.casefold()))


def read_rows(data: bytes) -> list[Row]:
    if not is_workbook(data) and re.match(r'\s*(\[\s*[{\]]|\{\s*["}])', text := decode_text(data)):
        return list(_json_rows(text))
    tables = possible_tables(data, "manifest")
    headers = [
        (sum(bool(column_named(c)) for c in row), sum(map(bool, row)), -n, -place, table)
        for n, table in enumerate(tables)
        for place, row in enumerate(table[:ROWS_ABOVE_HEADER])
        if "file" in map(column_named, row)
    ]
    if not headers:
        raise BadInputError(NO_FILE_COLUMN)
    *_, negated_place, table = max(headers)
    return list(_below_header(table, -negated_place))


def _below_header(table: list[list[str]], place: int) -> Iterator[Row]:
    header = [heading.strip() for heading in table[place]]
    for number, row in enumerate(table[place + 1 :], place + 2):
        texts = [cell.strip() for cell in row]
        if any(texts) and texts != header:
            is_too_long = any(texts[len(header) :])
            fault = "It has more cells than there are columns; a quote may be missing."
            names = (heading or f"column {n}" for n, heading in enumerate(header, 1))
            yield Row(number, list(zip(names, texts, strict=False)), fault if is_too_long else None)


def _json_rows(text: str) -> Iterator[Row]:
    """A list of objects, one on each line, or under a key; or else objects by their file's name."""
    try:
        is_lines = re.match(r"\s*\{.*\}\s*[\r\n]\s*\{", text)
        lines = filter(str.strip, text.split("\n"))
        found: Any = list(map(json.loads, lines)) if is_lines else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"The manifest is not valid JSON: {error}.") from None
    if isinstance(found, dict):
        lists = [v for v in found.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        keyed = [{"file": name} | row for name, row in found.items() if isinstance(row, dict)]
        found = lists[0] if len(lists) == 1 else keyed or [found]
    for number, row in enumerate(found, 1):
        if not isinstance(row, dict) or "file" not in map(column_named, row):
            raise BadInputError(f"Entry {number} of the manifest is not an object with a 'file'.")
        yield Row(number, [(name, as_text(value)) for name, value in row.items()])


def as_text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(str, value))
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value).strip()
