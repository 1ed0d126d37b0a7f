"""Which models serve each role and language, best first."""

from decoder.settings import DecoderSettings
from decoder.store import ModelStore

ANY_LANGUAGE = "*"
SPEECH = ("openai/whisper-small", "openai/whisper-base", "openai/whisper-tiny")
TEXT_TO_ENGLISH: dict[str, tuple[str, ...]] = {
    "es": ("Helsinki-NLP/opus-mt-es-en",),
    "zh": ("Helsinki-NLP/opus-mt-zh-en",),
    "ar": ("Helsinki-NLP/opus-mt-ar-en",),
    "ur": ("Helsinki-NLP/opus-mt-ur-en",),
    ANY_LANGUAGE: ("facebook/m2m100_418M",),
}


def speech_choices(settings: DecoderSettings) -> tuple[str, ...]:
    return (settings.speech_model,) if settings.speech_model else SPEECH


def text_choices(settings: DecoderSettings) -> dict[str, tuple[str, ...]]:
    """A user's entry replaces the table's, and an empty one removes it."""
    chosen = {language: (name,) if name else () for language, name in settings.text_models.items()}
    return {**TEXT_TO_ENGLISH, **chosen}


def all_choices(settings: DecoderSettings) -> list[tuple[str, ...]]:
    return [speech_choices(settings), *text_choices(settings).values()]


def speech_model_in_use(settings: DecoderSettings) -> str | None:
    return ModelStore(settings.cache_dir).first_ready(speech_choices(settings))


def missing_models(settings: DecoderSettings) -> list[str]:
    """The first choices that are not here."""
    store = ModelStore(settings.cache_dir)
    return [
        names[0] for names in all_choices(settings) if names and not store.first_ready(names[:1])
    ]
