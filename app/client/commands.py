"""Each exits with 0 if all went well, 1 if not or if nothing was found, and 2 if it was misused."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.command_settings import read_settings
from archive.errors import HaystackError, NotFoundError, OutageError

if TYPE_CHECKING:
    from app.client.connection import Connection

AsJson = Annotated[bool, typer.Option("--json", help="Print the API's own JSON.")]
Source = Annotated[str, typer.Option(help="Where the files came from.")]
Language = Annotated[str, typer.Option(help="Their language; the default is to detect it.")]
Keywords = Annotated[str, typer.Option(help="Separated by commas.")]
Readers = Annotated[str, typer.Option(help="team (the default), me, or people's names.")]
Wait = Annotated[bool, typer.Option("--wait", help="Until everything is processed.")]
Profile = Annotated[
    Literal["fast", "balanced", "accurate"], typer.Option(case_sensitive=False, help="For speech.")
]
TwoPasses = Annotated[bool, typer.Option("--two-passes", help="A quick draft is searchable first.")]
Glossary = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="Names and jargon, one on each line."),
]
WATCH_EVERY_S = 1
GONE_WRONG = ("partial", "failed", "cancelled")


def _connect() -> "Connection":
    from app.client.connection import Connection

    return Connection(read_settings())


def add(
    paths: Annotated[list[Path], typer.Argument(exists=True, metavar="FILES-OR-FOLDERS")],
    wait: Wait = False,
    manifest: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="CSV, XLSX or JSON details.")
    ] = None,
    name: Annotated[str, typer.Option(help="The batch's name.")] = "",
    source: Source = "",
    language: Language = "",
    keywords: Keywords = "",
    readers: Readers = "",
    profile: Profile = "balanced",
    two_passes: TwoPasses = False,
    glossary: Glossary = None,
    as_json: AsJson = False,
) -> None:
    """Send files, folders and ZIP files as one batch."""
    from app.client.sending import files_in, send_batch

    files = [each for each in files_in(paths) if not manifest or not each.path.samefile(manifest)]
    if not files:
        raise HaystackError("There are no files there.")
    shared = {"source": source, "language": language, "keywords": keywords, "readers": readers}
    shared |= _speech_fields(profile, two_passes, glossary)
    name = name or paths[0].resolve().name + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    server = _connect()
    _report(server, send_batch(server, files, shared | {"name": name}, manifest), wait, as_json)


def search(
    query: Annotated[list[str], typer.Argument(help="Put -- before a query that has a -word.")],
    mode: Literal["words", "meaning", "both"] = "words",
    sounds_like: Annotated[bool, typer.Option("--sounds-like")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Items.")] = 10,
    moments: Annotated[int, typer.Option(min=0, max=1000, help="For each item.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Search, and print each hit with its moments."""
    from app.client.output import print_hits, print_json

    server, sizes = _connect(), {"limit": limit, "moments": moments}
    found = server.get("/search", q=" ".join(query), mode=mode, sounds_like=sounds_like, **sizes)
    print_json(found) if as_json else print_hits(found, server.url)
    raise typer.Exit(0 if found["total"] else 1)


