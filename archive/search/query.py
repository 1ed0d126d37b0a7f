"""Parses what a user typed into a tree. The text itself never reaches an engine's parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from archive.errors import BadInputError
from archive.languages import find_language, language_name
from archive.media_info import Kind
from archive.search.analysis import is_unspaced, words
from archive.search.fields import CATCH_ALL, TEXT_FIELDS
from archive.search.index import MAX_SLOP, Label, Not, Query, all_of, any_of
from archive.search.ranges import RANGE_FIELDS, parse_range
from archive.search.tree import Misspelt, Near, Starting, Words

MAX_LENGTH = 2000
MAX_WORDS = 300
MAX_DEPTH = 10
MAX_EDITS = 2
USUAL_DISTANCE = 10

QUERY_FIELDS = (*TEXT_FIELDS, "kind", *RANGE_FIELDS)
_FIELD_SPELLINGS = {name: name for name in QUERY_FIELDS} | {
    "keyword": "keywords",
    "lang": "language",
    "notes": "note",
    "voice": "speaker",
    "subtitles": "subtitle",
    "organization": "organisation",
    "org": "organisation",
    "date": "recorded",
}
_VALUE_SPELLINGS = {
    "gender": {"f": "female", "woman": "female", "m": "male", "man": "male"},
    "kind": {"videos": "video", "documents": "document", "doc": "document", "sound": "audio"},
}
QUOTES = '"“”„«»「」＂'
_LEXEME = re.compile(
    rf"""(?P<minus>(?<![^\s(])-(?=[^\s\d-]))?
         (?:(?P<field>(?ai:{"|".join(_FIELD_SPELLINGS)}))[:：]\s*(?=\S))?
         (?P<value>
             [{QUOTES}](?P<phrase>[^{QUOTES}]*)(?:[{QUOTES}](?P<slop>~\d*)?)?
           | (?(field)(?:\[[^\]]*\]|[<>]=?\s+[^\s()]+)|(?!)) | [()] | [^\s(){QUOTES}]+ )""",
    re.VERBOSE,
)
_MISSPELT = re.compile(r"(.*\w)~(\d*)")


@dataclass(frozen=True)
class _Lexeme:
    text: str
    field: str | None
    is_negated: bool
    is_quoted: bool
    slop: str | None
    span: tuple[int, int]

    def is_operator(self, name: str) -> bool:
        return self.text == name and not self.is_quoted and (name in "()" or not self.field)


def parse(text: str) -> Query | None:
    """None when there is nothing to look for. Stray quotes, brackets and operators are forgiven."""
    if len(text) > MAX_LENGTH:
        raise BadInputError(f"The query is longer than the limit of {MAX_LENGTH:,} characters.")
    lexemes = [
        _Lexeme(
            text=match["value"] if match["phrase"] is None else match["phrase"],
            field=_FIELD_SPELLINGS.get((match["field"] or "").lower()),
            is_negated=bool(match["minus"]),
            is_quoted=match["phrase"] is not None,
            slop=match["slop"],
            span=match.span("value"),
        )
        for match in _LEXEME.finditer(text)
    ]
    operands = (each for each in lexemes if not any(map(each.is_operator, ("AND", "OR", "NOT"))))
    if sum(len(words(each.text)) for each in operands) > MAX_WORDS:
        raise BadInputError(f"The query has more than the limit of {MAX_WORDS} words.")
    return _group(iter(lexemes), CATCH_ALL, depth=0)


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
                else _leaf(lexeme.field or field, lexeme)
            )
            if part:
                if not after_or:
                    required.append([])
                required[-1].append(Not(part) if lexeme.is_negated or after_not else part)
                after_or = after_not = False
    if after_not and not required:
        return Words(field if field in TEXT_FIELDS else CATCH_ALL, ("not",))
    return all_of([any_of(each) for each in required]) if required else None


def _leaf(field: str, lexeme: _Lexeme) -> Query | None:
    text = _VALUE_SPELLINGS.get(field, {}).get(lexeme.text.lower(), lexeme.text)
    if field in RANGE_FIELDS:
        return parse_range(field, text)
    if field == "kind":
        if text.lower() not in get_args(Kind):
            raise BadInputError(f"kind: takes video, audio or document, not '{text[:40]}'.")
        return Label(field, text.lower())
    if field == "language" and (code := find_language(text)):
        text = language_name(code)
    if lexeme.slop:
        return _near(field, lexeme, int(lexeme.slop[1:8] or USUAL_DISTANCE))
    misspelt = None if lexeme.is_quoted else _MISSPELT.fullmatch(text)
    found = words(misspelt[1] if misspelt else text)
    if not found:
        return None
    last: Query
    if lexeme.is_quoted or is_unspaced(found[-1]) or not (misspelt or text.endswith("*")):
        return Words(field, found, lexeme.is_quoted, typed=lexeme.span)
    if misspelt:
        edits = int(misspelt[2][:8] or 1 + (len(found[-1]) > 5))
        if edits > MAX_EDITS:
            raise BadInputError(f"A word can be matched with up to {MAX_EDITS} letters wrong.")
        last = Misspelt(field, found[-1], edits, typed=lexeme.span)
    else:
        last = Starting(field, found[-1], typed=lexeme.span)
    return all_of([Words(field, found[:-1]), last]) if found[:-1] else last


def _near(field: str, lexeme: _Lexeme, distance: int) -> Query | None:
    """Each word is near the next. What is written without a space counts as one word."""
    if distance > MAX_SLOP:
        raise BadInputError(f"Words can be asked for up to the limit of {MAX_SLOP} apart.")
    units = list(dict.fromkeys(filter(None, map(words, lexeme.text.split()))))
    if len(units) < 2:
        return Words(field, units[0], True, typed=lexeme.span) if units else None
    return all_of([Near(field, *pair, distance, typed=lexeme.span) for pair in pairwise(units)])
