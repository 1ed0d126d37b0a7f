"""Child processes that never outlive their parent."""

import os
import resource
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

NICENESS = 16
TETHER = Path(__file__).with_name("tether.py")


def python_module(name: str, *arguments: str) -> list[str]:
    """-P keeps a user's own `app/` or `workers/`, in the current folder, off the import path."""
    return [sys.executable, "-P", "-m", name, *arguments]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def step_aside() -> None:
    """For a process of long work, so that whoever is waiting for a page comes first."""
    os.nice(NICENESS)


def cap_memory(most_bytes: int) -> None:
    """For this process. A lower limit that it was started under stays, as it can't be raised."""
    if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] < most_bytes:
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))


class Child(subprocess.Popen[bytes]):
    def __init__(
        self,
        command: Sequence[str | Path],
        stop_signal: int = signal.SIGTERM,
        grace_s: int = 5,
        pass_fds: Sequence[int] = (),
        run_as: tuple[int, int] | None = None,
        **options: Any,
    ) -> None:
        theirs, ours = os.pipe()
        self._lifeline = open(ours, "wb")  # noqa: PTH123, SIM115 - outlives this call
        numbers = (theirs, stop_signal, grace_s, *(run_as or (os.geteuid(), os.getegid())))
        tether = [sys.executable, "-I", "-S", str(TETHER), *(f"{n:d}" for n in numbers)]
        options.setdefault("stdin", subprocess.DEVNULL)
        try:
            super().__init__(
                [*tether, *map(str, command)],
                pass_fds=[theirs, *pass_fds],
                process_group=0,
                **options,
            )
        finally:
            os.close(theirs)

    def ask_to_stop(self) -> None:
        self._lifeline.close()

    def __exit__(self, *exception: Any) -> None:
        self.ask_to_stop()
        super().__exit__(*exception)
