"""The models besides Whisper. Each is loaded when it is first needed."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from decoder.bert.meaning import MeaningEngine
from decoder.bert.names import NameEngine
from decoder.catalog import Role, choices
from decoder.errors import NoModelError
from decoder.settings import DecoderSettings
from decoder.store import ModelStore

if TYPE_CHECKING:
    from decoder.pictures import PictureEngine
    from decoder.voice.engine import VoiceEngine

T = TypeVar("T")


class Engines:
    def __init__(self, settings: DecoderSettings) -> None:
        self._settings, self._store = settings, ModelStore(settings.cache_dir)
        self._loaded: dict[str, Any] = {}
        self._lock = threading.Lock()

    def names(self) -> NameEngine:
        return self._once("names", lambda: NameEngine(*self._model("names")))

    def meaning(self) -> MeaningEngine:
        return self._once("meaning", lambda: MeaningEngine(*self._model("meaning")))

    def voices(self) -> "VoiceEngine":
        from decoder.voice.engine import VoiceEngine
        from decoder.voice.wespeaker import WeSpeaker

        def load() -> VoiceEngine:
            has_better = self._store.first_ready(choices(self._settings)["voiceprints"])
            better = WeSpeaker(*self._model("voiceprints")) if has_better else None
            return VoiceEngine(*self._model("speakers"), better)

        return self._once("voices", load)

    def pictures(self) -> "PictureEngine":
        from decoder.pictures import PictureEngine

        return self._once("pictures", lambda: PictureEngine(self._settings.decoder_threads))

    def _once(self, key: str, load: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = load()
        engine: T = self._loaded[key]
        return engine

    def _model(self, role: Role) -> tuple[str, Path, int]:
        names = choices(self._settings)[role]
        if name := self._store.first_ready(names):
            return name, self._store.folder(name), self._settings.decoder_threads
        raise NoModelError(f"The model {names[0]} is not here. Run `haystack fetch`, then retry.")
