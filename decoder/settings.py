import os
from pathlib import Path
from typing import Annotated, Literal

import psutil
from platformdirs import user_cache_path
from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


def usable_cores() -> int:
    """Hyper-threads share their arithmetic units, so they add nothing."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, psutil.cpu_count(logical=False) or allowed or 1)


class DecoderSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAYSTACK_", env_ignore_empty=True)

    cache_dir: Annotated[Path, AfterValidator(Path.expanduser)] = user_cache_path("haystack")
    decoder_token: SecretStr | None = None
    decoder_threads: int = Field(default_factory=usable_cores, ge=1)
    speech_model: str | None = None
    voiceprint_model: str | None = None
    names_model: str | None = None
    meaning_model: str | None = None
    text_device: Literal["cpu", "cuda"] = "cpu"
    text_models: dict[str, str] = {}
