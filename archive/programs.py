"""Finds the programs that Haystack runs, and installs the missing ones from conda-forge."""

import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from archive.errors import HaystackError
from archive.settings import Settings

# Root's own cache is closed to the unprivileged user that PostgreSQL runs as.
SYSTEM_CACHE = Path("/var/cache/haystack")


@dataclass(frozen=True)
class Program:
    """`wanted` is what `version_flag` must print for a copy on PATH to be good enough."""

    name: str
    packages: tuple[str, ...]
    wanted: str
    version_flag: str = "--version"
    refuses_root: bool = False

    @property
    def setting(self) -> str:
        return self.name.replace("-", "_")

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{hashlib.sha256(' '.join(self.packages).encode()).hexdigest()[:8]}"


FFMPEG = Program(
    "ffmpeg",
    ("ffmpeg 8.1.* gpl*",),
    r"(?s)version n?(6\.1|[7-9]\.|\d\d\.).*--enable-libx264",
    version_flag="-version",
)
TESSERACT = Program(
    "tesseract", ("tesseract 5.5.*",), r"(?s)\bara\b.*\bpus\b.*\burd\b", "--list-langs"
)
TOOLS = (FFMPEG, TESSERACT)
# Only for SRT sources, and so fetched when the first is recorded.
MEDIAMTX = Program("mediamtx", ("mediamtx 1.16.*",), r"v1\.16\.")
# A database opens only under the major version that made it.
POSTGRES = Program("postgres", ("postgresql 18.*",), r"\) 18\.", refuses_root=True)
REDIS = Program("redis-server", ("redis-server 8.*",), r"v=([7-9]|\d\d)\.")
SOLR = Program("solr", ("apache-solr ==9.10.1", "openjdk 21.*"), r"\b9\.10\.")
SERVERS = (POSTGRES, REDIS, SOLR)


def locate(program: Program, settings: Settings) -> Path | None:
    """The one named in the settings, else Haystack's own, else a good one on PATH."""
    if chosen := getattr(settings, program.setting, None):
        if not shutil.which(chosen):
            raise HaystackError(f"HAYSTACK_{program.setting.upper()} is not a program: {chosen}")
        return Path(shutil.which(chosen) or chosen).absolute()
    prefix = _prefix(program, settings)
    return prefix / "bin" / program.name if (prefix / "complete").exists() else _on_path(program)


def require(program: Program, settings: Settings) -> Path:
    return locate(program, settings) or install(program, settings)


def install(program: Program, settings: Settings, carried: Path | None = None) -> Path:
    """From conda-forge, or from a folder that `archive.conda.download` filled."""
    from archive import conda

    prefix = _prefix(program, settings)
    # Public programs, in new folders, that another user may have to run.
    previous_umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not (prefix / "complete").exists():
                conda.install(program, prefix, carried)
                (prefix / "complete").touch()
    finally:
        os.umask(previous_umask)
    return prefix / "bin" / program.name


def _prefix(program: Program, settings: Settings) -> Path:
    cache_dir = SYSTEM_CACHE if program.refuses_root and os.geteuid() == 0 else settings.cache_dir
    return cache_dir / "programs" / program.folder_name


@cache
def _on_path(program: Program) -> Path | None:
    found = shutil.which(program.name)
    if found is None:
        return None
    asked = subprocess.run([found, program.version_flag], capture_output=True, text=True)
    return Path(found).resolve() if re.search(program.wanted, asked.stdout) else None
