"""Speech detection with Silero."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from decoder.protocol import ACTIVITY_FRAME_SAMPLES
from decoder.sessions import open_session

# Read by path because importing the package would import torch.
MODEL_FILE = "silero_vad/data/silero_vad_16k_sequence.onnx"
CONTEXT_SAMPLES = 64
LEVEL_FRAMES = 63
TARGET_LEVEL = 0.08
MAX_GAIN = 60


class SpeechDetector:
    def __init__(self) -> None:
        path = Path(str(distribution("silero-vad").locate_file(MODEL_FILE)))
        self._session = open_session(path, threads=1)

    def probabilities(self, pcm: bytes) -> NDArray[np.float32]:
        """The chance of speech in each whole frame of 16-bit samples."""
        samples = np.frombuffer(pcm, np.int16).astype(np.float32) / np.float32(32768)
        frames = _raise_quiet_frames(samples.reshape(-1, ACTIVITY_FRAME_SAMPLES))
        context = np.roll(frames[:, -CONTEXT_SAMPLES:], 1, axis=0)
        context[0] = 0
        state = np.zeros((1, 1, 128), np.float32)
        inputs = {"input": np.hstack([context, frames]), "h": state, "c": state}
        return np.asarray(self._session.run(["speech_probs"], inputs)[0], np.float32).ravel()


def _raise_quiet_frames(frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """Silero misses very quiet speech that Whisper transcribes well."""
    level = np.pad(frames.std(axis=1), LEVEL_FRAMES // 2, mode="edge")
    loudest_nearby = sliding_window_view(level, LEVEL_FRAMES).max(axis=1)
    gain = np.clip(TARGET_LEVEL / np.maximum(loudest_nearby, 1e-9), 1, MAX_GAIN)
    return np.asarray(frames * gain[:, None], np.float32)
