"""`python -m workers.documents FORMAT < FILE` prints a line of JSON for each page."""

import json
import sys
from dataclasses import asdict

from archive.errors import BadInputError, TooLargeError
from workers.children import cap_memory
from workers.documents.readers import read_pages

MAX_MEMORY_BYTES = 4 * 2**30
MAX_PAGES = 50_000


def main(name: str) -> None:
    cap_memory(MAX_MEMORY_BYTES)
    try:
        for number, page in enumerate(read_pages(name, sys.stdin.buffer), 1):
            if max(number, page.of_pages or 0) > MAX_PAGES:
                raise TooLargeError(f"The document has more than the limit of {MAX_PAGES:,} pages.")
            print(json.dumps(asdict(page)), flush=True)
    except BadInputError as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    main(sys.argv[1])
