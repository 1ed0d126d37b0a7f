"""Packages from conda-forge."""

import asyncio
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import httpx2
import rattler
from rich.console import Console
from rich.progress import track

from archive.errors import HaystackError
from archive.media_folder import sha256_of
from archive.programs import Program


def install(program: Program, prefix: Path, carried: Path | None) -> None:
    async def work() -> None:
        if carried:
            read = rattler.RepoDataRecord.from_package_archive
            records = [await read(file.absolute()) for file in sorted(carried.iterdir())]
        else:
            records = await _solve(program)
        await rattler.install(records, prefix, cache_dir=prefix.parent / "packages")

    _run(program, work())


def download(program: Program, folder: Path) -> None:
    """Packages, not an installed copy: that has its own folder's name written all through it."""

    async def work() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        records = {record.file_name: record for record in await _solve(program)}
        for stale in [file for file in folder.iterdir() if file.name not in records]:
            stale.unlink()
        with httpx2.Client(follow_redirects=True, timeout=300) as http:
            for name in track(records, program.name, console=Console(stderr=True)):
                with http.stream("GET", records[name].url) as got, (folder / name).open("wb") as f:
                    f.writelines(got.raise_for_status().iter_bytes())
                if bytes.fromhex(sha256_of(folder / name)) != records[name].sha256:
                    raise ValueError(f"{name} does not match its checksum")

    _run(program, work())


async def _solve(program: Program) -> list[rattler.RepoDataRecord]:
    here = rattler.VirtualPackage.detect()
    return await rattler.solve(["conda-forge"], program.packages, virtual_packages=here)


def _run(program: Program, work: Coroutine[Any, Any, None]) -> None:
    print(f"Fetching {program.name}", file=sys.stderr)
    try:
        asyncio.run(work)
    except Exception as error:  # rattler's errors share no base class
        raise HaystackError(
            f"{program.name} could not be fetched: {error}\n"
            f"Check the network, or set HAYSTACK_{program.setting.upper()} to a copy of your own."
        ) from error
