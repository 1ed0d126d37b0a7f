"""Which words sound alike, however a name was heard or transliterated."""

import re
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

# In order. Sounds that languages and recognisers confuse become one letter; C is "ch" and "sh".
_SPELLINGS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"'s$|'", ""),
        (r"(?<=[iy])j$", ""),
        (r"^x", "C"),
        (r"ch(?=[lr])", "k"),
        (r"s?h?t?s?ch|sh|sz|cz|d?zh|d?j", "C"),
        (r"ph|v", "f"),
        (r"x", "ks"),
        (r"c(?=[eiy])|t?[sz]", "s"),
        (r"[cgq]", "k"),
        (r"d", "t"),
        (r"b", "p"),
        (r"h", ""),
        (r"[ey]", "i"),
        (r"[ow]", "u"),
        (r"(.)\1+", r"\1"),
    )
]
_ARABIC = "ا:a ب:b پ:p ت:t ٹ:t ث:t ج:j چ:ch ح:h خ:k د:d ڈ:d ذ:d ر:r ڑ:r ز:z ژ:j س:s ش:sh ص:s"
_ARABIC += " ض:d ط:t ظ:z ع:a غ:g ف:f ڤ:v ق:q ك:k گ:g ل:l م:m ن:n ں:n ه:h و:w ي:y ء:"
_CYRILLIC = "а:a б:b в:v г:g д:d е:e ж:j з:z и:i і:i к:k л:l м:m н:n о:o п:p р:r с:s т:t у:u ф:f"
_CYRILLIC += " х:k ц:ts ч:ch ш:sh щ:sh ы:y э:e ю:yu я:ya є:e ь: ъ:"
_IN_LATIN = {ord(pair[0]): pair[2:] for pair in f"{_ARABIC} {_CYRILLIC}".split()}
_VOWELS = re.compile("[aiu]")
SHORTEST_WORD = 3
# Arabic script writes no short vowels, so there the consonants alone have to be telling.
TELLING_CONSONANTS = 3


@lru_cache(maxsize=500_000)
def sound_key(word: str) -> str:
    """Its consonants, marked for the index's dictionary. Empty for a word that has no key."""
    sound = _sound(word)
    consonants = re.sub(r"(.)\1+", r"\1", _VOWELS.sub("", sound))
    has_key = consonants and len(word) >= SHORTEST_WORD and sound.isascii() and sound.isalpha()
    return f"#{consonants}:" if has_key else ""


def sound_alike(one: str, other: str) -> bool:
    """For two words with the same key."""
    if _is_arabic(one) != _is_arabic(other):
        return len(sound_key(one)) - 2 >= TELLING_CONSONANTS
    first, second = _sound(one), _sound(other)
    length = max(len(first), len(second))
    return Levenshtein.distance(first, second) <= (length > 4) + (length > 6)


def _sound(word: str) -> str:
    word = word.translate(_IN_LATIN)
    for pattern, sound in _SPELLINGS:
        word = pattern.sub(sound, word)
    return word


def _is_arabic(word: str) -> bool:
    return "\u0600" <= word[0] <= "\u06ff"
