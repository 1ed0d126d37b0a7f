"""The `haystack` command. Each command imports what it needs, so that `--help` is instant."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.client.commands import COMMANDS
from app.command_settings import command_archive, read_settings
from app.evaluation.command import evaluate
from app.lexicon.commands import lexicon
from archive.errors import HaystackError

cli = typer.Typer(
    help="Search foreign-language video, audio and documents in English.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
tokens = typer.Typer(help="API tokens.", no_args_is_help=True, rich_markup_mode=None)
cli.add_typer(tokens, name="token")
accounts = typer.Typer(help="Users.", no_args_is_help=True, rich_markup_mode=None)
cli.add_typer(accounts, name="user")
cli.add_typer(lexicon, name="lexicon")

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
FullStack = Annotated[
    bool, typer.Option("--full-stack", help="On a private PostgreSQL, Redis and Solr.")
]
LOOPBACK = "127.0.0.1"


@cli.command()
def serve(host: Host = LOOPBACK, port: Port = 8000, full_stack: FullStack = False) -> None:
    """Run all of Haystack on this machine."""
    from app.launch.serve import serve_everything

    serve_everything(read_settings(), host, port, full_stack)


for command in COMMANDS:
    cli.command()(command)
cli.command("eval")(evaluate)


@cli.command()
def web(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Run the full stack's web server alone."""
    from app.launch.parts import run_web

    run_web(read_settings(), host, port)


@cli.command()
def worker(
    queues: Annotated[str, typer.Option(help="Any of media, speech, live and index.")] = "",
    concurrency: Annotated[int | None, typer.Option(min=1, help="Jobs at once per queue.")] = None,
) -> None:
    """Run the full stack's workers, for all queues or some."""
    from app.launch.parts import run_workers, slots_for

    run_workers(read_settings(), slots_for(queues, concurrency))


@cli.command()
def scheduler() -> None:
    """Run the full stack's timer: lost jobs, expired drafts, the nightly index check."""
    from app.launch.parts import require_services
    from workers.scheduler import run_scheduler

    require_services(settings := read_settings())
    run_scheduler(settings)


@cli.command()
def decoder(host: Host = LOOPBACK, port: Port = 8001) -> None:
    """Run a decoder for the workers to share."""
    from app.launch.parts import run_decoder

    run_decoder(read_settings(), host, port)


@cli.command()
def fetch(
    full_stack: Annotated[bool, typer.Option("--full-stack", help="Its servers too.")] = False,
    accurate: Annotated[
        bool, typer.Option("--accurate", help="That profile's models too.")
    ] = False,
    to: Annotated[Path | None, typer.Option(help="Save it all in a folder, to carry.")] = None,
    source: Annotated[Path | None, typer.Option("--from", help="Install such a folder.")] = None,
) -> None:
    """Fetch the programs and models now, trying again those that failed before."""
    from app.launch.bundle import fetch_all, install_bundle

    if source:
        install_bundle(read_settings(), source)
    else:
        fetch_all(read_settings(), full_stack, accurate, to)


@cli.command()
def reindex() -> None:
    """Rebuild the search index from the database. Search keeps answering."""
    from app.operations.reindex import rebuild_index

    with command_archive() as archive:
        print(f"Indexed {rebuild_index(archive):,} items.")


@cli.command()
def backup(
    folder: Path,
    verify: Annotated[bool, typer.Option("--verify", help="Only check what is there.")] = False,
    keep: Annotated[int | None, typer.Option(min=1, help="Drop all but so many snapshots.")] = None,
) -> None:
    """Add a snapshot of the archive to FOLDER, copying only new files. Safe while serving."""
    from archive.backup.repository import Repository
    from archive.backup.snapshot import take_snapshot

    repository = Repository(folder)
    if verify:
        print(f"All {repository.verify():,} files are whole.")
        return
    with command_archive() as archive:
        print(take_snapshot(archive, repository, keep))


@cli.command()
def restore(
    folder: Path,
    snapshot: Annotated[str | None, typer.Option(help="Its name; the default is the last.")] = None,
    full_stack: FullStack = False,
) -> None:
    """Bring a backup back into an empty archive, on either stack."""
    from archive.backup.repository import Repository
    from archive.backup.restore import restore_snapshot

    repository = Repository(folder)
    manifest = repository.manifest(snapshot)
    with command_archive(create=True, full_stack=full_stack) as archive:
        print(f"Restored {restore_snapshot(archive, repository, manifest):,} items.")


@cli.command("export-training")
def export_training(
    folder: Annotated[Path, typer.Argument(file_okay=False)],
    format: Literal["huggingface", "kaldi"] = "huggingface",
    language: Annotated[str, typer.Option(help="Only speech in this one.")] = "",
    test_share: Annotated[float, typer.Option(min=0, max=0.5, help="Of the time.")] = 0.1,
    restricted: Annotated[bool, typer.Option("--restricted", help="Such items too.")] = False,
) -> None:
    """Write corrections, and captions that agree with the recogniser, as training data."""
    from archive.languages import chosen_language
    from workers import training_data

    with command_archive() as archive:
        asked = format, chosen_language(language), test_share, restricted
        written = training_data.export_training(archive, folder, *asked)
    for split in ("train", "test"):
        own = [each for each in written if each.split == split]
        minutes = sum(each.end_ms - each.start_ms for each in own) / 60_000
        people = len({each.person for each in own})
        print(f"{split}: {len(own):,} utterances, {minutes:,.1f} minutes, {people:,} speakers")


@cli.command()
def doctor(
    quick: Annotated[bool, typer.Option("--quick", help="Skip the checksums.")] = False,
) -> None:
    """Check programs, services, models, disk space and originals, and say how to mend them."""
    from app.operations.doctor import examine

    raise typer.Exit(0 if examine(read_settings(), quick) else 1)


@cli.command()
def ping(url: Annotated[str, typer.Argument()] = "") -> None:
    """A health check: that URL is a live web server or decoder, or else that jobs can be taken."""
    from app.operations.ping import ping_server, ping_services

    ping_server(url) if url else ping_services(read_settings())


@tokens.command("create")
def create_token(name: str) -> None:
    """Print a new API token for the administrator NAME, creating that account if need be."""
    from archive.accounts import create_api_token

    with command_archive(create=True) as archive, archive.database.write() as db:
        token = create_api_token(db, name)
    print(token)


@accounts.command("recover")
def recover_user(
    name: str,
    administrator: Annotated[bool, typer.Option("--administrator", help="Make them one.")] = False,
) -> None:
    """Print a new password for NAME, enable the account, and end its sessions."""
    from archive.accounts import recover

    with command_archive() as archive, archive.database.write() as db:
        password = recover(db, name, administrator)
    print(password)


def main() -> None:
    # Unwinding, unlike the default of dying on the spot, stops the children in their order.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        cli()
    except (HaystackError, OSError) as error:
        sys.exit(str(error))
    except Exception as error:
        from sqlalchemy.exc import OperationalError

        from archive.database import database_trouble

        if isinstance(error, OperationalError):
            sys.exit(f"{database_trouble(error)} {error.orig}")
        raise
