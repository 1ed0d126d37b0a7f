"""Gives each window to the models that its profile and its language call for."""

from dataclasses import replace
from functools import partial

from decoder.catalog import SERVED_AS, speech_choices, speech_model_in_use
from decoder.errors import NoModelError
from decoder.protocol import (
    EnglishKind,
    Passage,
    Profile,
    SpeechTranslationRequest,
    TranscribeRequest,
    Transcript,
    Translation,
    Word,
)
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.speech.choice import SpeechModel
from decoder.speech.engine import Engine, Manner, MultilingualEngine, Ticket
from decoder.speech.glossary import with_glossary
from decoder.speech.guards import trusted_english, trusted_words
from decoder.speech.language import by_language
from decoder.speech.loading import load_engine
from decoder.speech.sentences import split_sentences
from decoder.speech.voting import System, voted
from decoder.speech.window import Window
from decoder.store import ModelStore

BEAMS: dict[Profile, int] = {"fast": 1, "balanced": 2, "accurate": 5}
# Whisper has a token for these, but what it writes for them is nonsense.
BEYOND_WHISPER = {"ps"}
# A smaller model is of no use in these, so the fast profile has the balanced one's.
NEVER_HURRIED = {"ar", "ur", "fa", "prs"}
# Whisper's own English is close to a text model's only for these.
WELL_TRANSLATED = {"es"}
# Of each of the accurate profile's models in turn, and of the first pass.
VOTE_DECAY, FIRST_PASS_VOTE = 0.6, 0.3


class Speech:
    def __init__(self, settings: DecoderSettings, shelf: Shelf) -> None:
        self._settings, self._shelf = settings, shelf
        self._store, self._choices = ModelStore(settings.cache_dir), speech_choices(settings)
        if (balanced := speech_model_in_use(settings)) is None:
            raise NoModelError("No speech model has been fetched. Run `haystack fetch`.")
        self.balanced = balanced
        # Now, so that a model which can't be run stops the start, and the first upload is quick.
        self._general_engine([])

    def transcribe(self, request: TranscribeRequest, ticket: Ticket) -> Transcript:
        window = Window(request.pieces)
        if request.earlier:
            parts = [
                (Window(each.within(request.pieces)), each.language) for each in request.earlier
            ]
        elif request.language:
            parts = [(window, request.language)]
        else:
            listener = self._general_engine(self._general(request.profile, ""))
            parts = by_language(listener, ticket, window, request.heard_ms)
        passages = [self._passage(request, ticket, part, language) for part, language in parts]
        return Transcript(passages=[each for each in passages if each.sentences or not each.model])

    def translate(self, request: SpeechTranslationRequest, ticket: Ticket) -> Translation:
        language = SERVED_AS.get(request.language, request.language)
        engines = map(self._engine, [*self._general(request.profile, language), self.balanced])
        able = (e for e in engines if isinstance(e, MultilingualEngine) and e.can_translate)
        engine = next((each for each in able if each.knows(language)), None)
        if engine is None or language in BEYOND_WHISPER:
            raise NoModelError(
                f"{self.balanced.name} can't translate '{request.language}', "
                "and there is no text model for it."
            )
        window = Window(request.pieces, request.encoding)
        spans = [(window.offset_of(a), window.offset_of(b)) for a, b in request.sentence_spans]
        kind: EnglishKind = "machine" if language in WELL_TRANSLATED else "gist"
        texts = trusted_english(engine, ticket, window, language, spans)
        return Translation(model=engine.name, kind=kind, texts=texts)

    def _passage(
        self, request: TranscribeRequest, ticket: Ticket, window: Window, language: str
    ) -> Passage:
        spans = [(piece.start_ms, piece.end_ms) for piece in window.pieces]
        engines, served_as = self._serving(request.profile, language)
        if not engines:
            return Passage(language=language, spans=spans, model=None)
        manner = Manner(BEAMS[request.profile], request.context.get(language, ""))
        hear = partial(trusted_words, ticket=ticket, window=window, language=served_as)
        systems = {
            engine.name: System(hear(engine, manner=manner), VOTE_DECAY**place)
            for place, engine in enumerate(engines)
        }
        for first in request.earlier:
            if first.model and first.spans[0] == spans[0]:
                said = [word for sentence in first.sentences for word in sentence]
                systems.setdefault(first.model, System(said, FIRST_PASS_VOTE))
        voters = list(systems.values())
        words = voted(voters) if len(voters) > 1 else voters[0].words

        def hear_again(terms: str) -> list[Word]:
            return hear(engines[0], manner=replace(manner, prompt=terms), retries=0)

        whispers = [engine for engine in engines if isinstance(engine, MultilingualEngine)]
        if whispers:
            words = with_glossary(words, request.glossary, hear_again)
        translator = next((e for e in whispers if e.can_translate and language != "en"), None)
        return Passage(
            language=language,
            spans=spans,
            model=" + ".join(systems),
            sentences=split_sentences(words),
            encoding=translator.encoding_of(window) if translator else None,
        )

    def _serving(self, profile: Profile, language: str) -> tuple[list[Engine], str]:
        """The engines, and the language as they know it."""
        served_as, own = SERVED_AS.get(language, language), self._choices.by_language
        if profile == "fast":
            own = own | self._choices.fast_by_language
        for model in self._here([own[code] for code in (language, served_as) if code in own]):
            if not (engine := self._engine(model)).knows(served_as := model.language or served_as):
                raise NoModelError(
                    f"{model.name} doesn't know the language '{served_as}'. "
                    f"If it was trained under another's code, name it like {model.name}@fa."
                )
            return [engine], served_as
        if language in BEYOND_WHISPER:
            return [], served_as
        engines = map(self._engine, self._general(profile, language))
        return [engine for engine in engines if engine.knows(served_as)], served_as

    def _general(self, profile: Profile, language: str) -> list[SpeechModel]:
        choices = self._choices
        fast = [] if language in NEVER_HURRIED else choices.fast
        wanted = {"fast": fast, "balanced": [], "accurate": choices.accurate}[profile]
        return self._here(wanted) or [self.balanced]

    def _general_engine(self, models: list[SpeechModel]) -> MultilingualEngine:
        if not isinstance(engine := self._engine([*models, self.balanced][0]), MultilingualEngine):
            raise NoModelError(
                f"{engine.name} knows one language. Name it in HAYSTACK_SPEECH_MODELS instead."
            )
        return engine

    def _here(self, models: list[SpeechModel]) -> list[SpeechModel]:
        return [model for model in models if self._store.first_ready([model.stored_as])]

    def _engine(self, model: SpeechModel) -> Engine:
        return self._shelf.get(
            (model.engine, model.name), lambda: load_engine(self._settings, model)
        )
