"""Times two engines on this processor, where it is not known which is the faster."""

import time

from decoder.protocol import SAMPLES_PER_MS, WINDOW_MS, Piece
from decoder.settings import DecoderSettings, EngineName
from decoder.speech.choice import SpeechModel
from decoder.speech.engine import Manner, Ticket
from decoder.speech.loading import load_engine
from decoder.speech.window import Window

RIVALS: tuple[EngineName, ...] = ("onnxruntime", "faster-whisper")
RUNS = 2


def faster_engine(settings: DecoderSettings, models: list[SpeechModel]) -> EngineName:
    """On silence, so it is mostly the encoders that are compared: they are most of the cost."""
    silence = [Piece(start_ms=0, pcm=bytes(2 * WINDOW_MS * SAMPLES_PER_MS))]

    def seconds(model: SpeechModel) -> float:
        engine, times = load_engine(settings, model), []
        for _ in range(RUNS):
            began = time.perf_counter()
            engine.recognise(Ticket(), Window(silence), "en", Manner())
            times.append(time.perf_counter() - began)
        return min(times)

    return min(models, key=seconds).engine
