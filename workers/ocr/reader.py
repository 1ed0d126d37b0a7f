"""Reads a picture in whatever script it is: the decoder first, and Tesseract for what is left."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from archive import programs
from workers.ocr.lines import Line
from workers.ocr.tesseract import HEIGHTS, LANGUAGES, Tesseract
from workers.stage import Task
from workers.text.scripts import is_unspaced

SURE = 0.9
LEGIBLE = 0.6
# Trying every script is slow, so it is given up after so many pictures in which none fits.
FRUITLESS_TRIALS = 4
TRIED_UNASKED = ("ar", "ur", "fa", "ps", "ru", "hi", "he", "ko", "th", "el")
TRIAL_LINES = 3
CLEARLY_RIGHT, UNLIKELY_SCRIPT = 0.85, 0.8
# In line heights. Less than this is too little to tell a script from a pattern.
SHORTEST_FOREIGN_TEXT = 4


class PictureReader:
    def __init__(self, task: Task, scratch: Path, languages: Sequence[str]) -> None:
        """`languages` are those that the item is known to have."""
        self._task, self._scratch = task, scratch
        self._likely = [language for language in languages if language in LANGUAGES]
        self._trials_left = FRUITLESS_TRIALS
        self.models: dict[str, None] = {}

    def read_page(self, page: Image.Image) -> list[Line]:
        """A page may have been scanned sideways or upside down."""
        lines = self._found(page)
        upright = [line for line in lines if line.height < 1.5 * line.width]
        is_vertical_script = is_unspaced("".join(x.text for x in lines if x.confidence >= SURE))
        if _extent(upright) < _extent(lines) / 2 and not is_vertical_script:
            page = page.transpose(Image.Transpose.ROTATE_90)
            lines = self._found(page)
        if _sureness(lines) > SURE:
            return self._completed(page, lines)
        turned = page.transpose(Image.Transpose.ROTATE_180)
        turned_lines = self._found(turned)
        if _sureness(turned_lines) > SURE:
            return self._completed(turned, turned_lines)
        read = self._completed(page, lines)
        if _extent(read) * _sureness(read) < LEGIBLE * _extent(lines):
            rival = self._completed(turned, turned_lines)
            read = max(read, rival, key=lambda each: _extent(each) * _sureness(each))
        return read

    def read(self, picture: Image.Image) -> list[Line]:
        return self._completed(picture, self._found(picture))

    def _found(self, picture: Image.Image) -> list[Line]:
        picture.save(encoded := io.BytesIO(), "BMP")
        found = self._task.result(self._task.decoder.read_picture(encoded.getvalue()))
        self.models[found.model] = None
        return [Line(np.array(x.corners), x.text, x.confidence) for x in found.lines]

    def _completed(self, picture: Image.Image, lines: list[Line]) -> list[Line]:
        doubtful = [line for line in lines if line.confidence < SURE and line.width > line.height]
        kept = [line for line in lines if line.confidence >= SURE]
        if sum(line.width / line.height for line in doubtful) >= SHORTEST_FOREIGN_TEXT:
            program = programs.require(programs.TESSERACT, self._task.archive.settings)
            tesseract = Tesseract(program, self._scratch, self._task.check)
            if language := self._language_of(tesseract, picture, doubtful):
                self.models["Tesseract"] = None
                again = tesseract.read(picture, doubtful, language, HEIGHTS)
                return kept + [line for line in again if line.confidence >= LEGIBLE / 2]
        return kept + [line for line in doubtful if line.confidence >= (LEGIBLE + SURE) / 2]

    def _language_of(
        self, tesseract: Tesseract, picture: Image.Image, lines: list[Line]
    ) -> str | None:
        sample = sorted(lines, key=lambda line: -line.width / line.height)[:TRIAL_LINES]
        unasked = TRIED_UNASKED if self._trials_left > 0 else TRIED_UNASKED[:1]
        scores = {}
        for language in dict.fromkeys([*self._likely, *unasked]):
            read = tesseract.read(picture, sample, language, HEIGHTS[:1])
            scores[language] = np.average(
                [x.confidence for x in read], weights=[x.width for x in read]
            )
            if language in self._likely and scores[language] >= CLEARLY_RIGHT:
                break
        best = max(scores, key=scores.__getitem__)
        rival = np.mean([line.confidence for line in sample])
        # Among so many scripts, one will make something of any pattern.
        least = LEGIBLE if best in (*self._likely, *TRIED_UNASKED[:4]) else UNLIKELY_SCRIPT
        if scores[best] < max(least, rival - 0.1):
            self._trials_left -= 1
            return None
        if best in self._likely:
            self._trials_left -= 1
        self._likely = list(dict.fromkeys([best, *self._likely]))
        return best


def _sureness(lines: list[Line]) -> float:
    return sum(line.confidence * line.width for line in lines) / sum((x.width for x in lines), 1e-9)


def _extent(lines: list[Line]) -> float:
    return sum(line.width * line.height for line in lines)
