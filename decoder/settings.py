import os
from pathlib import Path
from typing import Annotated, Literal

import psutil
from platformdirs import user_cache_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

EngineName = Literal["openvino", "onnxruntime", "faster-whisper", "vosk"]


def usable_cores() -> int:
    """Hyper-threads share their arithmetic units, so they add nothing."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, psutil.cpu_count(logical=False) or allowed or 1)


def _listed(given: str | list[str]) -> list[str]:
    return [name.strip() for name in given.split(",")] if isinstance(given, str) else given


class DecoderSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAYSTACK_", env_ignore_empty=True)

    cache_dir: Annotated[Path, AfterValidator(Path.expanduser)] = user_cache_path("haystack")
    decoder_token: SecretStr | None = None
    decoder_threads: int = Field(default_factory=usable_cores, ge=1)
    idle_minutes: float = Field(default=30, gt=0)
    speech_engine: Literal["openvino", "onnxruntime", "faster-whisper"] | None = None
    speech_model: str | None = None
    fast_model: str | None = None
    accurate_models: Annotated[list[str], NoDecode, BeforeValidator(_listed)] = []
    fast_models: dict[str, str] = {}
    speech_models: dict[str, str] = {}
    voiceprint_model: str | None = None
    names_model: str | None = None
    meaning_model: str | None = None
    text_device: Literal["cpu", "cuda"] = "cpu"
    text_models: dict[str, str] = {}
