"""Whisper on Haystack's own graphs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save
from tokenizers import Tokenizer

from decoder.sessions import Runtime
from decoder.speech.engine import English, Manner, Recognition, Ticket
from decoder.speech.window import FRAME_MS, Window
from decoder.whisper.alignment import Alignment, TokenRun, attention, token_runs
from decoder.whisper.batcher import Batcher
from decoder.whisper.features import encoder_input
from decoder.whisper.network import Floats, Memory, Network, States

MAX_PROMPT_TOKENS = 96


@dataclass(frozen=True)
class Encoded:
    """`verdict` is as `Network.first_logits` gives it."""

    states: States
    memory: Memory
    verdict: Floats


@dataclass(frozen=True)
class Decoded:
    logprobs: list[float]
    runs: list[TokenRun]
    heard: Floats


class WhisperEngine:
    def __init__(self, name: str, folder: Path, threads: int, runtime: Runtime) -> None:
        self._network = Network(folder, threads, runtime)
        self._spec = spec = self._network.spec
        self.name, self.languages = name, list(spec.languages)
        self.can_translate = spec.can_translate
        self._batcher = Batcher(self._network)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._mel_filters = np.load(folder / "mel_filters.npy")
        # States mean nothing to another model, or to another conversion of this one.
        self._states_key = "/".join(folder.parts[-2:])

    def knows(self, language: str) -> bool:
        return language in self._spec.languages

    def recognise(
        self, ticket: Ticket, window: Window, language: str, manner: Manner
    ) -> Recognition:
        decoded = self._decode(ticket, window, language, manner, translate=False)
        alignment = Alignment(decoded.heard)
        return Recognition(
            words=[alignment.word(run, window, decoded.logprobs) for run in decoded.runs],
            no_speech=float(np.exp(_normalised(self._encode(ticket, window).verdict)[-1])),
            mean_logprob=float(np.mean(decoded.logprobs)),
        )

    def language_logprobs(self, ticket: Ticket, window: Window, piece: int | None = None) -> Floats:
        def chore(row: int, piece: int) -> Floats:
            if self in window.encoded:
                memory = window.encoded[self].memory
            else:
                given = encoder_input(window.samples(), self._mel_filters).unpadded()
                memory = self._network.remember(self._network.encode(given))
            frames = (ms // FRAME_MS for ms in window.offsets[piece : piece + 2])
            return self._network.first_logits(
                row, memory.part(*frames) if len(window.pieces) > 1 else memory
            )

        if piece is None:
            return _normalised(self._encode(ticket, window).verdict[:-1])
        return _normalised(self._batcher.run(ticket, partial(chore, piece=piece))[:-1])

    def translate(self, ticket: Ticket, window: Window, language: str) -> English:
        decoded = self._decode(ticket, window, language, Manner(), translate=True)
        listened = [decoded.heard[run.first : run.spoken_end].mean(axis=0) for run in decoded.runs]
        return English([run.text for run in decoded.runs], np.array(listened))

    def encoding_of(self, window: Window) -> bytes | None:
        encoded = window.encoded.get(self)
        return save({self._states_key: encoded.states}) if encoded else None

    def _encode(self, ticket: Ticket, window: Window) -> Encoded:
        def chore(row: int) -> Encoded:
            states = load(window.saved).get(self._states_key) if window.saved else None
            if states is None:
                states = self._network.encode(encoder_input(window.samples(), self._mel_filters))
            memory = self._network.remember(states)
            return Encoded(states, memory, self._network.first_logits(row, memory))

        if self not in window.encoded:
            window.encoded[self] = self._batcher.run(ticket, chore)
        encoded: Encoded = window.encoded[self]
        return encoded

    def _decode(
        self, ticket: Ticket, window: Window, language: str, manner: Manner, translate: bool
    ) -> Decoded:
        spec, memory = self._spec, self._encode(ticket, window).memory
        task = spec.translate_token if translate else spec.transcribe_token
        prompt = [spec.start_token, spec.languages[language], task, spec.no_timestamps_token]
        if manner.prompt:
            before = self._tokenizer.encode(f" {manner.prompt}", add_special_tokens=False).ids
            # A glossary's term may spell one of the tokens that steer the model.
            before = [token for token in before if token < spec.end_token]
            prompt = [spec.previous_token, *before[-MAX_PROMPT_TOKENS:], *prompt]
        hypothesis = self._batcher.decode(ticket, memory, prompt, manner.beam)
        runs = token_runs(self._tokenizer, hypothesis.tokens, "en" if translate else language)
        heard = attention(spec, memory, hypothesis, window.frames)
        return Decoded(hypothesis.logprobs, runs, heard)


def _normalised(logits: Floats) -> Floats:
    return np.asarray(logits - np.logaddexp.reduce(logits), np.float32)
