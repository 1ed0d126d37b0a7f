"""Finds Wikipedia's SQL dumps, and reads their rows."""

import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from archive.errors import BadInputError
from archive.lexicon.keys import wiki_language

FILE_NAME = re.compile(r"(?i)([a-z][a-z_-]*)wiki-(\d{8}|latest)-(page|langlinks)\.sql(\.gz)?")
BATCH_BYTES = 2**20
MAX_LINE_BYTES = 2**28
_TEXT = r"(?:[^'\\]++|\\.|'')*+"
_ESCAPE = re.compile(r"\\(.)|''", re.DOTALL)
_STATEMENT = re.compile(rb"INSERT\s[^']*?\bVALUES\s*")
_COLUMN = re.compile(rb"[(,]\s*`(\w+)`\s+[a-zA-Z]")
TEXT_COLUMNS = ("page_title", "ll_lang", "ll_title")


class Dump(NamedTuple):
    language: str
    date: str
    page: Path
    langlinks: Path


def find_dumps(paths: Sequence[Path]) -> tuple[list[Dump], list[str]]:
    """Each language's newest pair of files, and why any others are left out."""
    found: dict[str, dict[str, dict[str, Path]]] = defaultdict(lambda: defaultdict(dict))
    for given in paths:
        for file in sorted(given.rglob("*")) if given.is_dir() else [given]:
            if named := FILE_NAME.fullmatch(file.name):
                found[wiki_language(named[1])][named[2].lower()][named[3].lower()] = file
            elif file == given:
                raise BadInputError(
                    f"{file.name} is not named like eswiki-20260101-page.sql.gz or "
                    "eswiki-20260101-langlinks.sql.gz, which tells its language and date."
                )
    dumps, remarks = [], []
    for language, by_date in found.items():
        newest = max((date for date, files in by_date.items() if len(files) == 2), default=None)
        for date, files in by_date.items():
            name = next(iter(files.values())).name
            if date == newest:
                day = date if date == "latest" else f"{date[:4]}-{date[4:6]}-{date[6:]}"
                dumps.append(Dump(language, day, files["page"], files["langlinks"]))
            elif len(files) == 2:
                remarks.append(f"{name} is left out, as there is a newer dump.")
            else:
                other = "langlinks" if "page" in files else "page"
                remarks.append(f"{name} is left out, as there is no {other} file of its date.")
    return dumps, remarks


def read_rows(
    path: Path, wanted: Sequence[str], report: Callable[[int], None] = lambda read: None
) -> Iterator[list[tuple[str, ...]]]:
    """In batches, with text still escaped. `report` gets how many more bytes have been read."""
    with path.open("rb") as raw:
        file: IO[bytes] = gzip.open(raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw  # type: ignore[assignment]  # noqa: SIM115
        try:
            position = 0
            for rows in _parsed(file, wanted):
                report(raw.tell() - position)
                position = raw.tell()
                yield rows
        except EOFError:
            raise BadInputError(f"{path.name} is cut off. Download it again.") from None
        except (ValueError, zlib.error, gzip.BadGzipFile) as error:
            raise BadInputError(
                f"{path.name} is damaged, or no dump of that table: {error}."
            ) from None


def plain_titles(escaped: list[str]) -> list[str]:
    """Empty for one that isn't whole: old dumps cut long titles off in mid-letter."""
    text = "\n".join(escaped)
    if "\\" in text or "''" in text:
        text = _ESCAPE.sub(lambda m: " " if (m[1] or "'") in "0nrtbZ" else m[1] or "'", text)
    for blank in "_\t\r\0":
        text = text.replace(blank, " ")
    return ["" if "\ufffd" in title else title.strip() for title in text.split("\n")][
        : len(escaped)
    ]


def _parsed(file: IO[bytes], wanted: Sequence[str]) -> Iterator[list[tuple[str, ...]]]:
    """Old dumps have thousands of rows on a line, and new ones one."""
    head = b""
    while not _STATEMENT.match(line := file.readline(MAX_LINE_BYTES)):
        if not line or len(head := head + line) > BATCH_BYTES:
            raise ValueError("it has no rows")
    columns = [name.decode() for name in _COLUMN.findall(head.partition(b"CREATE TABLE")[2])]
    if missing := [name for name in wanted if name not in columns]:
        raise ValueError(f"it has no column {missing[0]}")
    row, present = _row_pattern(columns, wanted), [name for name in columns if name in wanted]
    is_owed_an_end, last, data = b"DISABLE KEYS" in head, b"", line
    while data := data + file.read(BATCH_BYTES) + file.readline(MAX_LINE_BYTES):
        lines = data.split(b"\n")
        is_owed_an_end &= not any(b"ENABLE KEYS" in each for each in lines if each[:2] == b"/*")
        values = [
            _STATEMENT.sub(b"", e, 1) if e[0] == ord("I") else e
            for e in lines
            if e[:1] in (b"(", b"I")
        ]
        last, data = values[-1] if values else last, b""
        parts = row.split(b"".join(values).decode(errors="replace"))
        step = len(wanted) + 1
        if stray := "".join(parts[::step]).strip():
            if not file.read(1):
                raise EOFError
            raise ValueError(f"a row can't be read, at {stray[:60]!r}")
        yield list(zip(*(parts[1 + present.index(name) :: step] for name in wanted), strict=True))
    if is_owed_an_end or not last.rstrip().endswith(b";"):
        raise EOFError


def _row_pattern(columns: Sequence[str], wanted: Sequence[str]) -> re.Pattern[str]:
    """It takes whole rows, so that a title with `),(` in it stays whole."""

    def value(name: str) -> str:
        if name not in wanted:
            return rf"(?:(?:_binary )?'{_TEXT}'|[^,()']*+)"
        return rf"(?:_binary )?'({_TEXT})'" if name in TEXT_COLUMNS else r"(-?\d{1,18}+)"

    return re.compile(rf"\({', ?+'.join(map(value, columns))}\)[,;]", re.ASCII)
