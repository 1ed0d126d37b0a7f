"""Follows the text on the screen from still to still, so that each caption is kept once."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from workers.ocr.lines import Line, paragraphs
from workers.text.scripts import UNSPACED

SURE = 0.9
# Tesseract is less sure of itself, and reads only scripts that the decoder's model doesn't.
SURE_OF_OTHER_SCRIPTS = 0.7
OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Han}\p{Hiragana}\p{Katakana}]]", regex.V1)
SIGN = regex.compile(r"[\p{L}\p{N}]")
WORD = regex.compile(r"\p{L}{3}|\d{4}|\p{L}{2}\W?\d|\d\W?\p{L}{2}")
SAME_TEXT = 0.85
# A clock or a counter differs in every still, and is one caption all the same.
CHANGING = regex.compile(r"\d+(?:[:.]\d\d)+")


@dataclass
class Caption:
    text: str
    confidence: float
    start_ms: int
    end_ms: int


def is_text(line: Line) -> bool:
    """Windows, leaves and fences are read as a few stray characters, without much confidence."""
    signs = SIGN.findall(line.text)
    is_worded = WORD.search(line.text) or len(UNSPACED.findall(line.text)) >= 2
    sure = SURE_OF_OTHER_SCRIPTS if OTHER_SCRIPT.search(line.text) else SURE
    is_varied = len(set(signs)) > 1 and len(signs) >= 0.4 * len(line.text)
    return bool(is_worded and is_varied and line.confidence >= sure)


class CaptionTracker:
    def __init__(self) -> None:
        self.shown: list[Caption] = []

    def see(self, lines: list[Line], start_ms: int, end_ms: int) -> list[Caption]:
        """Take in what one still shows, and return the captions that it no longer does."""
        lines = [line for line in lines if is_text(line)]
        gone, self.shown = self.shown, []
        confidence = sum(line.confidence for line in lines) / max(1, len(lines))
        for text in paragraphs(lines):
            caption = next((each for each in gone if _is_same(each.text, text)), None)
            if caption is None:
                caption = Caption(text, confidence, start_ms, end_ms)
            else:
                gone.remove(caption)
                if len(text) * confidence > len(caption.text) * caption.confidence + 0.5:
                    caption.text, caption.confidence = text, confidence
            caption.end_ms = end_ms
            self.shown.append(caption)
        return gone


def _is_same(one: str, other: str) -> bool:
    """But for misread letters. Another number or another word makes it another caption."""
    first, second = (CHANGING.sub("", text).casefold() for text in (one, other))
    if regex.findall(r"\d", first) != regex.findall(r"\d", second):
        return False
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    changes = (max(b - a, d - c) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal")
    longest = 0 if UNSPACED.search(first) else 1
    return matcher.ratio() >= SAME_TEXT and max(changes, default=0) <= longest
