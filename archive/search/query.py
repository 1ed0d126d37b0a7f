"""Parses what a user typed into a tree. The text itself never reaches an engine's parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from archive.errors import BadInputError
from archive.languages import find_language, language_name
from archive.search.analysis import terms
from archive.search.index import CATCH_ALL, TEXT_FIELDS, AllOf, AnyOf, Not, Phrase, Query

MAX_LENGTH = 2000
MAX_TERMS = 300
MAX_DEPTH = 10

_QUOTES = '"“”„«»「」'
_FIELDS = "|".join(TEXT_FIELDS)
_LEXEME = re.compile(
    rf"""(?P<minus>(?<![^\s(])-(?=[^\s\d-]))?
         (?:(?P<field>(?i:{_FIELDS}|keyword|lang))[:：]\s*(?=\S))?
         (?: [{_QUOTES}](?P<phrase>[^{_QUOTES}]*)[{_QUOTES}]?
           | (?P<word>[()]|[^\s(){_QUOTES}]+) )""",
    re.VERBOSE,
)
_FIELD_SPELLINGS = {"keyword": "keywords", "lang": "language"}


@dataclass(frozen=True)
class _Lexeme:
    text: str
    field: str | None
    negated: bool
    quoted: bool

    def is_operator(self, name: str) -> bool:
        return self.text == name and not self.quoted and (name in "()" or not self.field)


def parse(text: str) -> Query | None:
    """None when there is nothing to look for. Stray quotes, brackets and operators are forgiven."""
    if len(text) > MAX_LENGTH:
        raise BadInputError(f"The query is longer than the limit of {MAX_LENGTH:,} characters.")
    lexemes = (
        _Lexeme(
            text=match["word"] or match["phrase"] or "",
            field=(field := (match["field"] or "").lower()) and _FIELD_SPELLINGS.get(field, field),
            negated=bool(match["minus"]),
            quoted=match["word"] is None,
        )
        for match in _LEXEME.finditer(text)
    )
    query = _group(lexemes, CATCH_ALL, depth=0)
    if query and sum(len(phrase.terms) for phrase, _ in phrases(query)) > MAX_TERMS:
        raise BadInputError(f"The query has more than the limit of {MAX_TERMS} words.")
    return query


def phrases(query: Query, wanted: bool = True) -> Iterator[tuple[Phrase, bool]]:
    """Each phrase, and whether a hit should have it rather than lack it."""
    match query:
        case Phrase():
            yield query, wanted
        case Not(part):
            yield from phrases(part, not wanted)
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from phrases(part, wanted)


def _group(lexemes: Iterator[_Lexeme], field: str, depth: int) -> Query | None:
    """OR binds its two neighbours, as in web search: `a b OR c` needs a, and b or c."""
    if depth > MAX_DEPTH:
        raise BadInputError(f"The query has brackets more than {MAX_DEPTH} deep.")
    required: list[list[Query]] = []
    after_or = after_not = False
    for lexeme in lexemes:
        if lexeme.is_operator(")") and depth:
            break
        if lexeme.is_operator("OR") and required:
            after_or = True
        elif lexeme.is_operator("NOT"):
            after_not = True
        elif not (lexeme.is_operator("AND") and required):
            part = (
                _group(lexemes, lexeme.field or field, depth + 1)
                if lexeme.is_operator("(")
                else _phrase(lexeme.field or field, lexeme.text)
            )
            if part:
                if not after_or:
                    required.append([])
                required[-1].append(Not(part) if lexeme.negated or after_not else part)
                after_or = after_not = False
    if after_not and not required:
        return _phrase(field, "NOT")
    parts = tuple(each[0] if len(each) == 1 else AnyOf(tuple(each)) for each in required)
    return AllOf(parts) if len(parts) > 1 else next(iter(parts), None)


def _phrase(field: str, text: str) -> Phrase | None:
    if field == "language" and (code := find_language(text)):
        text = language_name(code)
    found = terms(text)
    return Phrase(field, tuple(found)) if found else None
