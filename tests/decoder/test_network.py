"""The graphs against transformers' own Whisper, on the real tiny checkpoint."""

import numpy as np
import pytest
import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from decoder.graph_builder import GELU_ZERO, GraphBuilder
from decoder.sessions import open_graph
from decoder.settings import DecoderSettings
from decoder.store import ModelStore
from decoder.whisper.convert import convert
from decoder.whisper.features import encoder_input
from decoder.whisper.network import Network
from tests.builders import clip

MODEL = "openai/whisper-tiny"


@pytest.fixture(scope="module", params=["onnxruntime", "openvino"])
def network(request):
    store = ModelStore(DecoderSettings().cache_dir)
    store.fetch(MODEL, convert)
    network = Network(store.folder(MODEL), 2, request.param)
    filters = np.load(store.folder(MODEL) / "mel_filters.npy")
    network.hear = lambda name: network.remember(network.encode(encoder_input(clip(name), filters)))
    return network


def sound(name):
    return clip(name).astype(np.float32) / 32768


def prompt(spec):
    return [spec.start_token, spec.languages["en"], spec.transcribe_token, spec.no_timestamps_token]


def test_it_predicts_what_transformers_predicts(network):
    reference = WhisperForConditionalGeneration.from_pretrained(MODEL)
    extract = WhisperFeatureExtractor.from_pretrained(MODEL)
    features = extract(sound("en-harbour"), sampling_rate=16000, return_tensors="pt").input_features
    said = reference.generate(features, language="en")[0].tolist()
    tokens = prompt(network.spec) + said
    with torch.no_grad():
        expected = reference(features, decoder_input_ids=torch.tensor([tokens])).logits[0, 3:-1]
    network.load(0, network.hear("en-harbour"))
    fed = [tokens[:4], *([token] for token in said[:-1])]
    ours = np.array([network.feed(range(1), [each]).text_logprobs[0] for each in fed])
    places = np.arange(len(said))
    difference = np.exp(ours[places, said]) - expected.softmax(-1).numpy()[places, said]
    assert len(said) > 12
    assert np.abs(difference).mean() < 0.05


def test_a_rows_result_does_not_depend_on_its_neighbours_or_its_place(network):
    mine, other = map(network.hear, ("en-price", "en-again"))
    network.load(0, mine)
    network.feed(range(1), [prompt(network.spec)])
    alone = network.feed(range(1), [[682]]).text_logprobs[0]
    network.load(0, other)
    network.feed(range(1), [[*prompt(network.spec), 100, 200]])
    network.load(5, mine)
    network.feed(range(5, 6), [prompt(network.spec)])
    network.copy(5, 1)
    together = network.feed(range(2), [[300], [682]]).text_logprobs[1]
    np.testing.assert_allclose(np.exp(together), np.exp(alone), atol=0.01)


def test_small_activations_keep_their_negative_part(tmp_path):
    """Whole layers of the large checkpoints have no GELU output above 1."""
    graph, x = GraphBuilder(), np.array([[-0.17, -0.1, 0.02], [-0.1, -0.1, -0.1]], np.float32)
    quantized = graph.quantize(graph.input("x", np.float32, [2, 3]), GELU_ZERO)
    graph.output("y", np.float32, graph.linear(quantized, np.eye(3, dtype=np.float32)))
    graph.save(tmp_path / "graph.onnx")
    [y] = open_graph(tmp_path / "graph.onnx", 1, "onnxruntime")({"x": x})
    np.testing.assert_allclose(y, x, atol=0.004)
