"""Gets every model in the catalog ready, so that the service itself never needs the network."""

from pathlib import Path

from rich.console import Console

from decoder.catalog import all_choices, speech_choices, text_choices
from decoder.errors import NoModelError
from decoder.settings import DecoderSettings
from decoder.store import Converter, ModelStore

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def fetch_models(settings: DecoderSettings, retry: bool) -> None:
    """Without `retry`, a model that failed before is passed over, so that a start is quick."""
    store = ModelStore(settings.cache_dir)
    speech = speech_choices(settings)
    must_retry = retry or store.first_ready(speech) is None
    missing = _fetch_first(store, speech, _convert_speech, must_retry)
    if store.first_ready(speech) is None:
        raise NoModelError(
            f"The speech model {speech[0]} could not be fetched: {store.failure(speech[0])}\n"
            "Check the network, or set HAYSTACK_SPEECH_MODEL to a folder with a Whisper checkpoint."
        )
    for names in text_choices(settings).values():
        missing += _fetch_first(store, names, _convert_text, retry)
    if missing:
        console.print(
            f"Not available: {', '.join(missing)}. The next best models serve instead; "
            "`haystack fetch` tries again.",
            style="yellow",
        )


def _fetch_first(
    store: ModelStore, names: tuple[str, ...], convert: Converter, retry: bool
) -> list[str]:
    """Fetch the best model that can be had, and return the better ones that can't."""
    for index, name in enumerate(names):
        if not store.folder(name).is_dir() and (retry or store.failure(name) is None):
            console.print(f"Fetching {name}")
            store.fetch(name, convert)
            if reason := store.failure(name):
                console.print(f"  {reason}", style="dim")
        if store.folder(name).is_dir():
            return list(names[:index])
    return list(names)


# The converters import torch, which takes seconds and is needed on the first run alone.
def _convert_speech(checkpoint: Path, target: Path) -> None:
    from decoder.whisper.convert import convert

    with console.status("Converting it to 8 bits"):
        convert(checkpoint, target)


def _convert_text(checkpoint: Path, target: Path) -> None:
    from decoder.text.convert import convert

    with console.status("Converting it to 8 bits"):
        convert(checkpoint, target)


def copy_models(settings: DecoderSettings, source: Path, target: Path) -> None:
    """Carry the catalog's converted models from one cache folder to another."""
    for names in all_choices(settings):
        for name in names:
            ModelStore(target).copy_from(ModelStore(source), name)
