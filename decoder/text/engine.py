import json
from pathlib import Path

from decoder import cores
from decoder.catalog import ANY_LANGUAGE, FOR_WRITING_ONLY, SERVED_AS, text_choices
from decoder.errors import NoModelError
from decoder.protocol import TextTranslationRequest, Translation
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.store import ModelStore

BEAM_SIZE = 2
BATCH_SENTENCES = 16
# T5 models do whatever they are told, and have to be told.
INSTRUCTION = "Translate to English: "


class TextModel:
    def __init__(self, folder: Path, threads: int, device: str = "cpu") -> None:
        # Imported late: they take seconds, and most archives start without needing them.
        from ctranslate2 import Translator
        from transformers import AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._translator = Translator(str(folder / "weights"), device, intra_threads=threads)
        self._multilingual = bool(_languages(folder))

    def translate(self, language: str, texts: list[str], beam_size: int = BEAM_SIZE) -> list[str]:
        tokenizer, prefix = self._tokenizer, []
        if self._multilingual:
            tokenizer.src_lang = language
            prefix = [tokenizer.lang_code_to_token["en"]]
        if "T5" in type(tokenizer).__name__:
            texts = [INSTRUCTION + text for text in texts]
        sources = [tokenizer.convert_ids_to_tokens(tokenizer.encode(text)) for text in texts]
        results = self._translator.translate_batch(
            sources,
            target_prefix=[prefix] * len(sources),
            beam_size=beam_size,
            max_batch_size=BATCH_SENTENCES,
            # These bound the loops that such models fall into on lists and headings.
            no_repeat_ngram_size=4,
            max_decoding_length=3 * max(map(len, sources), default=0) + 10,
        )
        tokens = (result.hypotheses[0][len(prefix) :] for result in results)
        ids = (tokenizer.convert_tokens_to_ids(each) for each in tokens)
        return [str(tokenizer.decode(each, skip_special_tokens=True)).strip() for each in ids]


class TextEngine:
    """Picks each language's text model, and loads it on first use."""

    def __init__(self, settings: DecoderSettings, shelf: Shelf) -> None:
        self._store = store = ModelStore(settings.cache_dir)
        self._hardware = settings.decoder_threads, settings.text_device
        self._shelf = shelf
        ready = {
            language: name
            for language, names in text_choices(settings).items()
            if (name := store.first_ready(names))
        }
        general = ready.pop(ANY_LANGUAGE, "")
        known = _languages(store.folder(general)) if general else []
        last_resorts = {code: name for code, name in ready.items() if name == FOR_WRITING_ONLY}
        own = {code: name for code, name in ready.items() if name != FOR_WRITING_ONLY}
        self.models = last_resorts | dict.fromkeys(known, general) | own
        self._served_as = {a: b for a, b in SERVED_AS.items() if a not in own and b in self.models}
        self.models |= {code: self.models[other] for code, other in self._served_as.items()}

    def translate(self, request: TextTranslationRequest) -> Translation:
        name = self.models.get(request.language)
        if name is None:
            raise NoModelError(f"No text model translates '{request.language}'.")
        model = self._shelf.get(name, lambda: TextModel(self._store.folder(name), *self._hardware))
        with cores.turn():
            language = self._served_as.get(request.language, request.language)
            texts = model.translate(language, request.texts)
        return Translation(model=name, kind="machine", texts=[text or None for text in texts])


def _languages(folder: Path) -> list[str]:
    return list(json.loads((folder / "languages.json").read_text()))
