"""Every setting but the models', which `decoder.settings` holds. See docs/settings.md."""

import os
from pathlib import Path
from typing import Annotated, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

LOCAL_ACCESS_FILE = "local-access.json"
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
    media_dir: Folder | None = None
    ffmpeg: Path | None = None
    tesseract: Path | None = None
    mediamtx: Path | None = None
    postgres: Path | None = None
    redis_server: Path | None = None
    solr: Path | None = None

    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    solr_url: SecretStr | None = None
    solr_shards: int = Field(default=1, ge=1)
    decoder_urls: Words = []
    decoder_token: SecretStr = SecretStr("")

    url: str | None = None
    token: SecretStr | None = None

    public_url: str | None = None
    trusted_proxies: Words = ["127.0.0.1", "::1"]

    max_upload_size: ByteSize = ByteSize(50 * 10**9)
    max_duration_hours: float = Field(default=48, gt=0)
    max_requests_per_minute: int = Field(default=30_000, ge=1)
    min_free_space: ByteSize = ByteSize(10**9)
    draft_hours: float = Field(default=24, gt=0)
    lease_seconds: float = Field(default=30, ge=3)

    allow_private_urls: bool = False
    stream_item_minutes: float = Field(default=60, ge=0.25, le=240)

    @model_validator(mode="after")
    def _names_all_services_or_none(self) -> Self:
        urls = (self.database_url, self.redis_url, self.solr_url)
        if any(urls) and not all(urls):
            raise ValueError(
                "set HAYSTACK_DATABASE_URL, HAYSTACK_REDIS_URL and HAYSTACK_SOLR_URL together"
            )
        return self

    @property
    def is_full_stack(self) -> bool:
        return self.database_url is not None


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def as_environment(settings: dict[str, str]) -> dict[str, str]:
    """This process's environment with some settings added, for a child."""
    return os.environ | {f"HAYSTACK_{name.upper()}": value for name, value in settings.items()}
