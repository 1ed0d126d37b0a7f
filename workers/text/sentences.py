"""Lines into paragraphs, and paragraphs into sentences."""

import unicodedata
from collections.abc import Iterator, Sequence

import regex
import sentencex

from workers.text.scripts import UNSPACED, is_unspaced

# Translation models drop the end of anything much longer.
LONGEST, LONGEST_UNSPACED = 400, 120
BREAKS = [
    regex.compile(each, regex.REVERSE) for each in (r"[;:؛·]\s|[；：]", r"[,،]\s|[，、]", r"\s")
]
BROKEN_WORD = regex.compile(r"\p{L}-\n(?=\p{Ll})")
UNSPACED_BREAK = regex.compile(rf"(?<={UNSPACED.pattern})\n(?={UNSPACED.pattern})")
# Shapes that a font draws for letters, and which nobody types.
GLYPH_FORMS = regex.compile(r"[\ufb00-\ufdff\ufe70-\ufefc\u2e80-\u2fdf]+")
INVISIBLE = regex.compile(r"[\ufeff\ufffe\uffff\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\p{Cs}]")
SPACES = regex.compile(r"[\s\p{Cc}]+")


def join_lines(lines: Sequence[str]) -> str:
    text = BROKEN_WORD.sub(lambda broken: broken[0][0], "\n".join(line.strip() for line in lines))
    return UNSPACED_BREAK.sub("", text).replace("\n", " ")


def tidy(text: str) -> str:
    letters = GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return SPACES.sub(" ", unicodedata.normalize("NFC", INVISIBLE.sub("", letters))).strip()


def sentences(paragraph: str, language: str) -> Iterator[str]:
    """Every character but spaces is in exactly one."""
    for sentence in sentencex.segment(language, paragraph):
        longest, start = LONGEST_UNSPACED if is_unspaced(sentence) else LONGEST, 0
        while start < len(sentence):
            end = start + longest
            if end < len(sentence):
                found = (each.search(sentence, start + longest // 3, end) for each in BREAKS)
                end = next((place.end() for place in found if place), end)
            if part := sentence[start:end].strip():
                yield part
            start = end
