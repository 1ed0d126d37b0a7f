"""Turns a transformers Whisper checkpoint into the folder that `Network` loads."""

from itertools import product
from pathlib import Path

import numpy as np
from transformers import (
    AutoTokenizer,
    GenerationConfig,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

from decoder.whisper.graphs import EncoderGraph, MemoryGraph, StepGraph
from decoder.whisper.rotation import rotated
from decoder.whisper.spec import WhisperSpec


def convert(checkpoint: Path, target: Path) -> None:
    spec = write_spec(checkpoint, target)
    model = WhisperForConditionalGeneration.from_pretrained(checkpoint).float()
    weights = rotated(spec, {name: each.numpy() for name, each in model.model.state_dict().items()})
    mel_filters = WhisperFeatureExtractor(model.config.num_mel_bins).mel_filters
    del model
    np.save(target / "mel_filters.npy", mel_filters.astype(np.float32))
    EncoderGraph(spec, weights).save(target / "encoder.onnx")
    MemoryGraph(spec, weights).save(target / "memory.onnx")
    StepGraph(spec, weights).save(target / "step.onnx")


def write_spec(checkpoint: Path, target: Path) -> WhisperSpec:
    """With the tokenizer: what any engine needs besides the weights."""
    config = WhisperConfig.from_pretrained(checkpoint)
    generation = GenerationConfig.from_pretrained(checkpoint).to_dict()
    if not generation.get("lang_to_id"):
        raise ValueError("it is not multilingual: its generation_config.json lacks lang_to_id")
    # Fine-tuning often drops the list. OpenAI's own code then takes the later half of the layers.
    later_layers = range(config.decoder_layers // 2, config.decoder_layers)
    later_heads = list(product(later_layers, range(config.decoder_attention_heads)))
    spec = WhisperSpec(
        width=config.d_model,
        heads=config.decoder_attention_heads,
        encoder_layers=config.encoder_layers,
        decoder_layers=config.decoder_layers,
        max_tokens=config.max_target_positions,
        alignment_heads=generation.get("alignment_heads") or later_heads,
        suppressed_tokens=generation.get("suppress_tokens") or [],
        languages={tag.strip("<|>"): token for tag, token in generation["lang_to_id"].items()},
        end_token=generation["eos_token_id"],
        start_token=generation["decoder_start_token_id"],
        previous_token=generation["prev_sot_token_id"],
        transcribe_token=generation["task_to_id"]["transcribe"],
        translate_token=generation["task_to_id"]["translate"],
        no_timestamps_token=generation["no_timestamps_token_id"],
    )
    AutoTokenizer.from_pretrained(checkpoint).save_pretrained(target)
    spec.write(target)
    return spec
