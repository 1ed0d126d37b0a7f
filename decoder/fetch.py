"""Gets every model in the catalog ready, so that the service itself never needs the network."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from rich.console import Console

from decoder.catalog import all_choices, choices, text_choices
from decoder.errors import NoModelError
from decoder.settings import DecoderSettings
from decoder.store import ModelStore

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
# By name, because they import torch, which takes seconds and is needed on the first run alone.
CONVERTERS = {
    "speech": "decoder.whisper.convert:convert",
    "speakers": "decoder.voice.convert:convert_resemblyzer",
    "voiceprints": "decoder.voice.convert:convert_wespeaker",
    "names": "decoder.bert.convert:convert_tagger",
    "meaning": "decoder.bert.convert:convert_embedder",
    "text": "decoder.text.convert:convert",
}


def fetch_models(settings: DecoderSettings, retry: bool) -> None:
    """Without `retry`, a model that failed before is passed over, so that a start is quick."""
    store = ModelStore(settings.cache_dir)
    wanted = choices(settings)
    speech = wanted.pop("speech")
    must_retry = retry or store.first_ready(speech) is None
    missing = _fetch_first(store, speech, "speech", must_retry)
    if store.first_ready(speech) is None:
        raise NoModelError(
            f"The speech model {speech[0]} could not be fetched: {store.failure(speech[0])}\n"
            "Check the network, or set HAYSTACK_SPEECH_MODEL to a folder with a Whisper checkpoint."
        )
    for role, names in wanted.items():
        missing += _fetch_first(store, names, role, retry)
    for names in text_choices(settings).values():
        missing += _fetch_first(store, names, "text", retry)
    if missing:
        console.print(
            f"Not available: {', '.join(missing)}. The next best models serve instead; "
            "`haystack fetch` tries again.",
            style="yellow",
        )


def _fetch_first(store: ModelStore, names: tuple[str, ...], role: str, retry: bool) -> list[str]:
    """Fetch the best model that can be had, and return the better ones that can't."""
    for index, name in enumerate(names):
        if not store.folder(name).is_dir() and (retry or store.failure(name) is None):
            console.print(f"Fetching {name}")
            store.fetch(name, partial(_convert, role))
            if reason := store.failure(name):
                console.print(f"  {reason}", style="dim")
        if store.folder(name).is_dir():
            return list(names[:index])
    return list(names)


def _convert(role: str, checkpoint: Path, target: Path) -> None:
    with console.status("Converting it"):
        resolve_name(CONVERTERS[role])(checkpoint, target)


def copy_models(settings: DecoderSettings, source: Path, target: Path) -> None:
    """Carry the catalog's converted models from one cache folder to another."""
    for names in all_choices(settings):
        for name in names:
            ModelStore(target).copy_from(ModelStore(source), name)
