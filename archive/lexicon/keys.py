"""The form in which a title is looked up, and the codes of Wikipedia's languages."""

import re
import unicodedata
from functools import cache

import numpy as np

from archive.errors import BadInputError
from archive.languages import NAMES, find_language
from archive.search.analysis import fold

# Wikipedias whose addresses and links differ in their code.
RENAMED = {
    "be-x-old": "be-tarask",
    "nb": "no",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
    "jv": "jw",
}
CODE = re.compile(r"[a-z]{2,3}(-[a-z]+){0,2}|simple")
LAST_CHARACTER = "\U0010ffff"


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_spelling = unicodedata.category(character)[0] in "LMN" or character == "\u200c"
        self[code] = fold(character) if is_spelling else character.replace("’", "'")
        return self[code]


_FOLDING = _Folding()
# The same by code point, filled in as they are met. An irregular one doesn't fold to one letter.
UNKNOWN, IRREGULAR = 0, 1
_TABLE = np.zeros(ord(LAST_CHARACTER) + 1, np.uint32)


def key_of(title: str) -> str:
    """It forgives what search does, but keeps endings and punctuation. Keys are stored, so dumps
    have to be imported again if what it gives ever changes."""
    if title.isascii():
        return title.lower()
    return unicodedata.normalize("NFKC", title).translate(_FOLDING)


def keys_of(titles: list[str]) -> list[str]:
    """As `key_of` gives them, but for millions."""
    text = "\n".join([unicodedata.normalize("NFKC", title) for title in titles])
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    for code in np.unique(codes[_TABLE[codes] == UNKNOWN]).tolist():
        folded = _FOLDING[code]
        _TABLE[code] = ord(folded) if len(folded) == 1 else IRREGULAR
    mapped = _TABLE[codes]
    keys = mapped.tobytes().decode("utf-32-le").split("\n")[: len(titles)]
    lines = np.flatnonzero(codes == ord("\n")).searchsorted(np.flatnonzero(mapped == IRREGULAR))
    for line in set(lines.tolist()):
        keys[line] = key_of(titles[line])
    return keys


def wiki_language(code: str) -> str:
    code = code.lower().replace("_", "-")
    return RENAMED.get(code, code)


def language_code(text: str) -> str | None:
    """From a name or a code, Wikipedia's included. None for any language."""
    typed = wiki_language(text.strip())
    if typed in ("", "any", "*"):
        return None
    if found := _codes_by_name().get(text.strip().casefold()) or (
        "-" not in typed and find_language(typed)
    ):
        return found
    # es-MX is Spanish, but be-tarask is a Wikipedia of its own.
    if re.fullmatch(r"\w+-(\w\w|\d+|han[st])", typed) and (found := find_language(typed)):
        return found
    if CODE.fullmatch(typed):
        return typed
    raise BadInputError(f"'{text[:40]}' is not a language. Give a code, such as es or zh.")


@cache
def language_names() -> dict[str, str]:
    from babel import Locale

    return {**Locale("en").languages, **NAMES, "zh": "Chinese", "simple": "Simple English"}


@cache
def _codes_by_name() -> dict[str, str]:
    named = ((name.casefold(), code) for code, name in language_names().items() if "_" not in code)
    return {name: wiki_language(code) for name, code in named if len(name) > 3}