def status(
    batch_or_item: Annotated[str, typer.Argument(metavar="[ID]")] = "",
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Show a batch or an item; or with no ID, the archive and your latest batches."""
    from app.client.output import BUSY, gaps_in, print_batch, print_json, print_line

    server = _connect()
    if not batch_or_item:
        covered = server.get("/search", limit=0)["coverage"]
        batches = server.get("/batches", limit=10)["results"]
        if as_json:
            return print_json(covered | {"batches": batches})
        print_line(f"{covered['searched']:,} items, {covered['hours']:,} hours", *gaps_in(covered))
        for batch in batches:
            print_batch(batch)
    elif _kind_of(server, batch_or_item) == "batches":
        _report(server, batch_or_item, wait, as_json)
    else:
        while (item := server.insist("GET", f"/items/{batch_or_item}"))["status"] in BUSY and wait:
            time.sleep(0.5)
        print_json(item) if as_json else print_line(item["status"], item["title"], style="bold")
        for stage in () if as_json else item["stages"]:
            print_line(stage["name"], stage["status"], stage["error"] or stage["notice"])
        raise typer.Exit(int(item["status"] in GONE_WRONG))
    return None


def export(
    batch_or_item: Annotated[str, typer.Argument(metavar="ID")],
    format: Literal["srt", "vtt", "txt", "json", "csv", "docx", "rttm", "ctm"] = "txt",
    text: Literal["original", "english", "both"] = "both",
    output: Annotated[Path | None, typer.Option("--output", "-o", dir_okay=False)] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
) -> None:
    """Write an item's text, or a ZIP file of a batch's, to a file or to standard output."""
    server, asked = _connect(), {"format": "json" if as_json else format, "text": text}
    is_batch = _kind_of(server, batch_or_item) == "batches"
    if (is_batch or asked["format"] == "docx") and not output and sys.stdout.isatty():
        raise typer.BadParameter("This is not text. Name a file for it.", param_hint="--output")
    path = f"/batches/{batch_or_item}/results" if is_batch else f"/items/{batch_or_item}/export"
    content = server.send("GET", path, params=asked).content
    output.write_bytes(content) if output else sys.stdout.buffer.write(content)


def watch(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    quiet_seconds: Annotated[
        float, typer.Option(min=1, help="How long a file must stay unchanged.")
    ] = 5,
    source: Source = "",
    language: Language = "",
    keywords: Keywords = "",
    readers: Readers = "",
    profile: Profile = "balanced",
    two_passes: TwoPasses = False,
    glossary: Glossary = None,
    as_json: AsJson = False,
) -> None:
    """Add each file in FOLDER once it is fully written, until Ctrl+C. Nothing there is changed."""
    from app.client.output import err, print_entries, print_json
    from app.client.sending import send_batch, whole_batch
    from app.client.watching import Watcher

    _connect().get("/me")
    watcher = Watcher(folder, read_settings().data_dir, quiet_seconds)
    shared = {"source": source, "language": language, "keywords": keywords, "readers": readers}
    shared |= _speech_fields(profile, two_passes, glossary)
    err.print(f"Watching {folder}. Ctrl+C stops.")
    while True:
        try:
            if files := watcher.ready():
                # Afresh each time, as a restarted server has a new address and token.
                server = _connect()
                batch_id = send_batch(server, files, shared | {"name": folder.resolve().name}, None)
                watcher.note_sent(files)
                (print_json if as_json else print_entries)(whole_batch(server, batch_id))
        except (OutageError, FileNotFoundError) as error:
            err.print(f"{error} Trying again soon.")
            time.sleep(quiet_seconds)
        time.sleep(WATCH_EVERY_S)


def captions(
    item: Annotated[str, typer.Argument(metavar="ID")],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    wait: Wait = False,
) -> None:
    """Align FILE, which is SRT, WebVTT or plain text, to a recording."""
    if _kind_of(server := _connect(), item) != "items":
        raise HaystackError("That is a batch. `haystack status ID` lists its items' ids.")
    server.send("POST", f"/items/{item}/captions", files={"file": (file.name, file.read_bytes())})
    status(item, wait)


def reprocess(
    model: Annotated[str, typer.Option(help="Items that this model worked on.")] = "",
    language: Annotated[str, typer.Option(help="Items in this language.")] = "",
    failed: Annotated[bool, typer.Option("--failed", help="Items with a failed stage.")] = False,
    profile: Annotated[str, typer.Option(help="For the new transcripts.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
) -> None:
    """Process again the items that meet all the conditions. Corrections stay."""
    asked = {"model": model, "language": language, "failed": failed, "profile": profile}
    count = _connect().send("POST", "/reprocess", json=asked | {"dry_run": dry_run}).json()["items"]
    print(f"{count:,} {'would' if dry_run else 'will'} be processed again.")


def glossary_text(file: Path | None) -> str:
    if file is None:
        return ""
    from workers.text.decoding import decode_text

    return decode_text(file.read_bytes())


def _speech_fields(profile: str, two_passes: bool, glossary: Path | None) -> dict[str, str]:
    return {"profile": profile, "two_passes": str(two_passes), "glossary": glossary_text(glossary)}


def _kind_of(server: "Connection", given: str) -> str:
    for kind in ("items", "batches") if given.isalnum() else ():
        try:
            server.get(f"/{kind}/{given}", limit=0)
        except NotFoundError:
            continue
        return kind
    raise NotFoundError(f"There is no item or batch with the id {given!r}.")


def _report(server: "Connection", batch_id: str, wait: bool, as_json: bool) -> None:
    from app.client.output import print_entries, print_json
    from app.client.sending import wait_for, whole_batch

    if wait:
        wait_for(server, batch_id)
    batch = whole_batch(server, batch_id)
    (print_json if as_json else print_entries)(batch)
    raise typer.Exit(int(batch["status"] in GONE_WRONG or batch["counts"]["refused"] > 0))


COMMANDS = (add, search, status, export, watch, captions, reprocess)
