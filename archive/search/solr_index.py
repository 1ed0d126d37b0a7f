"""The full stack's index."""

from collections.abc import Sequence

from archive.search.fields import CATCH_ALL, GAPS
from archive.search.index import (
    EVERYTHING,
    LANGUAGE_VALUES,
    Document,
    Extent,
    Lookup,
    Matches,
    Query,
)
from archive.search.solr_core import Json, SolrCore
from archive.search.solr_query import compiled, one_of

STAMPS_PER_PAGE = 10_000
MAX_OFFSET = 10**6


class SolrIndex:
    def __init__(self, core: SolrCore) -> None:
        self._core = core

    def search(self, lookup: Lookup) -> Matches:
        number, is_descending = lookup.order
        first = f"{number or 'score'} {'desc' if is_descending else 'asc'}"
        reply = self._core.select(
            query=compiled(lookup.query),
            filter=one_of("readers", lookup.readers),
            sort=f"{first}, ingested_ms desc, id asc",
            fields="id",
            limit=lookup.limit,
            offset=min(lookup.offset, MAX_OFFSET),
            facet={name: _counting(name, size) for name, size in lookup.counted.items()},
        )
        return Matches(
            total=reply["response"]["numFound"],
            ids=[document["id"] for document in reply["response"]["docs"]],
            counts={name: _counts(reply["facets"], name) for name in lookup.counted},
        )

    def counts(self, queries: Sequence[Query], readers: tuple[str, ...]) -> list[int]:
        named = {f"q{number}": compiled(query) for number, query in enumerate(queries)}
        each = {n: {"type": "query", "q": "*:*", "domain": {"filter": {"param": n}}} for n in named}
        found = self._over_all(readers, facet=each, queries=named)
        return [found.get(name, {}).get("count", 0) for name in named]

    def extent(self, readers: tuple[str, ...]) -> Extent:
        counted = {name: _counting(name, LANGUAGE_VALUES) for name in (GAPS, "language")}
        found = self._over_all(readers, facet={"ms": "sum(duration_ms)", **counted})
        gaps, languages = (dict(_counts(found, name)) for name in counted)
        return Extent(found["count"], max(0, round(found.get("ms", 0))), gaps, list(languages))

    def dictionary(self, prefix: str, limit: int) -> list[str]:
        field = f"{CATCH_ALL}_words"
        wanted = {"terms.fl": field, "terms.prefix": prefix, "terms.limit": limit}
        with self._core.reached() as solr:
            found = solr.search([], search_handler="terms", expandMacros="false", **wanted)
        return list(found.raw_response["terms"].get(field, [])[::2])

    def update(self, documents: Sequence[Document], deleted_ids: Sequence[str]) -> None:
        with self._core.reached() as solr:
            if deleted_ids:
                solr.delete(id=list(deleted_ids), softCommit=True)
            if documents:
                solr.add([_fields(document) for document in documents], softCommit=True)

    def stamps(self) -> dict[str, str]:
        stamps: dict[str, str] = {}
        cursor, previous = "*", None
        while cursor != previous:
            page = {"fields": "id,stamp", "sort": "id asc", "limit": STAMPS_PER_PAGE}
            reply = self._core.select(query="ingested_ms:*", params={"cursorMark": cursor}, **page)
            stamps |= {each["id"]: each["stamp"] for each in reply["response"]["docs"]}
            previous, cursor = cursor, reply["nextCursorMark"]
        return stamps

    def close(self) -> None:
        self._core.close()

    def _over_all(self, readers: tuple[str, ...], **request: Json) -> Json:
        asked = {"query": compiled(EVERYTHING), "filter": one_of("readers", readers), "limit": 0}
        return dict(self._core.select(**asked, **request).get("facets", {"count": 0}))


def _counting(name: str, size: int) -> Json:
    return {"type": "terms", "field": f"{name}_facet", "limit": size, "refine": True}


def _counts(facets: Json, name: str) -> list[tuple[str, int]]:
    return [(bucket["val"], bucket["count"]) for bucket in facets.get(name, {}).get("buckets", [])]


def _fields(document: Document) -> Json:
    return {
        "id": document.id,
        "stamp": document.stamp,
        "readers": document.readers,
        **document.numbers,
        **document.terms,
        **{f"{name}_words": words for name, words in document.words.items()},
        **{f"{name}_facet": labels for name, labels in document.labels.items()},
    }
