"""Finds the programs that Haystack runs, and installs the missing ones from conda-forge."""

import asyncio
import hashlib
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from archive.errors import HaystackError
from archive.settings import Settings


@dataclass(frozen=True)
class Program:
    """`wanted` is what `version_flag` must print for a copy on PATH to be good enough."""

    name: str
    setting: str
    packages: tuple[str, ...]
    version_flag: str
    wanted: str


FFMPEG = Program(
    name="ffmpeg",
    setting="ffmpeg",
    packages=("ffmpeg 8.1.* gpl*",),
    version_flag="-version",
    wanted=r"(?s)version n?(6\.1|[7-9]\.|\d\d\.).*--enable-libx264",
)


def locate(program: Program, settings: Settings) -> Path | None:
    """The one named in the settings, else Haystack's own, else a good one on PATH."""
    if chosen := getattr(settings, program.setting):
        if not shutil.which(chosen):
            raise HaystackError(f"HAYSTACK_{program.setting.upper()} is not a program: {chosen}")
        return Path(shutil.which(chosen) or chosen).absolute()
    prefix = _prefix(program, settings)
    return prefix / "bin" / program.name if (prefix / "complete").exists() else _on_path(program)


def require(program: Program, settings: Settings) -> Path:
    if found := locate(program, settings):
        return found
    prefix = _prefix(program, settings)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "complete").exists():
            _install(program, prefix)
    return prefix / "bin" / program.name


def _prefix(program: Program, settings: Settings) -> Path:
    pin = hashlib.sha256(" ".join(program.packages).encode()).hexdigest()[:8]
    return settings.cache_dir / "programs" / f"{program.name}-{pin}"


@cache
def _on_path(program: Program) -> Path | None:
    found = shutil.which(program.name)
    if found is None:
        return None
    asked = subprocess.run([found, program.version_flag], capture_output=True, text=True)
    return Path(found).resolve() if re.search(program.wanted, asked.stdout) else None


def _install(program: Program, prefix: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], program.packages, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=prefix.parent / "packages")

    print(f"Fetching {program.name} from conda-forge", file=sys.stderr)
    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise HaystackError(
            f"{program.name} could not be fetched from conda-forge: {error}\n"
            f"Check the network, or set HAYSTACK_{program.setting.upper()} to a copy of your own."
        ) from error
    (prefix / "complete").touch()
