"""What a text's letters say about how it is written."""

import regex

LETTER = regex.compile(r"\p{L}")
RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff60]")


def is_right_to_left(text: str) -> bool:
    return len(RIGHT_TO_LEFT.findall(text)) * 2 > len(LETTER.findall(text))


def is_unspaced(text: str) -> bool:
    return len(UNSPACED.findall(text)) * 2 > len(LETTER.findall(text))
