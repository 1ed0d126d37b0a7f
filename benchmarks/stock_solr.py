"""A Solr as it comes: its default configuration, with the same documents as Haystack has."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copytree
from typing import Any

import httpx2

from app.launch.supervisor import answers
from app.stack.solr import solr_environment
from archive import programs
from archive.search.fields import FACETS
from archive.search.index import FACET_VALUES, PERIOD_VALUES
from archive.settings import Settings
from benchmarks.generated import Generator
from benchmarks.server import eventually
from workers.children import Child, free_port

DOCUMENTS_PER_REQUEST = 100


class StockSolr:
    def __init__(self, url: str) -> None:
        # Haystack's replies aren't compressed either.
        plain = {"Accept-Encoding": "identity"}
        self._http = httpx2.Client(base_url=url, timeout=600, headers=plain)

    def grow(self, generator: Generator, items: int) -> None:
        held = self._http.get("/select?q=*:*&rows=0").json()["response"]["numFound"]
        for first in range(held, items, DOCUMENTS_PER_REQUEST):
            made = map(generator.recording, range(first, min(items, first + DOCUMENTS_PER_REQUEST)))
            documents = [
                {
                    "id": each.id,
                    "title_txt_en": each.title,
                    # Without capitals it sees no sentences, and a snippet is the whole text.
                    "text_txt_en": " ".join(f"{' '.join(s).capitalize()}." for s in each.sentences),
                    "month_ss": [each.recorded[:7]],
                    **{f"{name}_ss": values for name, values in each.labels.items()},
                }
                for each in made
            ]
            self._http.post("/update", json=documents).raise_for_status()
        self._http.post("/update?commit=true", json=[]).raise_for_status()

    def search(self, query: str, limit: int, moments: int) -> httpx2.Response:
        asked: dict[str, Any] = {"q": query, "defType": "edismax", "q.op": "AND", "rows": limit}
        asked |= {"qf": "text_txt_en title_txt_en^2", "fl": "id,title_txt_en"}
        asked |= {"hl": "true", "hl.fl": "text_txt_en", "hl.snippets": moments}
        asked |= {"facet": "true", "facet.mincount": 1, "facet.limit": FACET_VALUES}
        asked |= {"facet.field": [f"{name}_ss" for name in (*FACETS, "month")]}
        return self._http.get("/select", params=asked | {"f.month_ss.facet.limit": PERIOD_VALUES})


@contextmanager
def stock_solr(home: Path) -> Iterator[StockSolr]:
    program, port = programs.require(programs.SOLR, Settings()), free_port()
    if not home.exists():
        copytree(next(program.parent.parent.glob("**/configsets/_default")), home / "stock")
        (home / "stock" / "core.properties").touch()
    url = f"http://127.0.0.1:{port}/solr/stock"
    command = [str(program), "start", "--foreground", "--force", "--port", str(port)]
    with (
        (home / "output").open("w") as log,
        Child(command, env=solr_environment(program, home), stdout=log),
    ):
        eventually(lambda: answers(f"{url}/select?q=*:*&rows=0"))
        yield StockSolr(url)
