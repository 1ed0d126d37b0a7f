"""The full stack's index: a Solr core, or a SolrCloud collection of any number of shards."""

import io
import json
import logging
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import httpx2
import pysolr

from archive.errors import OutageError
from archive.search.index import (
    CATCH_ALL,
    FACET_VALUES,
    FACETS,
    TITLE_BOOST,
    AllOf,
    AnyOf,
    Document,
    Lookup,
    Matches,
    Not,
    Phrase,
    Query,
)

Json = dict[str, Any]
TIMEOUT_S = (3, 60)
STAMPS_PER_PAGE = 10_000
UNAVAILABLE = (
    "Search is unavailable: Solr is not answering. "
    "Uploads still work, and will be searchable once it is back."
)
log = logging.getLogger(__name__)
# It logs a traceback for every failure, which is reported below in one line.
logging.getLogger("pysolr").disabled = True


class SolrIndex:
    def __init__(self, url: str, shards: int = 1) -> None:
        """`url` ends in the core's or the collection's name, and may hold a user and password."""
        given = httpx2.URL(url.rstrip("/"))
        self._url, self._shards = str(given.copy_with(username=None, password=None)), shards
        self._auth = (given.username, given.password) if given.username else None
        self._solr = pysolr.Solr(self._url, timeout=TIMEOUT_S, auth=self._auth)
        # A proxy named in the environment must never see the archive's text.
        self._solr.get_session().trust_env = False
        self._is_known_to_exist = False

    def search(self, lookup: Lookup) -> Matches:
        readers = {"bool": {"should": [_exactly("readers", key) for key in lookup.readers]}}
        chosen = [_exactly(f"{name}_facet", value) for name, value in lookup.filters.items()]
        counted = {"type": "terms", "limit": FACET_VALUES, "refine": True}
        reply = self._select(
            query=_compile(lookup.query) if lookup.query else "*:*",
            filter=[readers, *chosen],
            sort=f"{'score desc, ' if lookup.query else ''}ingested_ms desc, id asc",
            fields="id",
            limit=lookup.limit,
            offset=min(lookup.offset, 10**6),
            facet={name: counted | {"field": f"{name}_facet"} for name in FACETS},
        )
        buckets = {
            name: reply.get("facets", {}).get(name, {}).get("buckets", []) for name in FACETS
        }
        return Matches(
            total=reply["response"]["numFound"],
            ids=[document["id"] for document in reply["response"]["docs"]],
            facets={name: [(b["val"], b["count"]) for b in buckets[name]] for name in FACETS},
        )

    def update(self, documents: Sequence[Document], deleted_ids: Sequence[str]) -> None:
        with self._reaching():
            if deleted_ids:
                self._solr.delete(id=list(deleted_ids), softCommit=True)
            if documents:
                self._solr.add([_fields(document) for document in documents], softCommit=True)

    def stamps(self) -> dict[str, str]:
        stamps: dict[str, str] = {}
        cursor, previous = "*", None
        while cursor != previous:
            page = {"fields": "id,stamp", "sort": "id asc", "limit": STAMPS_PER_PAGE}
            reply = self._select(query="*:*", params={"cursorMark": cursor}, **page)
            stamps |= {each["id"]: each["stamp"] for each in reply["response"]["docs"]}
            previous, cursor = cursor, reply["nextCursorMark"]
        return stamps

    def close(self) -> None:
        self._solr.get_session().close()

    def _select(self, **request: Any) -> Json:
        with self._reaching():
            # Solr would otherwise expand any ${...} in a user's filter.
            found = self._solr.search([], json=json.dumps(request), expandMacros="false")
        return dict(found.raw_response)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            if not self._is_known_to_exist:
                self._create_collection()
                self._is_known_to_exist = True
            yield
        except (pysolr.SolrError, httpx2.HTTPError, OSError) as error:
            self._is_known_to_exist = False
            log.warning("Solr: %s", str(error).partition("\n")[0][:300])
            raise OutageError(UNAVAILABLE) from error

    def _create_collection(self) -> None:
        """On SolrCloud, where it is missing. A single node's core is made by whoever starts it."""
        root, _, name = self._url.rpartition("/")
        timeout = httpx2.Timeout(120, connect=TIMEOUT_S[0])
        with httpx2.Client(
            base_url=root, auth=self._auth, timeout=timeout, trust_env=False
        ) as http:
            listed = http.get("/admin/collections", params={"action": "LIST"})
            if not listed.is_success or name in listed.json()["collections"]:
                return
            upload = {"action": "UPLOAD", "name": name, "overwrite": "true"}
            binary = {"Content-Type": "application/octet-stream"}
            sent = http.post("/admin/configs", params=upload, content=_configset(), headers=binary)
            sent.raise_for_status()
            create = {"action": "CREATE", "name": name, "collection.configName": name}
            create["numShards"] = str(self._shards)
            http.post("/admin/collections", params=create).raise_for_status()


def _configset() -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as zipped:
        for file in (files("solr") / "conf").iterdir():
            zipped.writestr(file.name, file.read_bytes())
    return buffer.getvalue()


def _exactly(field: str, value: str) -> Json:
    return {"term": {"f": field, "query": value}}


def _phrase(field: str, terms: tuple[str, ...]) -> Json:
    return {"field": {"f": field, "query": " ".join(terms)}}


def _compile(query: Query) -> Json:
    match query:
        case Phrase(field, terms) if field == CATCH_ALL:
            in_title = {"boost": {"b": TITLE_BOOST, "query": _phrase("title", terms)}}
            return {"bool": {"must": _phrase(field, terms), "should": in_title}}
        case Phrase(field, terms):
            return _phrase(field, terms)
        case AllOf(parts):
            return {"bool": {"must": [_compile(part) for part in parts]}}
        case AnyOf(parts):
            return {"bool": {"should": [_compile(part) for part in parts]}}
        case Not(part):
            return {"bool": {"must": "*:*", "must_not": _compile(part)}}


def _fields(document: Document) -> Json:
    return {
        "id": document.id,
        "stamp": document.stamp,
        "readers": document.readers,
        "ingested_ms": document.ingested_ms,
        **{name: list(map(" ".join, values)) for name, values in document.texts.items()},
        **{f"{name}_facet": labels for name, labels in document.facets.items()},
    }
