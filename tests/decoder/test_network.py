"""The graphs against transformers' own Whisper, on the real tiny checkpoint."""

import numpy as np
import pytest
import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from decoder.settings import DecoderSettings
from decoder.store import ModelStore
from decoder.whisper.convert import convert
from decoder.whisper.network import Encoding, Network
from tests.builders import clip

MODEL = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def network():
    store = ModelStore(DecoderSettings().cache_dir)
    store.fetch(MODEL, convert)
    return Network(store.folder(MODEL), threads=2)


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
    network.load(0, network.remember(network.encode(sound("en-harbour"))))
    ours = network.feed(range(1), [tokens]).text_logprobs[0, 3:-1]
    places = np.arange(len(said))
    difference = np.exp(ours[places, said]) - expected.softmax(-1).numpy()[places, said]
    assert len(said) > 12
    assert np.abs(difference).mean() < 0.05


def test_a_rows_result_does_not_depend_on_its_neighbours_or_its_place(network):
    mine, other = (network.remember(network.encode(sound(n))) for n in ("en-price", "en-again"))
    network.load(0, mine)
    network.feed(range(1), [prompt(network.spec)])
    alone = network.feed(range(1), [[682]]).text_logprobs[0]
    network.load(0, other)
    network.feed(range(1), [[*prompt(network.spec), 100, 200]])
    network.load(5, mine)
    network.feed(range(5, 6), [prompt(network.spec)])
    network.move(5, 1)
    together = network.feed(range(2), [[300], [682]]).text_logprobs[1]
    np.testing.assert_allclose(np.exp(together), np.exp(alone), atol=0.01)


def test_a_saved_encoding_serves_only_the_model_that_made_it(network):
    encoding = network.encode(sound("en-again"))
    saved = encoding.to_bytes("one")
    np.testing.assert_array_equal(Encoding.from_bytes(saved, "one").states, encoding.states)
    assert Encoding.from_bytes(saved, "another") is None
