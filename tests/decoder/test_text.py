import pytest

from decoder.errors import NoModelError
from decoder.protocol import TextTranslationRequest
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.store import ModelStore
from decoder.text.convert import convert
from decoder.text.engine import TextEngine, TextModel
from tests.random_translators import TEXTS, m2m100, marian


@pytest.mark.parametrize("make", [marian, m2m100])
def test_a_converted_model_says_what_transformers_says(tmp_path, make):
    model, tokenizer = make(tmp_path / "checkpoint")
    convert(tmp_path / "checkpoint", tmp_path, quantization="float32")
    options = {"bad_words_ids": [[tokenizer.pad_token_id]]} if make is marian else {}
    if make is m2m100:
        tokenizer.src_lang = "es"
        options["forced_bos_token_id"] = tokenizer.get_lang_id("en")
    ours = TextModel(tmp_path, threads=1).translate("es", TEXTS, beam_size=1)
    for text, translated in zip(TEXTS, ours, strict=True):
        inputs = tokenizer(text, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=5, forced_eos_token_id=None, **options)
        # A random model also picks the padding rows of its vocabulary, which spell nothing.
        said = tokenizer.decode(tokens[0], skip_special_tokens=True).replace("<unk>", "")
        expected = said.removeprefix("__en__").strip()
        assert expected
        assert translated.startswith(expected)


def test_each_language_gets_the_best_model_that_is_here(tmp_path):
    own, general = str(tmp_path / "own"), str(tmp_path / "general")
    marian(tmp_path / "own"), m2m100(tmp_path / "general")
    store = ModelStore(tmp_path / "cache")
    for name in (own, general, str(tmp_path)):
        store.fetch(name, convert)
    assert store.failure(str(tmp_path)), "a folder with no checkpoint in it"
    chosen = {"es": own, "zh": str(tmp_path), "*": general}
    engine = TextEngine(
        DecoderSettings(cache_dir=tmp_path / "cache", text_models=chosen), Shelf(60)
    )
    asked = [TextTranslationRequest(language=code, texts=TEXTS) for code in ("es", "zh", "ps")]
    assert [engine.translate(request).model for request in asked] == [own, general, general]
    with pytest.raises(NoModelError, match="haw"):
        engine.translate(TextTranslationRequest(language="haw", texts=TEXTS))
