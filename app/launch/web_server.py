"""Serves the web application, and tells the user where."""

import resource
import socket
import tempfile

import uvicorn
from rich.console import Console

from app.context import Services
from app.launch.local_access import offering_local_access
from app.web import create_app
from archive.accounts import new_setup_secret
from archive.errors import HaystackError

BACKLOG = 2048


def bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's algorithm only on sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise HaystackError(
            f"Can't listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from error
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # noqa: S104
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_web(services: Services, listener: socket.socket) -> None:
    """Returns when the process is told to stop."""
    # Uploads spool here: the system's temporary folder is often small, or held in memory.
    settings = services.archive.settings
    spool = settings.data_dir / "spool"
    spool.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.tempdir = str(spool)
    # Each file of a batch is open until its request ends.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2**16), most_files))
    config = uvicorn.Config(
        create_app(services),
        log_level="warning",
        timeout_graceful_shutdown=3,
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
    )
    with services.archive.database.write() as db:
        secret = new_setup_secret(db)
    listener.listen(BACKLOG)
    with offering_local_access(services.archive, url_of(listener)):
        _tell_where((settings.public_url or url_of(listener)).rstrip("/"), secret)
        uvicorn.Server(config).run([listener])


def _tell_where(url: str, secret: str | None) -> None:
    console = Console(soft_wrap=True, highlight=False)
    console.print("\n[bold]Haystack is running.[/] Ctrl+C stops it.")
    if secret:
        console.print("Open this link to create the administrator. It works once:")
    console.print(
        f"\n    {url}/setup?token={secret}\n" if secret else f"\n    {url}\n", markup=False
    )
