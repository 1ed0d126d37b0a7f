"""Fetches programs and models ahead, and carries them to a machine with no network."""

from pathlib import Path

from app.launch.decoder import copy_models, fetch_models
from archive import conda, programs
from archive.errors import BadInputError
from archive.settings import Settings

ALWAYS = (*programs.TOOLS, programs.MEDIAMTX)
EVERY_PROGRAM = (*ALWAYS, *programs.SERVERS)


def fetch_all(settings: Settings, full_stack: bool, accurate: bool, bundle: Path | None) -> None:
    for program in EVERY_PROGRAM if full_stack else ALWAYS:
        if bundle:
            conda.download(program, bundle / "programs" / program.folder_name)
        else:
            programs.require(program, settings)
    fetch_models(retry=True, accurate=accurate)
    if bundle:
        copy_models(settings.cache_dir, bundle)


def install_bundle(settings: Settings, bundle: Path) -> None:
    if not (bundle / "programs" / programs.FFMPEG.folder_name).is_dir():
        raise BadInputError(f"{bundle} was not made by `haystack fetch --to` of this version.")
    for program in EVERY_PROGRAM:
        if (packages := bundle / "programs" / program.folder_name).is_dir():
            programs.install(program, settings, packages)
    copy_models(bundle, settings.cache_dir)
