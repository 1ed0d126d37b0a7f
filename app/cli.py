"""The `haystack` command. Each command imports what it needs, so that `--help` is instant."""

import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from archive.errors import HaystackError

if TYPE_CHECKING:
    from archive.settings import Settings

cli = typer.Typer(
    help="Search foreign-language video and audio in English.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
tokens = typer.Typer(help="API tokens.", no_args_is_help=True, rich_markup_mode=None)
cli.add_typer(tokens, name="token")

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
LOOPBACK = "127.0.0.1"


def _settings() -> "Settings":
    from pydantic import ValidationError

    from archive.settings import Settings
    from workers.logs import configure_logging

    configure_logging()
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"HAYSTACK_{str(f['loc'][0]).upper()}: {f['msg']}" for f in error.errors())
        raise HaystackError("\n".join(faults)) from None


@cli.command()
def serve(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Run all of Haystack on this machine."""
    from app.launch.embedded import serve_embedded

    serve_embedded(_settings(), host, port)


@cli.command()
def fetch() -> None:
    """Fetch ffmpeg and the models now, trying again those that failed before."""
    from app.launch.decoder import fetch_models
    from archive import programs

    programs.require(programs.FFMPEG, _settings())
    fetch_models(retry=True)


@tokens.command("create")
def create_token(name: str) -> None:
    """Print a new API token for the administrator NAME, creating that account if need be."""
    from archive.accounts import create_api_token
    from archive.store import Archive

    archive = Archive(_settings())
    archive.prepare()
    with archive.database.write() as db:
        token = create_api_token(db, name)
    print(token)


def main() -> None:
    # Unwinding, unlike the default of dying on the spot, stops the children in their order.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        cli()
    except HaystackError as error:
        sys.exit(str(error))
