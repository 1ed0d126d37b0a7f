"""Groups timed words into sentences, and shares a window's English among them."""

import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from decoder.protocol import Word
from decoder.speech.engine import English

UNSPACED_LANGUAGES = {"zh", "yue", "ja", "th", "lo", "my", "km", "bo"}
SENTENCE_END = re.compile(r"[.!?。！？؟۔।…][\"'”’»」』)]*$")
ABBREVIATION = re.compile(r"\s*(Mrs?|Ms|Dra?|Sra?|Srta|St|Prof|vs|(\w\.)*[A-Z])\.$")
CLAUSE_END = re.compile(r"[,;:，、；：،؛]$")
BREAKING_PAUSE_MS = 2000
# Whisper sometimes writes no punctuation, and in Chinese and Arabic joins sentences with commas.
# A shorter pause then has to do for a full stop.
RUN_ON_COMMAS = ("，", "،")
SHORT_PAUSE_MS = 600
MIN_WORDS = 3
MAX_SENTENCE_MS = 16_000
CLAUSE_WORTH_MS = 400


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text)) and not ABBREVIATION.match(text)


def split_sentences(words: list[Word]) -> list[list[Word]]:
    punctuated = any(ends_sentence(word.text) or CLAUSE_END.search(word.text) for word in words)
    sentences = [words[:1]] if words else []
    for previous, word in pairwise(words):
        may_stop = not punctuated or previous.text.endswith(RUN_ON_COMMAS)
        is_whole = len(sentences[-1]) >= MIN_WORDS
        pause_ms = SHORT_PAUSE_MS if may_stop and is_whole else BREAKING_PAUSE_MS
        if ends_sentence(previous.text) or word.start_ms - previous.end_ms >= pause_ms:
            sentences.append([])
        sentences[-1].append(word)
    return [part for sentence in sentences for part in _shorten(sentence)]


def _shorten(words: list[Word]) -> list[list[Word]]:
    if words[-1].end_ms - words[0].start_ms <= MAX_SENTENCE_MS or len(words) < 8:
        return [words]

    def merit(cut: int) -> int:
        is_clause = bool(CLAUSE_END.search(words[cut - 1].text))
        return words[cut].start_ms - words[cut - 1].end_ms + is_clause * CLAUSE_WORTH_MS

    cut = max(range(len(words) // 5 + 1, len(words) * 4 // 5), key=merit)
    return _shorten(words[:cut]) + _shorten(words[cut:])


def share_english(english: English, frame_cuts: list[int]) -> list[str]:
    """Give each source sentence the English words that listened to it, keeping their order.

    Languages order their words differently, so a cut at the English's own full stop is preferred.
    """
    words, listened = english.words, english.listened
    if not words:
        return [""] * (len(frame_cuts) - 1)
    gain = np.stack([listened[:, first:end].sum(axis=1) for first, end in pairwise(frame_cuts)])
    bonus = [1.0 if ends_sentence(word) else 0.4 * bool(CLAUSE_END.search(word)) for word in words]
    cuts = monotonic_cuts(gain, np.array([0.0, *bonus[:-1], 0.0]))
    return ["".join(words[first:end]).strip() for first, end in pairwise(cuts)]


def monotonic_cuts(gain: NDArray[np.floating], cut_bonus: NDArray[np.floating]) -> list[int]:
    """Share the columns among the rows, in order, for the greatest total gain.

    Row `i` gets the columns from `cuts[i]` up to `cuts[i + 1]`, which may be none. Each cut between
    two rows earns the `cut_bonus` of its place.
    """
    rows, columns = gain.shape
    running = np.pad(np.cumsum(gain, axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    best, entries = running[0], []
    for row in range(1, rows):
        entries.append(best + cut_bonus - running[row])
        best = np.maximum.accumulate(entries[-1]) + running[row]
    cuts = [columns]
    for entry in reversed(entries):
        cuts.append(int(entry[: cuts[-1] + 1].argmax()))
    return [0, *reversed(cuts)]
