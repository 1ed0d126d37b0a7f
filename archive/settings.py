"""Every setting but the models', which `decoder.settings` holds. See docs/settings.md."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Words = Annotated[
    list[str],
    NoDecode,
    BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAYSTACK_", env_ignore_empty=True)

    data_dir: Folder = user_data_path("haystack")
    cache_dir: Folder = user_cache_path("haystack")
    ffmpeg: Path | None = None

    decoder_urls: Words = []
    decoder_token: SecretStr = SecretStr("")

    max_upload_size: ByteSize = ByteSize(50 * 10**9)
    max_duration_hours: float = Field(default=48, gt=0)
    draft_hours: float = Field(default=24, gt=0)
    lease_seconds: float = Field(default=30, ge=3)
