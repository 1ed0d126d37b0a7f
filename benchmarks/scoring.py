"""Error rates, with case, punctuation and the spelling of numbers normalised alike for everyone."""

import unicodedata

import cn2an
import jiwer
import regex
from opencc import OpenCC
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

SPANISH_DIGITS = ("cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve")


def error_rate(reference: str, hypothesis: str, language: str) -> float:
    """In percent: of characters for Mandarin, and of words otherwise."""
    return 100 * float(jiwer.wer(_normal(reference, language), _normal(hypothesis, language)))


def _normal(text: str, language: str) -> str:
    if language == "en":
        return str(EnglishTextNormalizer({})(text))
    if language == "zh":
        text = cn2an.transform(OpenCC("t2s").convert(text), "an2cn")
    if language == "es":
        text = regex.sub(r"\b\d\b", lambda digit: SPANISH_DIGITS[int(digit[0])], text)
    bare = regex.sub(r"[\p{M}ـ]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(regex.findall(r"\w" if language == "zh" else r"\w+", bare))
