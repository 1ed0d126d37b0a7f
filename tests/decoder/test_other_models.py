import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper
from transformers import AutoModel, AutoTokenizer
from transformers.audio_utils import spectrogram, window_function

from decoder.catalog import MODELS
from decoder.engines import Engines
from decoder.fetch import fetch_models
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.voice.convert import convert_wespeaker
from decoder.voice.wespeaker import WeSpeaker
from tests.builders import clip


@pytest.fixture(scope="module")
def engines():
    fetch_models(DecoderSettings(), retry=False)
    return Engines(DecoderSettings(), Shelf(3600))


def test_the_eight_bit_meaning_model_agrees_with_transformers(engines):
    texts, [name] = (
        ["The river flooded the village.", "فاض النهر", "河水淹没了村庄。" * 5],
        MODELS["meaning"],
    )
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    for text, ours in zip(texts, engines.meaning().embed(texts).rows, strict=True):
        with torch.no_grad():
            theirs = (
                model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).numpy()
            )
        assert ours @ theirs / np.linalg.norm(theirs) > 0.99


def test_names_keep_their_places_in_a_batch_and_in_capitals(engines):
    texts = ["Angela Merkel left Berlin for the World Bank.", "no names", "FLOODS IN PAKISTAN"]
    found = engines.names().find(texts).names
    assert [
        [(n.kind, text[n.start : n.end]) for n in own]
        for text, own in zip(texts, found, strict=True)
    ] == [
        [("person", "Angela Merkel"), ("place", "Berlin"), ("organisation", "World Bank")],
        [],
        [("place", "PAKISTAN")],
    ]


def test_a_wespeaker_model_is_given_kaldi_features(tmp_path):
    """The stand-in network has the real one's inputs and outputs, and gives each band's peak."""
    node = helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)
    feats = helper.make_tensor_value_info("feats", TensorProto.FLOAT, ["B", "T", 80])
    embs = helper.make_tensor_value_info("embs", TensorProto.FLOAT, ["B", 80])
    graph = helper.make_graph([node], "peaks", [feats], [embs])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    (tmp_path / "hub").mkdir()
    onnx.save(model, tmp_path / "hub" / "voxceleb.onnx")
    convert_wespeaker(tmp_path / "hub", tmp_path)
    samples = clip("en-harbour")
    bands = spectrogram(
        samples.astype(float),
        window_function(400, "hamming", periodic=False),
        frame_length=400,
        hop_length=160,
        fft_length=512,
        power=2,
        center=False,
        preemphasis=0.97,
        remove_dc_offset=True,
        mel_filters=np.load(tmp_path / "mel_filters.npy"),
        mel_floor=np.finfo(np.float32).eps,
        log_mel="log",
    )
    peaks = bands.max(axis=1) - bands.mean(axis=1)
    ours = WeSpeaker("stand-in", tmp_path, 1).embed(samples)
    assert ours == pytest.approx(peaks / np.linalg.norm(peaks), abs=1e-3)


def test_a_title_is_a_name_or_a_plain_word(engines):
    kinds = {"Turkey": "place", "Hugo Chávez": "person", "United Nations": "organisation"}
    kinds |= dict.fromkeys(("City", "Capital city", "Tongue", "Water"))
    judged = engines.names().judge_titles(list(kinds)).names
    assert [names[0].kind if names else None for names in judged] == list(kinds.values())
