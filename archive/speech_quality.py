"""How good each speech model is known to be in each language."""

from typing import Literal, NamedTuple

from archive.languages import language_name
from archive.tables import Item

Rating = Literal["good", "fair", "poor", "unmeasured", "unsupported"]
SMALL, BASE = "openai/whisper-small", "openai/whisper-base"
VOTED = f"openai/whisper-large-v3-turbo + openai/whisper-medium + {SMALL}"
# Percent of words, or for Mandarin of characters. docs/benchmarks.md has the method.
MEASURED: dict[str, dict[str, int]] = {
    SMALL: {"en": 6, "es": 9, "zh": 5, "ar": 31, "fa": 71},
    BASE: {"en": 11, "es": 18, "zh": 11},
    VOTED: {"en": 4, "zh": 2, "ar": 14},
}
GOOD_UP_TO, FAIR_UP_TO = 12, 25


class Quality(NamedTuple):
    language: str
    model: str | None
    rating: Rating
    error_percent: int | None
    note: str


def speech_quality(item: Item) -> list[Quality]:
    """For each of its spoken languages, the most heard first."""
    # An earlier version had one model for all languages, and kept it only on the job.
    model = next((job.model for job in item.jobs if job.stage == "transcribe"), None)
    by_language = item.speech_models or (dict.fromkeys(item.languages, model) if model else {})
    return [_quality(code, by_language[code]) for code in item.languages if code in by_language]


def _quality(language: str, model: str | None) -> Quality:
    name = language_name(language)
    if model is None:
        return Quality(language, None, "unsupported", None, f"No model here can transcribe {name}.")
    if (percent := MEASURED.get(model, {}).get(language)) is None:
        note = f"How well this model transcribes {name} has not been measured."
        if language == "prs":
            note += " Unless one was named for Dari, it is the model for Persian."
        return Quality(language, model, "unmeasured", None, note)
    rating: Rating = (
        "good" if percent <= GOOD_UP_TO else "fair" if percent <= FAIR_UP_TO else "poor"
    )
    unit = "characters" if language == "zh" else "words"
    note = (
        f"On a few minutes of clear {name}, this model got about {percent} in 100 {unit} wrong. "
        "Expect more with noise, dialect or a telephone."
    )
    return Quality(language, model, rating, percent, note)
