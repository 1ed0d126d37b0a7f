"""What an engine has to do to serve a speech model."""

import time
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from decoder.protocol import LIVE_RANK, Word
from decoder.speech.window import Window

# A window's place in its job puts it back, so a short upload overtakes a long one's backlog.
DELAY_PER_RANK_S = 20
MAX_DELAY_S = 300


@dataclass
class Ticket:
    """One request's place in the queue. Setting `abandoned` drops its remaining work."""

    rank: int = 0
    abandoned: bool = False
    arrived: float = field(default_factory=time.monotonic)

    @property
    def is_live(self) -> bool:
        return self.rank == LIVE_RANK

    @property
    def due(self) -> tuple[bool, float]:
        return not self.is_live, self.arrived + min(self.rank * DELAY_PER_RANK_S, MAX_DELAY_S)


@dataclass(frozen=True)
class Manner:
    """`prompt` is text that is taken to come before. An engine may have no use for either."""

    beam: int = 1
    prompt: str = ""


@dataclass(frozen=True)
class Recognition:
    """An engine that can't invent words leaves its doubts at none."""

    words: list[Word]
    no_speech: float = 0
    mean_logprob: float = 0


@dataclass(frozen=True)
class English:
    """`listened` says where each word came from: words x the window's frames."""

    words: list[str]
    listened: NDArray[np.float32]


class Engine(Protocol):
    """Many threads call it at once."""

    name: str

    def knows(self, language: str) -> bool: ...

    def recognise(
        self, ticket: Ticket, window: Window, language: str, manner: Manner
    ) -> Recognition: ...


@runtime_checkable
class MultilingualEngine(Engine, Protocol):
    """One that runs Whisper, and so can also tell languages apart and translate them."""

    languages: list[str]
    can_translate: bool

    def language_logprobs(
        self, ticket: Ticket, window: Window, piece: int | None = None
    ) -> NDArray[np.float32]:
        """For each of `languages`. Of one piece it is a quick guess, which the others may sway."""

    def translate(self, ticket: Ticket, window: Window, language: str) -> English: ...

    def encoding_of(self, window: Window) -> bytes | None:
        """Its work on the window so far, which a later request may bring as `Window.saved`."""
