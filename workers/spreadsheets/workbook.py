"""`python -m workers.spreadsheets.workbook < FILE` prints a workbook's sheets as JSON rows of text.

It is a process of its own because one far-off cell can make a sheet take any amount of memory.
"""

import json
import sys

from python_calamine import CalamineWorkbook

from workers.children import cap_memory

MAX_MEMORY_BYTES = 2**30


def as_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def main() -> None:
    cap_memory(MAX_MEMORY_BYTES)
    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        print(json.dumps([list(map(as_text, row)) for row in rows]))


if __name__ == "__main__":
    main()
