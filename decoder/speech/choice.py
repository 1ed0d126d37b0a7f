"""Which engine runs a speech model, when its name doesn't say."""

import ctypes
import hashlib
import platform
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from decoder.settings import DecoderSettings, EngineName


class SpeechModel(NamedTuple):
    """Written `[engine:]name[@language]`, the last for a checkpoint that borrowed a language."""

    engine: EngineName
    name: str
    language: str | None = None

    @property
    def stored_as(self) -> str:
        """OpenVINO and ONNX Runtime run the same graphs."""
        return f"{self.engine}:{self.name}" if self.engine in CONVERTED_APART else self.name


CONVERTED_APART = ("faster-whisper", "vosk")


def speech_model(text: str, settings: DecoderSettings) -> SpeechModel:
    engine = next((e for e in get_args(EngineName) if text.startswith(f"{e}:")), None)
    name = text.removeprefix(f"{engine}:")
    before, at, language = name.rpartition("@")
    if not (at and language.isalpha() and len(language) <= 3):
        before, language = name, ""
    return SpeechModel(engine or default_engine(settings), before, language or None)


def default_engine(settings: DecoderSettings) -> EngineName:
    if settings.speech_engine:
        return settings.speech_engine
    if has_cuda():
        return "faster-whisper"
    if needs_trial():
        won = trial_file(settings)
        is_peer = won.exists() and won.read_text() == "faster-whisper"
        return "faster-whisper" if is_peer else "onnxruntime"
    # Without VNNI, OpenVINO's 8-bit products are no faster than its 32-bit ones.
    return "openvino" if _cpu_flags() & {"avx512_vnni", "avx_vnni"} else "onnxruntime"


def needs_trial() -> bool:
    """With AVX2 the own graphs are known to win. On any other processor, both engines are timed."""
    return "avx2" not in _cpu_flags()


def trial_file(settings: DecoderSettings) -> Path:
    processor = " ".join([platform.machine(), *sorted(_cpu_flags())])
    return settings.cache_dir / f"engine-{hashlib.sha256(processor.encode()).hexdigest()[:8]}"


@cache
def has_cuda() -> bool:
    # The import takes seconds, so the driver's own program is looked for first.
    if not shutil.which("nvidia-smi"):
        return False
    import ctranslate2

    try:
        ctypes.CDLL("libcublas.so.12")
    except OSError:
        return False
    return bool(ctranslate2.get_cuda_device_count())


@cache
def _cpu_flags() -> frozenset[str]:
    source = Path("/proc/cpuinfo")
    lines = source.read_text().splitlines() if source.exists() else []
    return frozenset(next((x for x in lines if x.startswith(("flags", "Features"))), "").split())
