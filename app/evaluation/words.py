"""Error rates, with case, punctuation and the spelling of numbers normalised alike for everyone."""

import unicodedata
from dataclasses import dataclass

import cn2an
import jiwer
import regex
from opencc import OpenCC
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from app.evaluation.counts import Counts

BY_CHARACTER = ("zh", "yue", "ja", "th", "lo", "my", "km", "bo")
# Arabic, Persian and Urdu keyboards type these differently.
LOOK_ALIKES = str.maketrans("یک", "يك")
SPANISH_DIGITS = ("cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve")


@dataclass(frozen=True)
class WordErrors(Counts):
    """`length` is the reference's: in characters for a script without spaces, or else in words."""

    length: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def count(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def percent(self) -> float:
        return 100 * self.count / max(self.length, 1)


def word_errors(reference: str, hypothesis: str, language: str) -> WordErrors:
    wanted, given = normal(reference, language), normal(hypothesis, language)
    found = jiwer.process_words(wanted, given)
    return WordErrors(len(wanted.split()), found.substitutions, found.deletions, found.insertions)


def normal(text: str, language: str) -> str:
    if language == "en":
        return str(EnglishTextNormalizer({})(text))
    if language == "zh":
        text = cn2an.transform(OpenCC("t2s").convert(text), "an2cn")
    if language == "es":
        text = regex.sub(r"\b\d\b", lambda digit: SPANISH_DIGITS[int(digit[0])], text)
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(LOOK_ALIKES)
    # Accents and vowel points go; the marks that spell Indic words stay.
    bare = regex.sub(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670ـ]", "", letters)
    bare = unicodedata.normalize("NFC", bare.replace("\u200c", " "))
    return " ".join(regex.findall(r"\w" if language in BY_CHARACTER else r"\w+", bare))
