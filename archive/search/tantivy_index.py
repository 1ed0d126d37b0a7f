"""The embedded index. Only the process that holds the data folder's lock may open it."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
import tantivy
from pydantic_core import from_json, to_json
from tantivy import FieldType, Occur

from archive.search import index as asked
from archive.search.fields import CATCH_ALL, GAPS, IN_CATCH_ALL, INDEXED_FIELDS, LABELS, NUMBERS
from archive.search.index import (
    FILLER,
    LANGUAGE_VALUES,
    MAX_SLOP,
    Document,
    Extent,
    Lookup,
    Matches,
    Query,
)
from archive.search.label_counts import LabelCounts

# Raise this when the schema changes: the new folder starts empty and is filled from the database.
SCHEMA_VERSION = 3
WRITER_BYTES = 128 * 2**20
# Tantivy leaves only one position between values, but a stop word takes up one too.
GAP = f"{FILLER} " * (MAX_SLOP + 2)
SPARE_HITS = 10


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "stamp"):
        builder.add_text_field(name, stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("readers", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("labels", stored=True)
    builder.add_integer_field("serial", stored=True, fast=True)
    for name in NUMBERS:
        builder.add_integer_field(name, fast=True)
    for name in INDEXED_FIELDS:
        builder.add_text_field(name, tokenizer_name="terms")
        builder.add_text_field(f"{name}_words", tokenizer_name="whitespace", index_option="basic")
    for name in LABELS:
        builder.add_text_field(f"{name}_facet", tokenizer_name="raw", index_option="basic")
    return builder.build()


class TantivyIndex:
    def __init__(self, root: Path) -> None:
        folder = root / f"v{SCHEMA_VERSION}"
        root.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        for outdated in set(root.iterdir()) - {folder}:
            shutil.rmtree(outdated, ignore_errors=True)
        self._schema = _schema()
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader(reload_policy="manual")
        spaced = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
        without_filler = spaced.filter(tantivy.Filter.custom_stopword([FILLER])).build()
        self._index.register_tokenizer("terms", without_filler)
        self._writer: tantivy.IndexWriter | None = None
        self._writing = threading.Lock()
        self._labels = LabelCounts()
        labelled = ((each["serial"][0], from_json(each["labels"][0])) for each in self._stored())
        self._labels.add(sorted(labelled, key=itemgetter(0)))
        self._extents: dict[tuple[str, ...], Extent] = {}

    def search(self, lookup: Lookup) -> Matches:
        searcher, query = self._index.searcher(), self._readable(lookup.query, lookup.readers)
        total, addresses = self._page(searcher, query, lookup)
        is_counted = total and lookup.counted
        hits = (
            searcher.search(query, total, False, order_by_field="serial").hits if is_counted else []
        )
        serials = np.fromiter(map(itemgetter(0), hits), np.int64, len(hits))
        return Matches(
            total=total,
            ids=[searcher.doc(address)["id"][0] for address in addresses],
            counts=self._labels.count(serials, lookup.counted) if lookup.counted else {},
        )

    def counts(self, queries: Sequence[Query], readers: tuple[str, ...]) -> list[int]:
        return [self.search(Lookup(query, readers)).total for query in queries]

    def extent(self, readers: tuple[str, ...]) -> Extent:
        extents = self._extents
        if readers not in extents:
            everything = self._readable(asked.EVERYTHING, readers)
            lengths = self._index.searcher().aggregate(
                everything, {"all": {"sum": {"field": "duration_ms"}}}
            )
            counted = dict.fromkeys((GAPS, "language"), LANGUAGE_VALUES)
            found = self.search(Lookup(asked.EVERYTHING, readers, counted=counted))
            gaps, languages = (dict(found.counts[name]) for name in counted)
            duration_ms = max(0, round(lengths["all"]["value"] or 0))
            extents[readers] = Extent(found.total, duration_ms, gaps, list(languages))
        return extents[readers]

    def dictionary(self, prefix: str, limit: int) -> list[str]:
        found = self._index.searcher().terms_with_prefix(f"{CATCH_ALL}_words", prefix, None, limit)
        return [word for word, _ in found]

    def update(self, documents: Sequence[Document], deleted_ids: Sequence[str]) -> None:
        with self._writing:
            # A writer that failed can't be used again, so it is kept only after a commit.
            writer, self._writer = self._writer or self._index.writer(WRITER_BYTES, 1), None
            try:
                for item_id in (*deleted_ids, *(document.id for document in documents)):
                    writer.delete_documents_by_term("id", item_id)
                numbered = list(enumerate(documents, self._labels.next_serial))
                self._labels.add((serial, document.labels) for serial, document in numbered)
                for serial, document in numbered:
                    writer.add_document(_fields(serial, document))
                writer.commit()
                self._writer = writer
            finally:
                del writer
            self._index.reload()
            self._extents = {}

    def stamps(self) -> dict[str, str]:
        return {document["id"][0]: document["stamp"][0] for document in self._stored()}

    def close(self) -> None:
        with self._writing:
            if self._writer:
                self._writer.wait_merging_threads()
            self._writer = None

    def _stored(self) -> Iterator[tantivy.Document]:
        searcher = self._index.searcher()
        hits = searcher.search(tantivy.Query.all_query(), limit=max(1, searcher.num_docs)).hits
        return (searcher.doc(address) for _, address in hits)

    def _page(
        self, searcher: tantivy.Searcher, query: tantivy.Query, lookup: Lookup
    ) -> tuple[int, list[tantivy.DocAddress]]:
        """Tantivy leaves equals in an order that changes as it merges, so they are sorted here."""
        number, is_descending = lookup.order
        order = tantivy.Order.Desc if is_descending else tantivy.Order.Asc
        end = min(lookup.offset + lookup.limit, searcher.num_docs) if lookup.limit else 0
        found = searcher.search(query, end + SPARE_HITS, order_by_field=number, order=order)
        total, hits = found.count, found.hits  # type: ignore[attr-defined]
        if end and total > len(hits) and hits[-1][0] == hits[end - 1][0]:
            hits = searcher.search(query, total, False, order_by_field=number, order=order).hits
        added = np.array(searcher.fast_field_values("ingested_ms", list(map(itemgetter(1), hits))))
        keys = np.fromiter(map(itemgetter(0), hits), float, len(hits))
        places = np.lexsort((-added, -keys if is_descending else keys))[lookup.offset : end]
        return total, [hits[place][1] for place in places]

    def _readable(self, query: Query, readers: tuple[str, ...]) -> tantivy.Query:
        keys = [tantivy.Query.term_query(self._schema, "readers", key, "basic") for key in readers]
        anyone = tantivy.Query.boolean_query([(Occur.Should, key) for key in keys])
        return self._compile(query).and_must_match(tantivy.Query.const_score_query(anyone, 0))

    def _compile(self, query: Query) -> tantivy.Query:
        make, schema = tantivy.Query, self._schema
        match query:
            case asked.Phrase(field, (term,)):
                return make.term_query(schema, field, term, "freq")
            case asked.Phrase(field, terms, slop):
                return make.phrase_query(schema, field, list(terms), slop)
            case asked.AnyTerm(field, terms):
                return make.term_set_query(schema, field, terms)
            case asked.AnyWord(field, words):
                return make.term_set_query(schema, f"{field}_words", words)
            case asked.WordPrefix(field, prefix):
                escaped = "".join(f"\\x{{{ord(character):x}}}" for character in prefix)
                return make.regex_query(schema, f"{field}_words", f"{escaped}.*")
            case asked.Label(name, value):
                return make.term_query(schema, f"{name}_facet", value, "basic")
            case asked.Ids(ids):
                return make.term_set_query(schema, "id", ids)
            case asked.Between(number, low, high):
                return make.range_query(schema, number, FieldType.Integer, low, high)
            case asked.Worth(part, score):
                return make.const_score_query(self._compile(part), score)
            case asked.Preferring(part, bonuses):
                clauses = [(Occur.Must, part), *((Occur.Should, bonus) for bonus in bonuses)]
            case asked.AllOf(()):
                return make.const_score_query(make.all_query(), 0)
            case asked.AllOf(parts):
                clauses = [(Occur.Must, part) for part in parts]
            case asked.AnyOf(parts):
                clauses = [(Occur.Should, part) for part in parts]
            case asked.Not(part):
                clauses = [(Occur.Must, asked.EVERYTHING), (Occur.MustNot, part)]
            case _:
                raise TypeError(f"{query} has to be lowered first")
        return make.boolean_query([(occur, self._compile(part)) for occur, part in clauses])


def _fields(serial: int, document: Document) -> tantivy.Document:
    fields = tantivy.Document(id=document.id, stamp=document.stamp, readers=document.readers)
    fields.add_bytes("labels", to_json(document.labels))
    for name, number in (*document.numbers.items(), ("serial", serial)):
        fields.add_integer(name, number)
    for name, values in document.terms.items():
        for field in (name, CATCH_ALL) if name in IN_CATCH_ALL else (name,):
            for text in values:
                fields.add_text(field, GAP + text)
    for name, words in document.words.items():
        fields.add_text(f"{name}_words", words)
    for name, labels in document.labels.items():
        for label in labels:
            fields.add_text(f"{name}_facet", label)
    return fields
