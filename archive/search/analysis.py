"""Text to terms. The index, the query and the highlighter all use this, so they agree.

A word is what is left once spelling differences are folded away, and a term is its stem. Spanish
text has Spanish stems, and all other Latin text English ones. A query has no language, so it is
looked for both ways.
"""

import threading
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
import Stemmer
from numpy.typing import NDArray
from opencc import OpenCC

# Raise this with any change to the terms that a text gives: every item is then indexed again.
VERSION = 2
MAX_WORD_LENGTH = 60
# It keeps the Spanish stem of "china" apart from the English "chin".
SPANISH_MARK = "$"

# These are written without spaces. Each character is a term, and a word is a phrase of them.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""(
      [A-Za-z]++ (?=[ .,?\n])
    | \p{{Hangul}}[\u1160-\u11ff]*
    | [[{_UNSPACED}]&&[\p{{L}}\p{{N}}]] [\p{{M}}\uff9e\uff9f]*
    | \d{{1,3}} (?:,\d{{3}})+ (?!\d)
    | {_LETTER} (?: {_LETTER} | [\p{{M}}\u200c\u200d\u00ad] | ['’](?=(?i:s|t)\b) )*
    )""",
    regex.VERBOSE | regex.V1,
)
# Accents and vowel points, which people leave out; marks that spell Indic words stay.
_OPTIONAL = regex.compile(
    r"[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    r"\u00ad\u200c\u200d\ufe00-\ufe0f,\s]"
)
_LOOK_ALIKES = str.maketrans("’ٱىیېےۍکڪةۃہھەۂıøłđ", "'ايييييككههههههiold")
_ARABIC_ARTICLE = regex.compile(r"^(?:[وف]?(?:[بك]?ال|لل)(?=..))+")
# The stemmer alone parts "ciudad" from "ciudades", and "gobierno" from "gobiernos".
_SPANISH_PLURAL = regex.compile(r"(?<=..[dlnrjy])es$|(?<=..[^aeious]|..[^m]o)s$")
_ARABIC, _HAN = regex.compile(r"\p{Arabic}"), regex.compile(r"\p{Han}")

_LATIN, _UNSPACED_LETTER = regex.compile(r"\p{Latin}"), regex.compile(f"[{_UNSPACED}]")

_simplified = OpenCC("t2s")
_english, _spanish = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("spanish", 0)
_stemmer_lock = threading.Lock()


def tokens(text: str) -> tuple[list[str], NDArray[np.int64]]:
    """Each as it is written, and a row with its start and end."""
    parts = _TOKEN.split(text)
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    return parts[1::2], edges[:-1].reshape(-1, 2)


def words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(fold, _TOKEN.findall(text))))


def terms(text: str) -> list[str]:
    """Of English text."""
    return [stem(word, False) for word in words(text)]


def stemmings(phrase: Sequence[str]) -> list[tuple[str, ...]]:
    """Every way in which these words can stand in the index."""
    both = (tuple(stem(word, is_spanish) for word in phrase) for is_spanish in (False, True))
    return list(dict.fromkeys(both))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_LETTER.match(word))


@lru_cache(maxsize=500_000)
def fold(token: str) -> str:
    """Empty for a token that is only ornament."""
    # Urdu spells this ending as one letter or as two.
    token = token[: MAX_WORD_LENGTH * 2].replace("ۓ", "ئے")
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", token).casefold())
    folded = unicodedata.normalize("NFC", bare).translate(_LOOK_ALIKES)[:MAX_WORD_LENGTH]
    folded = "".join(str(unicodedata.decimal(character, character)) for character in folded)
    if _HAN.match(folded):
        return str(_simplified.convert(folded))
    return _ARABIC_ARTICLE.sub("", folded) if _ARABIC.match(folded) else folded


@lru_cache(maxsize=500_000)
def stem(word: str, is_spanish: bool) -> str:
    if not _LATIN.match(word):
        return word
    with _stemmer_lock:
        if not is_spanish:
            return str(_english.stemWord(word))
        root = str(_spanish.stemWord(_SPANISH_PLURAL.sub("", word)))
    # Without its accent the stemmer leaves the i of "comía"; and it parts "voz" from "voces".
    root = root.removesuffix("i") if len(root) > 3 else root
    return (f"{root[:-1]}c" if root.endswith("z") else root) + SPANISH_MARK
