"""`haystack doctor`."""

import json
import subprocess
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text
from sqlalchemy import select

from app.launch.opening import check_exists, opened_archive
from app.operations.health import Finding, check_services, models_finding
from app.stack.private import stack_folder
from archive import programs
from archive.errors import HaystackError
from archive.media_folder import sha256_of
from archive.settings import Settings
from archive.store import Archive
from archive.tables import Item
from workers.children import python_module

COLOURS = {"ok": "green", "warning": "yellow", "fault": "bold red"}


def examine(settings: Settings, quick: bool) -> bool:
    """Print each finding as it is made, and say whether there was no fault."""
    console, is_well = Console(soft_wrap=True), True
    for finding in _findings(settings, quick):
        level = Text(f"{finding.level:8}", COLOURS[finding.level])
        console.print(Text.assemble(level, f"{finding.subject}: {finding.detail}"))
        if finding.remedy:
            console.print(Text(f"{'':8}{finding.remedy}"))
        is_well &= finding.level != "fault"
    return is_well


def _findings(settings: Settings, quick: bool) -> Iterator[Finding]:
    is_private_stack = stack_folder(settings).exists()
    for program in (*programs.TOOLS, *(programs.SERVERS if is_private_stack else ())):
        yield _program(program, settings)
    if not settings.decoder_urls:
        yield _local_models()
    try:
        check_exists(settings)
    except HaystackError as error:
        yield Finding("Archive", "warning", str(error), "`haystack serve` creates a new one.")
        return
    with opened_archive(settings) as archive:
        services = check_services(archive)
        yield from services
        faulty = {finding.subject for finding in services if finding.level == "fault"}
        if not quick and "Database" not in faulty and archive.media.is_mounted():
            yield from _originals(archive)


def _program(program: programs.Program, settings: Settings) -> Finding:
    remedy = f"Run `haystack fetch`{' with --full-stack' * (program in programs.SERVERS)}."
    try:
        path = programs.locate(program, settings)
    except HaystackError as error:
        return Finding(program.name, "fault", str(error), "Correct the setting, or unset it.")
    if path is None:
        return Finding(program.name, "fault", "not installed", remedy)
    return Finding(program.name, "ok", str(path))


def _local_models() -> Finding:
    listed = subprocess.run(python_module("decoder", "list"), stdout=subprocess.PIPE, check=True)
    speech_model, missing = json.loads(listed.stdout)
    if speech_model is None:
        return Finding("Models", "fault", "There is no speech model.", "Run `haystack fetch`.")
    return models_finding("Models", speech_model, missing)


def _originals(archive: Archive) -> Iterator[Finding]:
    with archive.database.read() as db:
        rows = db.execute(select(Item.id, Item.sha256).filter_by(live_state=None)).all()
    whole = 0
    for item_id, sha256 in rows:
        path = archive.media.original(item_id)
        if path.exists() and sha256_of(path) == sha256:
            whole += 1
            continue
        with archive.database.read() as db:
            was_deleted = db.get(Item, item_id) is None
        if not was_deleted:
            remedy = f"Copy objects/{sha256[:2]}/{sha256} from a backup to {path}"
            yield Finding(f"Item {item_id}", "fault", "Its original is missing or changed.", remedy)
    yield Finding("Originals", "ok", f"{whole:,} match their checksums")
