"""Queries in Solr's JSON form, in which a value is never read as syntax."""

from collections.abc import Sequence

from archive.search import index as asked
from archive.search.index import Query
from archive.search.solr_core import Json


def exactly(field: str, value: str) -> Json:
    return {"term": {"f": field, "query": value}}


def one_of(field: str, values: Sequence[str]) -> Json:
    """The values have no spaces."""
    return {"terms": {"f": field, "separator": " ", "query": " ".join(values)}}


def compiled(query: Query) -> Json:
    match query:
        case asked.Phrase(field, terms, 0):
            return {"field": {"f": field, "query": " ".join(terms)}}
        case asked.Phrase(field, terms, slop):
            # Only this parser knows slop. A term can hold neither a quote nor a backslash.
            return {"lucene": {"df": field, "query": f'"{" ".join(terms)}"~{slop}'}}
        case asked.AnyTerm(field, terms):
            return one_of(field, terms)
        case asked.AnyWord(field, words):
            return one_of(f"{field}_words", words)
        case asked.WordPrefix(field, prefix):
            return {"prefix": {"f": f"{field}_words", "query": prefix}}
        case asked.Label(name, value):
            return exactly(f"{name}_facet", value)
        case asked.Ids(()) | asked.AnyOf(()):
            return exactly("id", "none")
        case asked.Ids(ids):
            return one_of("id", ids)
        case asked.Between(number, low, high):
            return {"lucene": {"df": number, "query": f"[{low} TO {high}]"}}
        case asked.Worth(part, score):
            scored = {"lucene": {"query": f"*:*^={score:.4f}"}}
            return {"bool": {"filter": compiled(part), "must": scored}}
        case asked.Preferring(part, bonuses):
            return {"bool": {"must": compiled(part), "should": list(map(compiled, bonuses))}}
        case asked.AllOf(()):
            return {"lucene": {"query": "*:*^=0"}}
        case asked.AllOf(parts):
            return {"bool": {"must": list(map(compiled, parts))}}
        case asked.AnyOf(parts):
            return {"bool": {"should": list(map(compiled, parts))}}
        case asked.Not(part):
            return {"bool": {"must": compiled(asked.EVERYTHING), "must_not": compiled(part)}}
    raise TypeError(f"{query} has to be lowered first")
