"""Runs the decoder as a child, so that its libraries stay out of this process."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2

from app.launch.supervisor import Supervised
from archive.errors import HaystackError
from workers.children import Child, python_module


def fetch_models(retry: bool = False) -> None:
    with Child(python_module("decoder", "fetch", *["--retry"] * retry)) as fetching:
        if fetching.wait():
            raise HaystackError("Haystack can't work without a speech model.")


@contextmanager
def running_decoder(listener: socket.socket, environment: dict[str, str]) -> Iterator[Supervised]:
    """The socket stays open here, so that requests wait out a restart instead of failing."""
    command = python_module("decoder", "serve", str(listener.fileno()))
    with Supervised(
        "The decoder", lambda: Child(command, pass_fds=[listener.fileno()], env=environment)
    ) as decoder:
        yield decoder


def answers(url: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(url, timeout=1, trust_env=False).is_success
    return False
