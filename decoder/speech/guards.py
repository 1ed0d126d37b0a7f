"""Catches the ways in which Whisper goes wrong, under any engine."""

from functools import cache

import regex
from opencc import OpenCC

from decoder.protocol import Word
from decoder.speech.engine import Engine, Manner, MultilingualEngine, Ticket
from decoder.speech.sentences import share_english
from decoder.speech.window import FRAME_MS, Window

# Whisper copies the style of the text before: these bring punctuation, and simplified Chinese.
# English has none, because it needs none and one made it skip sentences.
STYLE_PROMPTS = {
    "zh": "你好，以下是普通话的句子。",
    "es": "Hola, buenos días.",
    "ar": "مرحبا، أهلا بكم. هذه أخبار اليوم.",
    "ur": "جی ہاں، یہ درست ہے۔",
}
SKIPPED_MS = 2500
MAX_RETRIES = 2
JOIN_REACH_MS = 1200
WORD_MARGIN_MS = 200
NARROW_STOP = regex.compile(r"[,?!:;]$")
WIDENING = ord("，") - ord(",")
LATIN_LETTER = regex.compile(r"\p{Latin}")
LETTER = regex.compile(r"\p{L}")


def trusted_words(
    engine: Engine,
    ticket: Ticket,
    window: Window,
    language: str,
    manner: Manner,
    retries: int = MAX_RETRIES,
) -> list[Word]:
    styled = Manner(manner.beam, f"{STYLE_PROMPTS.get(language, '')} {manner.prompt}".strip())
    found = engine.recognise(ticket, window, language, styled)
    if is_invented(found.no_speech, window.duration_ms, found.mean_logprob):
        return []
    words = [_in_one_script(word) for word in found.words] if language == "zh" else found.words
    # Whisper stops early, skips sentences and loops; what it passed over gets another hearing.
    may_skip = retries and isinstance(engine, MultilingualEngine)
    for first, end in unheard(window, words) if may_skip else []:
        joins = (window.nearest_join(offset, JOIN_REACH_MS) for offset in (first, end))
        again = Window(window.between(*joins))
        if again.pieces:
            words += trusted_words(
                engine, ticket, again, language, Manner(manner.beam), retries - 1
            )
    return sorted(words, key=lambda word: word.start_ms)


def unheard(window: Window, words: list[Word]) -> list[tuple[int, int]]:
    """The long stretches in which no word lies, as offsets."""
    ends = [0, *(window.offset_of(word.end_ms) for word in words)]
    starts = [*(window.offset_of(word.start_ms) for word in words), window.duration_ms]
    return [(a, b) for a, b in zip(ends, starts, strict=True) if b - a >= SKIPPED_MS]


def is_invented(no_speech: float, duration_ms: int, mean_logprob: float) -> bool:
    """Given a scrap of music or birdsong, Whisper writes a sign-off, and is sure of its words.

    Its no-speech verdict catches that. It also fires on some real speech in its weaker languages,
    so the more speech the detector found, the less that verdict counts alone.
    """
    if no_speech > 0.85 and duration_ms < 10_000:
        return True
    return no_speech > 0.6 and (duration_ms < 2500 or mean_logprob < -1)


def trusted_english(
    engine: MultilingualEngine,
    ticket: Ticket,
    window: Window,
    language: str,
    spans: list[tuple[int, int]],
) -> list[str | None]:
    """For each span of offsets. A sentence that was passed over is translated alone."""
    cuts = [0, *(first // FRAME_MS for first, _ in spans[1:]), window.frames]
    shares = share_english(engine.translate(ticket, window, language), cuts)
    texts = [text if is_in_latin_script(text) else None for text in shares]
    for index, (first, end) in enumerate(spans):
        alone = Window(window.between(first - WORD_MARGIN_MS, end + WORD_MARGIN_MS))
        if texts[index] is None and len(spans) > 1 and alone.pieces:
            [texts[index]] = trusted_english(engine, ticket, alone, language, [(0, 0)])
    return texts


def is_in_latin_script(text: str) -> bool:
    letters = len(LETTER.findall(text))
    return any(c.isalnum() for c in text) and len(LATIN_LETTER.findall(text)) >= 0.8 * letters


def _in_one_script(word: Word) -> Word:
    text = _simplifier().convert(word.text)
    text = NARROW_STOP.sub(lambda stop: chr(ord(stop[0]) + WIDENING), text)
    return word.model_copy(update={"text": text})


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")
