"""Lines of text in a picture, and the order in which they are read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workers.text.scripts import is_right_to_left
from workers.text.sentences import join_lines

# In line heights.
PARAGRAPH_GAP = 0.8
WORD_GAP = 0.8


@dataclass(frozen=True, eq=False)
class Line:
    """`corners` run clockwise from the top left; `confidence` is from 0 to 1."""

    corners: NDArray[np.float64]
    text: str
    confidence: float

    @cached_property
    def width(self) -> float:
        return float(np.linalg.norm(self.corners[1] - self.corners[0]))

    @cached_property
    def height(self) -> float:
        return float(np.linalg.norm(self.corners[3] - self.corners[0]))

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right, bottom."""
        middle = self.corners[:, 1].mean()
        xs = self.corners[:, 0]
        return xs.min(), middle - self.height / 2, xs.max(), middle + self.height / 2


def paragraphs(lines: list[Line]) -> list[str]:
    """Each line goes on from the one above it, so that columns are not read across."""
    blocks: list[list[Line]] = []
    for line in _whole_lines(lines):
        above = next((block for block in reversed(blocks) if _follows(line, block[-1])), None)
        if above:
            above.append(line)
        else:
            blocks.append([line])
    return [join_lines([line.text for line in block]) for block in blocks]


def _whole_lines(pieces: list[Line]) -> list[Line]:
    """From the top down, with pieces that lie side by side joined."""
    rows: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda piece: piece.box[0]):
        row = next((row for row in rows if _is_beside(piece, row[-1])), None)
        if row:
            row.append(piece)
        else:
            rows.append([piece])
    lines = []
    for row in rows:
        texts = [piece.text for piece in row]
        text = join_lines(texts[::-1] if is_right_to_left("".join(texts)) else texts)
        corners = np.array([row[0].corners[0], *row[-1].corners[1:3], row[0].corners[3]])
        lines.append(Line(corners, text, min(piece.confidence for piece in row)))
    return sorted(lines, key=lambda line: line.box[1])


def _is_beside(piece: Line, left: Line) -> bool:
    height = min(piece.height, left.height)
    is_level = abs(piece.box[3] - left.box[3]) < height / 2
    return is_level and piece.box[0] - left.box[2] < WORD_GAP * height


def _follows(line: Line, above: Line) -> bool:
    low, high = sorted((line.height, above.height))
    overlap = min(line.box[2], above.box[2]) - max(line.box[0], above.box[0])
    is_close = -low / 2 < line.box[1] - above.box[3] < PARAGRAPH_GAP * low
    return is_close and high < 1.6 * low and overlap > min(line.width, above.width) / 2
