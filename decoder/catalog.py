"""Which models serve each role and language, best first."""

from typing import Literal

from decoder.settings import DecoderSettings
from decoder.store import RESEMBLYZER, ModelStore

Role = Literal["speech", "speakers", "voiceprints", "names", "meaning"]
MODELS: dict[Role, tuple[str, ...]] = {
    "speech": ("openai/whisper-small", "openai/whisper-base", "openai/whisper-tiny"),
    "speakers": (RESEMBLYZER,),
    # Without it, the speakers' model makes the voiceprints too.
    "voiceprints": ("Wespeaker/wespeaker-voxceleb-resnet34-LM",),
    "names": ("dslim/bert-base-NER",),
    "meaning": ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",),
}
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
        "speech": settings.speech_model,
        "voiceprints": settings.voiceprint_model,
        "names": settings.names_model,
        "meaning": settings.meaning_model,
    }
    return MODELS | {role: (name,) for role, name in chosen.items() if name}


def text_choices(settings: DecoderSettings) -> dict[str, tuple[str, ...]]:
    """A user's entry replaces the table's, and an empty one removes it."""
    chosen = {language: (name,) if name else () for language, name in settings.text_models.items()}
    return {**TEXT_TO_ENGLISH, **chosen}


def all_choices(settings: DecoderSettings) -> list[tuple[str, ...]]:
    return [*choices(settings).values(), *text_choices(settings).values()]


def speech_model_in_use(settings: DecoderSettings) -> str | None:
    return ModelStore(settings.cache_dir).first_ready(choices(settings)["speech"])


def missing_models(settings: DecoderSettings) -> list[str]:
    """The first choices that are not here."""
    store = ModelStore(settings.cache_dir)
    return [
        names[0] for names in all_choices(settings) if names and not store.first_ready(names[:1])
    ]
