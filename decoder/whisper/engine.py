"""Transcribes and translates windows, and catches the ways in which Whisper goes wrong."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex
from opencc import OpenCC
from tokenizers import Tokenizer

from decoder.errors import NoModelError
from decoder.protocol import (
    EnglishKind,
    Passage,
    SpeechTranslationRequest,
    TranscribeRequest,
    Transcript,
    Translation,
    Word,
)
from decoder.whisper.alignment import Alignment, TokenRun, attention, token_runs
from decoder.whisper.batcher import Batcher, Hypothesis, Ticket
from decoder.whisper.language import LanguageDetector
from decoder.whisper.network import Encoding, Floats, Memory, Network
from decoder.whisper.sentences import share_english, split_sentences
from decoder.whisper.spec import FRAME_MS, WINDOW_SAMPLES
from decoder.whisper.window import Window

# Whisper copies the style of the text before: these bring punctuation, and simplified Chinese.
# English has none, because it needs none and one made it skip sentences.
STYLE_PROMPTS = {
    "zh": "你好，以下是普通话的句子。",
    "es": "Hola, buenos días.",
    "ar": "مرحبا، أهلا بكم. هذه أخبار اليوم.",
    "ur": "جی ہاں، یہ درست ہے۔",
}
# Whisper's own English is close to a text model's only for these.
WELL_TRANSLATED = {"es"}
SKIPPED_MS = 3000
MAX_RETRIES = 2
JOIN_REACH_MS = 1200
WORD_MARGIN_MS = 200
NARROW_STOP = regex.compile(r"[,?!:;]$")
WIDENING = ord("，") - ord(",")
LATIN_LETTER = regex.compile(r"\p{Latin}")
LETTER = regex.compile(r"\p{L}")


@dataclass(frozen=True)
class Encoded:
    window: Window
    encoding: Encoding
    memory: Memory
    no_speech: float


@dataclass(frozen=True)
class Decoded:
    hypothesis: Hypothesis
    runs: list[TokenRun]
    heard: Floats


class WhisperEngine:
    def __init__(self, name: str, folder: Path, threads: int) -> None:
        self.name = name
        self._network = Network(folder, threads)
        self._spec = self._network.spec
        self._batcher = Batcher(self._network)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._simplified = OpenCC("t2s")

    def transcribe(self, request: TranscribeRequest, ticket: Ticket) -> Transcript:
        # Mandarin came out slightly worse without the full 30 s that Whisper was trained on.
        shorten = "zh" not in (request.language, *request.heard_ms)
        encoded = self._encode(ticket, Window(request.pieces), shorten=shorten)
        if request.language:
            parts = [(encoded, request.language)]
        else:
            parts = self._by_language(ticket, encoded, request.heard_ms)
        passages = []
        for part, language in parts:
            words = self._words(ticket, part, language, MAX_RETRIES)
            if words:
                passages.append(
                    Passage(
                        language=language,
                        spans=[(piece.start_ms, piece.end_ms) for piece in part.window.pieces],
                        sentences=split_sentences(words),
                        encoding=None if language == "en" else part.encoding.to_bytes(self.name),
                    )
                )
        return Transcript(model=self.name, passages=passages)

    def translate(self, request: SpeechTranslationRequest, ticket: Ticket) -> Translation:
        if not self._spec.can_translate:
            raise NoModelError(
                f"{self.name} can't translate, and there is no text model for '{request.language}'."
            )
        window = Window(request.pieces)
        saved = Encoding.from_bytes(request.encoding, self.name) if request.encoding else None
        spans = [(window.offset_of(a), window.offset_of(b)) for a, b in request.sentence_spans]
        texts = self._english(ticket, self._encode(ticket, window, saved), request.language, spans)
        for index, (first, end) in enumerate(spans):
            if texts[index] is None and len(spans) > 1:
                alone = Window(window.between(first - WORD_MARGIN_MS, end + WORD_MARGIN_MS))
                whole = [(0, alone.duration_ms)]
                encoded = self._encode(ticket, alone)
                texts[index] = self._english(ticket, encoded, request.language, whole)[0]
        kind: EnglishKind = "machine" if request.language in WELL_TRANSLATED else "gist"
        return Translation(model=self.name, kind=kind, texts=texts)

    def _encode(
        self, ticket: Ticket, window: Window, saved: Encoding | None = None, shorten: bool = False
    ) -> Encoded:
        length = window.shortened_samples if shorten else WINDOW_SAMPLES

        def chore(row: int) -> Encoded:
            encoding = saved or self._network.encode(window.samples(), length)
            memory = self._network.remember(encoding)
            logits = self._network.first_logits(row, memory)
            no_speech = float(np.exp(logits[-1] - np.logaddexp.reduce(logits)))
            return Encoded(window, encoding, memory, no_speech)

        return self._batcher.run(ticket, chore)

    def _by_language(
        self, ticket: Ticket, whole: Encoded, heard_ms: dict[str, int]
    ) -> list[tuple[Encoded, str]]:
        detector = LanguageDetector(self._network, heard_ms)

        def language_of(part: Encoded) -> str:
            return self._batcher.run(ticket, lambda row: detector.language_of(row, part.memory))

        groups = self._batcher.run(
            ticket, lambda row: detector.split(row, whole.window, whole.memory)
        )
        parts = [self._encode(ticket, Window(g)) for g in groups] if len(groups) > 1 else [whole]
        languages = [language_of(part) for part in parts]
        if len(set(languages)) == 1:
            return [(whole, languages[0])]
        return list(zip(parts, languages, strict=True))

    def _decode(self, ticket: Ticket, encoded: Encoded, language: str, translate: bool) -> Decoded:
        spec = self._spec
        if language not in spec.languages:
            raise NoModelError(f"{self.name} doesn't know the language '{language}'.")
        written = "en" if translate else language
        task = spec.translate_token if translate else spec.transcribe_token
        prompt = [spec.start_token, spec.languages[language], task, spec.no_timestamps_token]
        if style := STYLE_PROMPTS.get(written):
            style_tokens = self._tokenizer.encode(f" {style}", add_special_tokens=False).ids
            prompt = [spec.previous_token, *style_tokens, *prompt]
        hypothesis = self._batcher.decode(ticket, encoded.memory, prompt)
        runs = token_runs(self._tokenizer, hypothesis.tokens, written)
        heard = attention(spec, encoded.memory, hypothesis, encoded.window.frames)
        return Decoded(hypothesis, runs, heard)

    def _words(self, ticket: Ticket, encoded: Encoded, language: str, retries: int) -> list[Word]:
        decoded = self._decode(ticket, encoded, language, translate=False)
        logprobs, window = decoded.hypothesis.logprobs, encoded.window
        if is_invented(encoded.no_speech, window.duration_ms, float(np.mean(logprobs))):
            return []
        alignment = Alignment(decoded.heard)
        words = [alignment.word(run, window, logprobs) for run in decoded.runs]
        if language == "zh":
            for word in words:
                word.text = self._simplified.convert(word.text)
                word.text = NARROW_STOP.sub(lambda stop: chr(ord(stop[0]) + WIDENING), word.text)
        # Whisper stops early, skips sentences and loops; what it passed over gets another hearing.
        skipped = alignment.unheard(decoded.runs, window.duration_ms, SKIPPED_MS)
        for first, end in skipped if retries else []:
            first = window.nearest_join(first + WORD_MARGIN_MS, JOIN_REACH_MS)
            end = window.nearest_join(end - WORD_MARGIN_MS, JOIN_REACH_MS)
            again = self._encode(ticket, Window(window.between(first, end)))
            words += self._words(ticket, again, language, retries - 1)
        return sorted(words, key=lambda word: word.start_ms)

    def _english(
        self, ticket: Ticket, encoded: Encoded, language: str, spans: list[tuple[int, int]]
    ) -> list[str | None]:
        decoded = self._decode(ticket, encoded, language, translate=True)
        cuts = [0, *(first // FRAME_MS for first, _ in spans[1:]), encoded.window.frames]
        texts = share_english(decoded.runs, decoded.heard, cuts)
        return [text if _reads_as_english(text) else None for text in texts]


def is_invented(no_speech: float, duration_ms: int, mean_logprob: float) -> bool:
    """Given a scrap of music or birdsong, Whisper writes a sign-off, and is sure of its words.

    Its no-speech verdict catches that. It also fires on some real speech in its weaker languages,
    so the more speech the detector found, the less that verdict counts alone.
    """
    if no_speech > 0.85 and duration_ms < 10_000:
        return True
    return no_speech > 0.6 and (duration_ms < 2500 or mean_logprob < -1)


def _reads_as_english(text: str) -> bool:
    letters = len(LETTER.findall(text))
    return any(c.isalnum() for c in text) and len(LATIN_LETTER.findall(text)) >= 0.8 * letters
