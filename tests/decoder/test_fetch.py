import pytest

from decoder import fetch, store
from decoder.catalog import FAST_SPEECH, missing_models
from decoder.errors import NoModelError
from decoder.settings import DecoderSettings


def test_a_first_start_with_no_network_costs_the_next_one_no_model(tmp_path, monkeypatch):
    def unreachable(name, scratch):
        raise OSError("no route to the hub")

    settings = DecoderSettings(cache_dir=tmp_path, speech_engine="onnxruntime")
    monkeypatch.setattr(fetch, "_convert", lambda role, checkpoint, target: None)
    monkeypatch.setattr(store, "_obtain", unreachable)
    with pytest.raises(NoModelError, match="no route to the hub"):
        fetch.fetch_models(settings, retry=False)
    assert FAST_SPEECH in missing_models(settings)
    monkeypatch.setattr(store, "_obtain", lambda name, scratch: tmp_path)
    fetch.fetch_models(settings, retry=False)
    assert missing_models(settings) == []
