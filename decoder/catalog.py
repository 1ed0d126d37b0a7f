"""Which models serve each role and language, best first."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from decoder.settings import DecoderSettings
from decoder.speech.choice import SpeechModel, has_cuda, speech_model
from decoder.store import RESEMBLYZER, ModelStore

Role = Literal["speakers", "voiceprints", "names", "meaning"]
MODELS: dict[Role, tuple[str, ...]] = {
    "speakers": (RESEMBLYZER,),
    # Without it, the speakers' model makes the voiceprints too.
    "voiceprints": ("Wespeaker/wespeaker-voxceleb-resnet34-LM",),
    "names": ("dslim/bert-base-NER",),
    "meaning": ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",),
}
SPEECH = ("openai/whisper-small", "openai/whisper-base", "openai/whisper-tiny")
SPEECH_ON_A_GPU = ("openai/whisper-large-v3", "openai/whisper-medium", *SPEECH)
FAST_SPEECH = "openai/whisper-base"
# These vote, with the balanced profile's model. They are fetched when they are first asked for.
ACCURATE_SPEECH = ("openai/whisper-large-v3-turbo", "openai/whisper-medium")
# A language with no model of its own is served by this one's.
SERVED_AS = {"prs": "fa"}
ANY_LANGUAGE = "*"
# It invents text for languages that it doesn't know, and Whisper translates speech better.
FOR_WRITING_ONLY = "google/flan-t5-base"
TEXT_TO_ENGLISH: dict[str, tuple[str, ...]] = {
    "es": ("Helsinki-NLP/opus-mt-es-en", FOR_WRITING_ONLY),
    "zh": ("Helsinki-NLP/opus-mt-zh-en",),
    "ar": ("Helsinki-NLP/opus-mt-ar-en",),
    "ur": ("Helsinki-NLP/opus-mt-ur-en",),
    ANY_LANGUAGE: ("facebook/m2m100_418M",),
}


def choices(settings: DecoderSettings) -> dict[Role, tuple[str, ...]]:
    chosen: dict[Role, str | None] = {
        "voiceprints": settings.voiceprint_model,
        "names": settings.names_model,
        "meaning": settings.meaning_model,
    }
    return MODELS | {role: (name,) for role, name in chosen.items() if name}


def text_choices(settings: DecoderSettings) -> dict[str, tuple[str, ...]]:
    """A user's entry replaces the table's, and an empty one removes it."""
    chosen = {language: (name,) if name else () for language, name in settings.text_models.items()}
    return {**TEXT_TO_ENGLISH, **chosen}


class SpeechChoices(NamedTuple):
    """Of `balanced`, the first that is here serves. Where another is missing, that stands in."""

    balanced: list[SpeechModel]
    fast: list[SpeechModel]
    accurate: list[SpeechModel]
    by_language: dict[str, SpeechModel]
    fast_by_language: dict[str, SpeechModel]

    @property
    def fetched_at_start(self) -> list[SpeechModel]:
        return [*self.fast, *self.by_language.values(), *self.fast_by_language.values()]


def speech_choices(settings: DecoderSettings) -> SpeechChoices:
    def models(names: Iterable[str | None]) -> list[SpeechModel]:
        return [speech_model(name, settings) for name in names if name]

    def by_language(names: dict[str, str]) -> dict[str, SpeechModel]:
        return {code.lower(): speech_model(names[code], settings) for code in names if names[code]}

    chosen = settings.speech_model
    return SpeechChoices(
        balanced=models([chosen] if chosen else SPEECH_ON_A_GPU if has_cuda() else SPEECH),
        fast=models([settings.fast_model or (None if chosen else FAST_SPEECH)]),
        accurate=models(settings.accurate_models or ACCURATE_SPEECH),
        by_language=by_language(settings.speech_models),
        fast_by_language=by_language(settings.fast_models),
    )


def all_choices(settings: DecoderSettings) -> list[tuple[str, ...]]:
    """By the names that they are stored under."""
    speech = speech_choices(settings)
    return [
        tuple(model.stored_as for model in speech.balanced),
        *((model.stored_as,) for model in (*speech.fetched_at_start, *speech.accurate)),
        *choices(settings).values(),
        *text_choices(settings).values(),
    ]


def speech_model_in_use(settings: DecoderSettings) -> SpeechModel | None:
    store, balanced = ModelStore(settings.cache_dir), speech_choices(settings).balanced
    return next((model for model in balanced if store.folder(model.stored_as).is_dir()), None)


def missing_models(settings: DecoderSettings) -> list[str]:
    """The first choices that were tried for and could not be had."""
    store = ModelStore(settings.cache_dir)
    firsts = dict.fromkeys(names[0] for names in all_choices(settings) if names)
    return [name for name in firsts if store.failure(name) and not store.first_ready([name])]
