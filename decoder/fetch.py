"""Gets every model in the catalog ready, so that the service itself never needs the network."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from rich.console import Console

from decoder.catalog import (
    FAST_SPEECH,
    all_choices,
    choices,
    speech_choices,
    speech_model_in_use,
    text_choices,
)
from decoder.errors import NoModelError
from decoder.settings import DecoderSettings
from decoder.speech.choice import SpeechModel, has_cuda, needs_trial, trial_file
from decoder.store import ModelStore

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
# By name, because they import torch, which takes seconds and is needed on the first run alone.
CONVERTERS = {
    "openvino": "decoder.whisper.convert:convert",
    "onnxruntime": "decoder.whisper.convert:convert",
    "faster-whisper": "decoder.speech.faster:convert",
    "vosk": "decoder.speech.kaldi:convert",
    "speakers": "decoder.voice.convert:convert_resemblyzer",
    "voiceprints": "decoder.voice.convert:convert_wespeaker",
    "names": "decoder.bert.convert:convert_tagger",
    "meaning": "decoder.bert.convert:convert_embedder",
    "text": "decoder.text.convert:convert",
}


def fetch_models(settings: DecoderSettings, retry: bool, accurate: bool = False) -> None:
    """Without `retry`, a model that failed before is passed over, so that a start is quick."""
    store = ModelStore(settings.cache_dir)
    # With no speech model, an earlier start can only have failed whole, as it does with no network.
    retry = retry or speech_model_in_use(settings) is None
    _choose_engine(settings, store, retry)
    speech = speech_choices(settings)
    names = tuple(model.stored_as for model in speech.balanced)
    missing = _fetch_first(store, names, speech.balanced[0].engine, retry)
    if speech_model_in_use(settings) is None:
        raise NoModelError(
            f"The speech model {names[0]} could not be fetched: {store.failure(names[0])}\n"
            "Check the network, or set HAYSTACK_SPEECH_MODEL to a folder with a Whisper checkpoint."
        )
    for model in speech.fetched_at_start:
        missing += _fetch_first(store, (model.stored_as,), model.engine, retry)
    for model in speech.accurate:
        if accurate or store.failure(model.stored_as):
            missing += _fetch_first(store, (model.stored_as,), model.engine, retry)
    for role, names in choices(settings).items():
        missing += _fetch_first(store, names, role, retry)
    for names in text_choices(settings).values():
        missing += _fetch_first(store, names, "text", retry)
    if missing:
        console.print(
            f"Not available: {', '.join(missing)}. The next best models serve instead; "
            "`haystack fetch` tries again.",
            style="yellow",
        )


def _choose_engine(settings: DecoderSettings, store: ModelStore, retry: bool) -> None:
    if settings.speech_engine or has_cuda() or not needs_trial() or trial_file(settings).exists():
        return
    from decoder.speech.trial import RIVALS, faster_engine

    models = [SpeechModel(engine, FAST_SPEECH) for engine in RIVALS]
    if not any(_fetch_first(store, (each.stored_as,), each.engine, retry) for each in models):
        with console.status("Timing the speech engines on this processor"):
            trial_file(settings).write_text(faster_engine(settings, models))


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
