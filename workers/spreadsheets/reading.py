import csv
import io
import json
import tempfile
from pathlib import Path

from archive.errors import BadInputError
from workers.children import python_module
from workers.documents.formats import OLD_OFFICE
from workers.media.tools import MediaError, Run
from workers.text.decoding import decode_text

WORKBOOK_LIMIT_S = 60
DELIMITERS = ",;\t|"
Table = list[list[str]]


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", OLD_OFFICE))


def possible_tables(data: bytes, what: str) -> list[Table]:
    """A workbook's sheets, or text as each delimiter parts it. The caller knows the right one."""
    try:
        if is_workbook(data):
            return _sheets(data)
        text = decode_text(data).replace("\0", "")
        return [
            list(csv.reader(io.StringIO(text, newline=None), delimiter=each, skipinitialspace=True))
            for each in DELIMITERS
        ]
    except csv.Error as error:
        raise BadInputError(
            f"The {what} can't be read, perhaps for an open quote: {error}."
        ) from None
    except MediaError:
        raise BadInputError(
            f"The {what} is a damaged, encrypted or oversized workbook. Save it as CSV."
        ) from None


def _sheets(data: bytes) -> list[Table]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        command = python_module("workers.spreadsheets.workbook")
        return list(
            map(json.loads, Run(command, Path(file.name), WORKBOOK_LIMIT_S, lambda: None).lines())
        )
