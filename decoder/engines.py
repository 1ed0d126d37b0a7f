"""The models besides Whisper. Each is loaded when it is first needed."""

from pathlib import Path
from typing import TYPE_CHECKING

from decoder.bert.meaning import MeaningEngine
from decoder.bert.names import NameEngine
from decoder.catalog import Role, choices
from decoder.errors import NoModelError
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.store import ModelStore

if TYPE_CHECKING:
    from decoder.pictures import PictureEngine
    from decoder.voice.engine import VoiceEngine


class Engines:
    def __init__(self, settings: DecoderSettings, shelf: Shelf) -> None:
        self._settings, self._store = settings, ModelStore(settings.cache_dir)
        self._shelf = shelf

    def names(self) -> NameEngine:
        return self._shelf.get("names", lambda: NameEngine(*self._model("names")))

    def meaning(self) -> MeaningEngine:
        return self._shelf.get("meaning", lambda: MeaningEngine(*self._model("meaning")))

    def voices(self) -> "VoiceEngine":
        from decoder.voice.engine import VoiceEngine
        from decoder.voice.wespeaker import WeSpeaker

        def load() -> VoiceEngine:
            has_better = self._store.first_ready(choices(self._settings)["voiceprints"])
            better = WeSpeaker(*self._model("voiceprints")) if has_better else None
            return VoiceEngine(*self._model("speakers"), better)

        return self._shelf.get("voices", load)

    def pictures(self) -> "PictureEngine":
        from decoder.pictures import PictureEngine

        return self._shelf.get("pictures", lambda: PictureEngine(self._settings.decoder_threads))

    def _model(self, role: Role) -> tuple[str, Path, int]:
        names = choices(self._settings)[role]
        if name := self._store.first_ready(names):
            return name, self._store.folder(name), self._settings.decoder_threads
        raise NoModelError(f"The model {names[0]} is not here. Run `haystack fetch`, then retry.")
