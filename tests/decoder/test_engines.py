"""Each engine with a real model, behind the one protocol."""

import json
import time
import weakref

import numpy as np
import pytest
import vosk
from transformers import AutoTokenizer, WhisperForConditionalGeneration

from benchmarks.server import eventually
from decoder import fetch
from decoder.catalog import missing_models, speech_choices
from decoder.errors import NoModelError
from decoder.protocol import Piece, SpeechTranslationRequest, TranscribeRequest
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.speech import choice
from decoder.speech.choice import SpeechModel, speech_model
from decoder.speech.engine import Ticket
from decoder.speech.profiles import Speech
from decoder.store import ModelStore
from decoder.whisper.convert import convert
from decoder.whisper.engine import WhisperEngine
from tests.builders import KOREAN_KALDI, clip

BASE = "openai/whisper-base"


def speech_with(shelf=None, **chosen):
    settings = DecoderSettings(speech_model=BASE, **chosen)
    fetch.fetch_models(settings, retry=False)
    return Speech(settings, shelf or Shelf(15))


def pieces(*names):
    return [Piece(start_ms=10_000 * n, pcm=clip(name).tobytes()) for n, name in enumerate(names, 1)]


def passages(speech, *names, **how):
    return speech.transcribe(TranscribeRequest(pieces=pieces(*names), **how), Ticket()).passages


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime", "faster-whisper"])
def test_each_whisper_engine_detects_times_and_translates(engine):
    speech = speech_with(speech_engine=engine)
    english, spanish = passages(speech, "en-harbour", "en-library", "es-coffee")
    assert (english.language, spanish.language, english.model) == ("en", "es", BASE)
    [_, [first, *_]] = english.sentences
    assert (first.text.strip(" ,"), first.start_ms) == ("Yesterday", pytest.approx(20_000, abs=500))
    asked = SpeechTranslationRequest(
        pieces=pieces("es-coffee"),
        language="es",
        sentence_spans=[(10_000, 14_000)],
    )
    assert "coffee" in speech.translate(asked, Ticket()).texts[0]


@pytest.mark.parametrize(
    ("name", "likelier", "other"),
    [("en-harbour", "zh", "en"), ("en-library", "ar", "en"), ("es-school", "es", "en")],
)
def test_a_close_guess_at_the_language_is_settled_by_trying_both(
    monkeypatch, name, likelier, other
):
    """The guess is forced, as the tests' voices have no foreign accent."""

    def guess(engine, ticket, window, piece=None):
        return np.log([{likelier: 0.7, other: 0.3}.get(code, 1e-9) for code in engine.languages])

    monkeypatch.setattr(WhisperEngine, "language_logprobs", guess)
    [passage] = passages(speech_with(speech_engine="onnxruntime"), name)
    assert passage.language == name[:2]


def test_vosk_gives_the_words_that_it_gives_when_called_directly():
    speech = speech_with(speech_models={"KO": f"vosk:{KOREAN_KALDI}", "ku": f"{BASE}@en"})
    [passage] = passages(speech, "ko-capital", language="ko")
    recogniser = vosk.KaldiRecognizer(vosk.Model(str(KOREAN_KALDI)), 16_000)
    recogniser.AcceptWaveform(clip("ko-capital").tobytes())
    direct = json.loads(recogniser.FinalResult())["text"].split()
    assert "니다" in direct
    assert passage.text.split()[-2:] == direct[-2:]
    assert 10_000 <= passage.sentences[0][0].start_ms < 10_500
    [borrowed] = passages(speech, "en-again", language="ku")
    assert (borrowed.language, borrowed.text) == ("ku", "Please hold the line.")


def test_an_idle_model_is_unloaded_and_comes_back():
    speech = speech_with(shelf := Shelf(0.5))
    network = weakref.ref(shelf.get((speech.balanced.engine, BASE), pytest.fail)._network)
    before = passages(speech, "en-again")[0].text
    eventually(lambda: network() is None, 10)
    assert passages(speech, "en-again")[0].text == before


def test_a_model_in_use_stays():
    shelf, loads = Shelf(1), []
    for _ in range(15):
        shelf.get("model", lambda: loads.append(1))
        time.sleep(0.1)
    assert loads == [1]


def test_a_missing_model_is_named_and_the_next_one_serves(tmp_path):
    speech = speech_with(fast_model=str(tmp_path / "gone"))
    assert passages(speech, "en-again", profile="fast")[0].model == BASE
    assert str(tmp_path / "gone") in missing_models(speech._settings)
    asked = SpeechTranslationRequest(
        pieces=pieces("en-again"), language="ps", sentence_spans=[(0, 1)]
    )
    with pytest.raises(NoModelError, match="can't translate 'ps'"):
        speech.translate(asked, Ticket())


def test_a_pruned_decoder_like_turbos_is_never_asked_for_english(tmp_path):
    model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny", decoder_layers=2)
    model.generation_config.alignment_heads = None
    model.save_pretrained(folder := tmp_path / "pruned")
    AutoTokenizer.from_pretrained("openai/whisper-tiny").save_pretrained(folder)
    settings = DecoderSettings(speech_model=str(folder), cache_dir=tmp_path)
    ModelStore(tmp_path).fetch(str(folder), convert)
    asked = {"pieces": pieces("es-coffee"), "language": "es", "sentence_spans": [(10_000, 14_000)]}
    with pytest.raises(NoModelError, match="can't translate 'es'"):
        Speech(settings, Shelf(15)).translate(SpeechTranslationRequest(**asked), Ticket())


@pytest.mark.parametrize(
    ("flags", "cuda", "engine"),
    [
        ("avx2 avx512_vnni", False, "openvino"),
        ("avx2", False, "onnxruntime"),
        ("avx2", True, "faster-whisper"),
    ],
)
def test_the_engine_suits_the_hardware(monkeypatch, flags, cuda, engine):
    monkeypatch.setattr(choice, "_cpu_flags", lambda: frozenset(flags.split()))
    monkeypatch.setattr(choice, "has_cuda", lambda: cuda)
    assert speech_choices(DecoderSettings()).fast == [SpeechModel(engine, BASE)]
    named = speech_model("vosk:/home/a@b.org/model@fa", DecoderSettings())
    assert named == SpeechModel("vosk", "/home/a@b.org/model", "fa")


def test_on_an_unknown_processor_the_engines_are_timed_once(monkeypatch, tmp_path):
    monkeypatch.setattr(choice, "_cpu_flags", lambda: frozenset([tmp_path.name]))
    settings = DecoderSettings(speech_model=BASE)
    result = choice.trial_file(settings)
    try:
        fetch.fetch_models(settings, retry=False)
        assert result.read_text() == choice.default_engine(settings)
        result.write_text("faster-whisper")
        fetch.fetch_models(settings, retry=False)
        assert choice.default_engine(settings) == "faster-whisper"
    finally:
        result.unlink()
