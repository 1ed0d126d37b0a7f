"""What the three private servers have in common."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class ServerPlan:
    """How to start a server, how to tell that it is ready, and the URL by which it is used."""

    name: str
    url: str
    command: Sequence[str | Path]
    is_ready: Callable[[], bool]
    options: dict[str, Any] = field(default_factory=dict)


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and for this user's eyes alone."""
    partial = path.with_name(f"{path.name}.part")
    with open(partial, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
