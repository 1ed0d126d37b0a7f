"""Kaldi models under Vosk."""

import json
import shutil
import threading
from concurrent.futures import CancelledError
from pathlib import Path

import vosk

from decoder.protocol import SAMPLE_RATE, SAMPLES_PER_MS
from decoder.speech.engine import Manner, Recognition, Ticket
from decoder.speech.sentences import UNSPACED_LANGUAGES
from decoder.speech.window import Window

CHUNK_BYTES = 250 * SAMPLES_PER_MS * 2
UNKNOWN_WORD = ("[unk]", "<unk>")


def convert(source: Path, target: Path) -> None:
    """A model's ZIP file has a folder around it."""
    found = sorted(source.rglob("final.mdl"), key=lambda path: len(path.parts))
    if not found:
        raise ValueError("it is not a Vosk model: it has no final.mdl")
    folder = found[0].parent
    shutil.copytree(folder.parent if folder.name == "am" else folder, target, dirs_exist_ok=True)


class VoskEngine:
    def __init__(self, name: str, folder: Path, threads: int) -> None:
        vosk.SetLogLevel(-1)
        self.name, self._model = name, vosk.Model(str(folder))
        # Kaldi decodes on one thread, so it takes a window for each core.
        self._cores = threading.Semaphore(threads)

    def knows(self, language: str) -> bool:
        """A Kaldi model doesn't say. It serves the language that the settings give it."""
        return True

    def recognise(
        self, ticket: Ticket, window: Window, language: str, manner: Manner
    ) -> Recognition:
        pcm, results = window.samples().tobytes(), []
        with self._cores:
            recogniser = vosk.KaldiRecognizer(self._model, SAMPLE_RATE)
            recogniser.SetWords(True)
            for first in range(0, len(pcm), CHUNK_BYTES):
                if ticket.abandoned:
                    raise CancelledError
                if recogniser.AcceptWaveform(pcm[first : first + CHUNK_BYTES]):
                    results.append(recogniser.Result())
            results.append(recogniser.FinalResult())
        space = "" if language in UNSPACED_LANGUAGES else " "
        return Recognition(
            [
                window.word(
                    space + w["word"], int(w["start"] * 1000), int(w["end"] * 1000), w["conf"]
                )
                for result in results
                for w in json.loads(result).get("result", [])
                if w["word"].lower() not in UNKNOWN_WORD
            ]
        )
