"""Reads lines that are already cut out, in the scripts that the decoder can't."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from PIL import Image, ImageOps

from workers.media.tools import Run
from workers.ocr.lines import Line

# Tesseract's names for languages, by Haystack's.
LANGUAGES = {
    **{"ar": "ara", "ur": "urd", "fa": "fas", "ps": "pus", "sd": "snd", "he": "heb", "yi": "yid"},
    **{"ru": "rus", "uk": "ukr", "be": "bel", "bg": "bul", "sr": "srp", "mk": "mkd", "kk": "kaz"},
    **{"tg": "tgk", "mn": "mon", "el": "ell", "hy": "hye", "ka": "kat", "am": "amh", "ko": "kor"},
    **{"hi": "hin", "mr": "mar", "ne": "nep", "bn": "ben", "pa": "pan", "gu": "guj", "ta": "tam"},
    **{"te": "tel", "kn": "kan", "ml": "mal", "si": "sin", "th": "tha", "lo": "lao", "km": "khm"},
    **{"my": "mya", "bo": "bod", "prs": "fas"},
}
# Its errors differ from one size to the next, so each line is read at three and the words vote.
HEIGHTS = (44, 36, 56)
SECONDS_PER_LINE = 5
# Its Arabic-script models lack the Arabic comma, and write these for it.
FALSE_COMMA = regex.compile(r"(?<=\p{Arabic})»$")
FALSE_URDU_COMMA = regex.compile(r"(?<=[\p{Arabic}--[او]])ء$", regex.V1)
DOUBLED_ALEF = regex.compile(r"[اأ]أ|أا")
DIRECTION_MARKS = regex.compile(r"[\u200e\u200f]")


class Word(NamedTuple):
    """`left` and `right` are in line heights."""

    text: str
    confidence: float
    left: float
    right: float


@dataclass(frozen=True)
class Tesseract:
    program: Path
    scratch: Path
    check: Callable[[], None]

    def read(
        self, picture: Image.Image, lines: Sequence[Line], language: str, heights: Sequence[int]
    ) -> list[Line]:
        grey = picture.convert("L")
        strips = [_strip(grey, line, height) for line in lines for height in heights]
        words = self._words(strips, list(heights) * len(lines), LANGUAGES[language])
        read = []
        for number, line in enumerate(lines):
            voted = _vote([words[number * len(heights) + size] for size in range(len(heights))])
            text = " ".join(_mended(word.text, language) for word in voted)
            weights = [len(word.text) for word in voted]
            sure = np.average([word.confidence for word in voted], weights=weights) if voted else 0
            read.append(Line(line.corners, text, float(sure)))
        return read

    def _words(
        self, strips: list[Image.Image], heights: list[int], model: str
    ) -> dict[int, list[Word]]:
        file = self.scratch / "lines.tif"
        strips[0].save(file, save_all=True, append_images=strips[1:])
        # Its threads cost more than they gain on single lines.
        command = ["env", "OMP_THREAD_LIMIT=1", str(self.program), "stdin", "stdout", "-l", model]
        command += ["--psm", "7", "-c", "tessedit_create_tsv=1"]
        words = defaultdict(list)
        for row in Run(command, file, 60 + SECONDS_PER_LINE * len(strips), self.check).lines():
            level, page, *_, left, _, width, _, confidence, text = row.decode().split("\t")
            if level == "5" and (text := DIRECTION_MARKS.sub("", text).strip()):
                height = heights[int(page) - 1]
                edges = int(left) / height, (int(left) + int(width)) / height
                words[int(page) - 1].append(Word(text, float(confidence) / 100, *edges))
        return words


def _strip(grey: Image.Image, line: Line, height: int) -> Image.Image:
    """The line alone, level, and dark on light."""
    size = max(1, round(line.width)), max(1, round(line.height))
    quad = line.corners[[0, 3, 2, 1]].ravel().tolist()
    strip = grey.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
    width = min(max(1, size[0] * height // size[1]), 8000)
    strip = ImageOps.autocontrast(strip.resize((width, height), Image.Resampling.LANCZOS), 1)
    if np.median(np.asarray(strip)) < 128:
        strip = ImageOps.invert(strip)
    return ImageOps.expand(strip, height // 4, int(np.median(np.asarray(strip))))


def _vote(readings: list[list[Word]]) -> list[Word]:
    """The surest reading, with each word replaced by what most say in its place."""
    best = max(readings, key=lambda words: sum(w.confidence * len(w.text) for w in words))
    chosen = []
    for word in best:
        rivals = [rival for words in readings for rival in words if _share_a_place(word, rival)]
        votes: Counter[str] = Counter()
        for rival in rivals:
            votes[rival.text] += round(100 * rival.confidence) + 20
        winner = votes.most_common(1)[0][0]
        chosen.append(max((r for r in rivals if r.text == winner), key=lambda r: r.confidence))
    return chosen


def _share_a_place(one: Word, other: Word) -> bool:
    shared = min(one.right, other.right) - max(one.left, other.left)
    return shared >= 0.7 * (max(one.right, other.right) - min(one.left, other.left))


def _mended(word: str, language: str) -> str:
    word = DOUBLED_ALEF.sub("أ", FALSE_COMMA.sub("،", word))
    return FALSE_URDU_COMMA.sub("،", word) if language == "ur" else word
