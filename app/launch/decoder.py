"""Runs the decoder as a child, so that its libraries stay out of this process."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.launch.supervisor import Supervised
from archive.errors import HaystackError
from workers.children import NICENESS, Child, python_module


def fetch_models(retry: bool = False, accurate: bool = False) -> None:
    flags = ["--retry"] * retry + ["--accurate"] * accurate
    _run("Haystack can't work without a speech model.", "fetch", *flags)


def copy_models(source_cache: Path, target_cache: Path) -> None:
    _run("The models could not be copied.", "copy", str(source_cache), str(target_cache))


def _run(failure: str, *arguments: str) -> None:
    with Child(python_module("decoder", *arguments)) as child:
        if child.wait():
            raise HaystackError(failure)


@contextmanager
def running_decoder(listener: socket.socket, environment: dict[str, str]) -> Iterator[Supervised]:
    """The socket stays open here, so that requests wait out a restart instead of failing."""
    command = ["nice", f"-n{NICENESS}", *python_module("decoder", "serve", str(listener.fileno()))]
    with Supervised(
        "The decoder", lambda: Child(command, pass_fds=[listener.fileno()], env=environment)
    ) as decoder:
        yield decoder
