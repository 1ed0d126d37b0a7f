"""Word times from the attention of the decoding pass itself, with no second pass."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from tokenizers import Tokenizer

from decoder.protocol import Word
from decoder.speech.sentences import UNSPACED_LANGUAGES, monotonic_cuts
from decoder.speech.window import FRAME_MS, Window
from decoder.whisper.network import Floats, Memory
from decoder.whisper.search import Hypothesis
from decoder.whisper.spec import HEAD_SIZE, WhisperSpec

OPEN_NUMBER_OR_NAME = re.compile(r"([A-Za-z]-?|[0-9][.,:]?)$")
# How far a word may reach from where its tokens were heard; beyond that lies a pause.
REACH_MS = 400
QUIET_MS = 220


@dataclass(frozen=True)
class TokenRun:
    """The tokens of one word. Those from `spoken_end` on are punctuation."""

    text: str
    first: int
    spoken_end: int


def attention(spec: WhisperSpec, memory: Memory, hypothesis: Hypothesis, frames: int) -> Floats:
    """Where each token, and then the end, listened: tokens x frames."""
    queries = np.stack(hypothesis.queries)
    total = np.zeros((len(queries), frames), np.float32)
    for index, (layer, head) in enumerate(spec.alignment_heads):
        keys = memory.tensors[2 * layer][head, :frames].astype(np.float32)
        scores = queries[:, index] @ keys.T / np.float32(HEAD_SIZE**0.5)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        total += weights / weights.sum(axis=1, keepdims=True)
    return total / np.float32(len(spec.alignment_heads))


def token_runs(tokenizer: Tokenizer, tokens: list[int], language: str) -> list[TokenRun]:
    runs: list[TokenRun] = []
    first = 0
    for end in range(1, len(tokens) + 1):
        text = tokenizer.decode(tokens[first:end])
        # A character can be spread over several tokens.
        if text.endswith("\ufffd") and end - first < 4 and end < len(tokens):
            continue
        text = text.replace("\ufffd", "")
        if not runs or _starts_word(runs[-1].text, text, language):
            runs.append(TokenRun(text, first, end))
        else:
            last = runs[-1]
            spoken_end = end if _is_spoken(text) else last.spoken_end
            runs[-1] = TokenRun(last.text + text, last.first, spoken_end)
        first = end
    return [run for run in runs if run.text.strip()]


def _is_spoken(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _starts_word(previous: str, text: str, language: str) -> bool:
    if not _is_spoken(previous):
        return False
    if language in UNSPACED_LANGUAGES and not text.startswith(" "):
        joins_number_or_name = OPEN_NUMBER_OR_NAME.search(previous) and text[0].isascii()
        return _is_spoken(text) and not joins_number_or_name
    return text.startswith(" ")


class Alignment:
    """Each token's place in its window, as offsets."""

    def __init__(self, heard: Floats) -> None:
        # Roots let a token's faint edges count against a neighbour's peak.
        gain = np.sqrt(heard)
        cuts = monotonic_cuts(gain, np.zeros(heard.shape[1] + 1))
        self.starts = [cut * FRAME_MS for cut in cuts]
        self.centres = [
            (first + _median_frame(heard[token, first:end])) * FRAME_MS
            for token, (first, end) in enumerate(pairwise(cuts))
        ]

    def word(self, run: TokenRun, window: Window, logprobs: list[float]) -> Word:
        centres = self.centres[run.first : run.spoken_end]
        start = max(self.starts[run.first], centres[0] - REACH_MS)
        end = min(self.starts[run.spoken_end], centres[-1] + REACH_MS)
        centre = centres[len(centres) // 2]
        piece = window.piece_at(centre)
        # A first word is sometimes heard in the quiet before it, which ends the previous piece.
        join = window.offsets[piece + 1]
        if centre > join - QUIET_MS and self.starts[run.spoken_end] > join + QUIET_MS:
            piece += 1
        confidence = float(np.exp(logprobs[run.first : run.spoken_end]).mean())
        return window.word(run.text, start, end, confidence, piece)


def _median_frame(weights: Floats) -> int:
    running = np.cumsum(weights * weights)
    return int(np.searchsorted(running, running[-1] / 2)) if len(weights) else 0
