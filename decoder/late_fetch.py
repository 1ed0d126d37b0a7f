"""Fetches the accurate profile's models, several gigabytes, once somebody asks for them."""

import subprocess
import sys

from decoder.catalog import speech_choices
from decoder.errors import NoModelError, StillFetchingError
from decoder.settings import DecoderSettings
from decoder.store import ModelStore


class LateFetch:
    """In a process of its own, as the service has no network and no torch."""

    def __init__(self, settings: DecoderSettings, environment: dict[str, str]) -> None:
        self._store, self._environment = ModelStore(settings.cache_dir), environment
        self._names = [model.stored_as for model in speech_choices(settings).accurate]
        self._process: subprocess.Popen[bytes] | None = None

    def require(self) -> None:
        """Return once each model is here, or is known not to be had."""
        store = self._store
        awaited = [n for n in self._names if not (store.first_ready([n]) or store.failure(n))]
        if not awaited:
            return
        if self._process is None:
            command = [sys.executable, "-P", "-m", "decoder", "fetch", "--accurate"]
            self._process = subprocess.Popen(command, env=self._environment)
        elif self._process.poll() is not None:
            self._process = None
            raise NoModelError(
                f"Fetching {awaited[0]} broke off, perhaps for lack of memory. "
                "Retry, or rerun the item with another profile."
            )
        raise StillFetchingError(
            f"it is fetching {' and '.join(awaited)}, which is done only once."
        )
