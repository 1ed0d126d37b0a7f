"""Text to terms. The index, the query and the highlighter all use this, so they agree.

A query has no language, so what happens to a word depends on its script alone.
"""

import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
import Stemmer
from opencc import OpenCC

# Raise this with any change to the terms that a text gives: every item is then indexed again.
VERSION = 1
MAX_TERM_LENGTH = 60

# These are written without spaces. Each character is a term, and a word is a phrase of them.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""
      \p{{Hangul}}[\u1160-\u11ff]*
    | [[{_UNSPACED}]&&[\p{{L}}\p{{N}}]] [\p{{M}}\uff9e\uff9f]*
    | \d{{1,3}} (?:,\d{{3}})+ (?!\d)
    | {_LETTER} (?: {_LETTER} | [\p{{M}}\u200c\u200d\u00ad] | ['’](?=(?i:s|t)\b) )*
    """,
    regex.VERBOSE | regex.V1,
)
# Accents and vowel points, which people leave out; marks that spell Indic words stay.
_OPTIONAL = regex.compile(
    r"[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    r"\u00ad\u200c\u200d\ufe00-\ufe0f,\s]"
)
_LOOK_ALIKES = str.maketrans("’ٱىیېےۍکڪةۃہھەۂıøłđ", "'ايييييككههههههiold")
_ARABIC_ARTICLE = regex.compile(r"^(?:[وف]?(?:[بك]?ال|لل))(?=..)")
_ARABIC, _HAN = regex.compile(r"\p{Arabic}"), regex.compile(r"\p{Han}")

_simplified = OpenCC("t2s")
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


class Token(NamedTuple):
    term: str
    start: int
    end: int


def tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        if term := _term(match[0]):
            yield Token(term, *match.span())


def terms(text: str) -> list[str]:
    return [token.term for token in tokens(text)]


@lru_cache(maxsize=200_000)
def _term(word: str) -> str:
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", word[: MAX_TERM_LENGTH * 2]).casefold())
    folded = unicodedata.normalize("NFC", bare).translate(_LOOK_ALIKES)[:MAX_TERM_LENGTH]
    folded = "".join(str(unicodedata.decimal(character, character)) for character in folded)
    if _HAN.match(folded):
        return str(_simplified.convert(folded))
    if _ARABIC.match(folded):
        return _ARABIC_ARTICLE.sub("", folded)
    with _stemmer_lock:
        return str(_stemmer.stemWord(folded))
