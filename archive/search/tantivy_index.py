"""The embedded index. Only the process that holds the data folder's lock may open it."""

import threading
from collections.abc import Sequence
from pathlib import Path

import tantivy
from tantivy import Occur

from archive.search.index import (
    CATCH_ALL,
    FACET_VALUES,
    FACETS,
    TEXT_FIELDS,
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

# Raise this when the schema changes: the new folder starts empty and is filled from the database.
SCHEMA_VERSION = 1
WRITER_BYTES = 64 * 2**20


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "stamp"):
        builder.add_text_field(name, stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("readers", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("ingested_ms", fast=True)
    for name in (*TEXT_FIELDS, CATCH_ALL):
        builder.add_text_field(name, tokenizer_name="whitespace")
    for name in FACETS:
        builder.add_text_field(f"{name}_facet", fast=True, tokenizer_name="raw")
    return builder.build()


class TantivyIndex:
    def __init__(self, root: Path) -> None:
        folder = root / f"v{SCHEMA_VERSION}"
        root.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        self._schema = _schema()
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader(reload_policy="manual")
        self._writer: tantivy.IndexWriter | None = None
        self._writing = threading.Lock()

    def search(self, lookup: Lookup) -> Matches:
        searcher, query = self._index.searcher(), self._restricted(lookup)
        counts = {
            name: {"terms": {"field": f"{name}_facet", "size": FACET_VALUES, "segment_size": 10**4}}
            for name in FACETS
        }
        buckets = searcher.aggregate(query, counts)
        # The engine sets memory aside for `offset` hits, and panics on a limit of 0.
        found = searcher.search(
            query,
            limit=max(1, lookup.limit),
            offset=min(lookup.offset, searcher.num_docs),
            order_by_field=None if lookup.query else "ingested_ms",
        )
        return Matches(
            total=found.count,  # type: ignore[attr-defined]
            ids=[searcher.doc(address)["id"][0] for _, address in found.hits[: lookup.limit]],
            facets={
                name: [(bucket["key"], bucket["doc_count"]) for bucket in buckets[name]["buckets"]]
                for name in FACETS
            },
        )

    def update(self, documents: Sequence[Document], deleted_ids: Sequence[str]) -> None:
        with self._writing:
            # A writer that failed can't be used again, so it is kept only after a commit.
            writer, self._writer = self._writer or self._index.writer(WRITER_BYTES, 1), None
            try:
                for item_id in (*deleted_ids, *(document.id for document in documents)):
                    writer.delete_documents_by_term("id", item_id)
                for document in documents:
                    writer.add_document(_fields(document))
                writer.commit()
                self._writer = writer
            finally:
                del writer
            self._index.reload()

    def stamps(self) -> dict[str, str]:
        searcher = self._index.searcher()
        hits = searcher.search(tantivy.Query.all_query(), limit=max(1, searcher.num_docs)).hits
        stored = (searcher.doc(address) for _, address in hits)
        return {document["id"][0]: document["stamp"][0] for document in stored}

    def close(self) -> None:
        with self._writing:
            if self._writer:
                self._writer.wait_merging_threads()
            self._writer = None

    def _restricted(self, lookup: Lookup) -> tantivy.Query:
        filters = [tantivy.Query.term_set_query(self._schema, "readers", list(lookup.readers))]
        for name, value in lookup.filters.items():
            filters.append(tantivy.Query.term_query(self._schema, f"{name}_facet", value))
        clauses = [(Occur.Must, tantivy.Query.const_score_query(each, 0)) for each in filters]
        if lookup.query:
            clauses.append((Occur.Must, self._compile(lookup.query)))
        return tantivy.Query.boolean_query(clauses)

    def _compile(self, query: Query) -> tantivy.Query:
        match query:
            case Phrase(field, terms) if field == CATCH_ALL:
                in_title = tantivy.Query.boost_query(self._phrase("title", terms), TITLE_BOOST)
                clauses = [(Occur.Must, self._phrase(field, terms)), (Occur.Should, in_title)]
            case Phrase(field, terms):
                return self._phrase(field, terms)
            case AllOf(parts):
                clauses = [(Occur.Must, self._compile(part)) for part in parts]
            case AnyOf(parts):
                clauses = [(Occur.Should, self._compile(part)) for part in parts]
            case Not(part):
                everything = tantivy.Query.all_query()
                clauses = [(Occur.Must, everything), (Occur.MustNot, self._compile(part))]
        return tantivy.Query.boolean_query(clauses)

    def _phrase(self, field: str, terms: tuple[str, ...]) -> tantivy.Query:
        if len(terms) == 1:
            return tantivy.Query.term_query(self._schema, field, terms[0], index_option="freq")
        return tantivy.Query.phrase_query(self._schema, field, list(terms))


def _fields(document: Document) -> tantivy.Document:
    fields = tantivy.Document(id=document.id, stamp=document.stamp, readers=document.readers)
    fields.add_integer("ingested_ms", document.ingested_ms)
    for name, values in document.texts.items():
        for text in map(" ".join, values):
            fields.add_text(name, text)
            fields.add_text(CATCH_ALL, text)
    for name, labels in document.facets.items():
        for label in labels:
            fields.add_text(f"{name}_facet", label)
    return fields
