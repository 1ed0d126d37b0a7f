"""Turns a transformers Whisper checkpoint into the folder that `Network` loads."""

from pathlib import Path

from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration

from decoder.whisper.graphs import EncoderGraph, MemoryGraph, StepGraph
from decoder.whisper.spec import WhisperSpec


def convert(checkpoint: Path, target: Path) -> None:
    model = WhisperForConditionalGeneration.from_pretrained(checkpoint).float()
    config, generation = model.config, model.generation_config.to_dict()
    if not generation.get("lang_to_id") or not generation.get("alignment_heads"):
        raise ValueError("its generation_config.json lacks lang_to_id or alignment_heads")
    spec = WhisperSpec(
        width=config.d_model,
        heads=config.decoder_attention_heads,
        encoder_layers=config.encoder_layers,
        decoder_layers=config.decoder_layers,
        max_tokens=config.max_target_positions,
        alignment_heads=generation["alignment_heads"],
        suppressed_tokens=generation.get("suppress_tokens") or [],
        languages={tag.strip("<|>"): token for tag, token in generation["lang_to_id"].items()},
        end_token=generation["eos_token_id"],
        start_token=generation["decoder_start_token_id"],
        previous_token=generation["prev_sot_token_id"],
        transcribe_token=generation["task_to_id"]["transcribe"],
        translate_token=generation["task_to_id"]["translate"],
        no_timestamps_token=generation["no_timestamps_token_id"],
    )
    weights = {name: tensor.numpy() for name, tensor in model.model.state_dict().items()}
    mel_filters = WhisperFeatureExtractor.from_pretrained(checkpoint).mel_filters
    EncoderGraph(spec, weights, mel_filters).save(target / "encoder.onnx")
    MemoryGraph(spec, weights).save(target / "memory.onnx")
    StepGraph(spec, weights).save(target / "step.onnx")
    AutoTokenizer.from_pretrained(checkpoint).save_pretrained(target)
    spec.write(target)
