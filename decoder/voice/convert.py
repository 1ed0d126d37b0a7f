"""Turns the voice models' checkpoints into the folders that their engines load."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.audio_utils import mel_filter_bank

from decoder.graph_builder import GraphBuilder, ints
from decoder.protocol import SAMPLE_RATE
from decoder.voice import wespeaker
from decoder.voice.encoder import MEL_BANDS, WIDTH
from decoder.voice.spectra import FFT_SIZE

LAYERS = 3


def convert_wespeaker(checkpoint: Path, target: Path) -> None:
    model = next(checkpoint.glob("*.onnx"), None)
    if model is None:
        raise ValueError("it has no ONNX file")
    shutil.copyfile(model, target / "wespeaker.onnx")
    shape = wespeaker.PADDED_SIZE // 2 + 1, wespeaker.MEL_BANDS
    _save_filters(target, *shape, 20, mel_scale="kaldi", triangularize_in_mel_space=True)


def convert_resemblyzer(checkpoint: Path, target: Path) -> None:
    saved = torch.load(checkpoint / "resemblyzer/pretrained.pt", "cpu", weights_only=True)
    weights = {name: tensor.numpy() for name, tensor in saved["model_state"].items()}
    graph = GraphBuilder()
    x = graph.input("mel", np.float32, ["frames", "windows", MEL_BANDS])
    x = first_states = _lstm(graph, x, weights, 0)
    for layer in range(1, LAYERS):
        x = _lstm(graph, x, weights, layer)
    last = graph.op("Gather", x, np.int64(-1))
    product = graph.op("Gemm", last, weights["linear.weight"], weights["linear.bias"], transB=1)
    graph.output("vectors", np.float32, graph.op("Relu", product))
    graph.output("timbres", np.float32, graph.op("ReduceMean", first_states, axes=[0], keepdims=0))
    graph.save(target / "encoder.onnx")
    _save_filters(target, FFT_SIZE // 2 + 1, MEL_BANDS, 0, norm="slaney", mel_scale="slaney")


def _save_filters(target: Path, bins: int, bands: int, lowest_hz: int, **style: Any) -> None:
    filters = mel_filter_bank(bins, bands, lowest_hz, SAMPLE_RATE / 2, SAMPLE_RATE, **style)
    np.save(target / "mel_filters.npy", filters.astype(np.float32))


def _lstm(graph: GraphBuilder, x: str, weights: dict[str, NDArray[Any]], layer: int) -> str:
    def gates(name: str) -> NDArray[Any]:
        entry, forget, cell, output = np.split(weights[f"lstm.{name}_l{layer}"], 4)
        return np.concatenate([entry, output, forget, cell])[None]

    matrices, bias = (gates("weight_ih"), gates("weight_hh")), gates("bias_ih")
    bias = np.hstack([bias, gates("bias_hh")])
    if layer == 0:
        # Its input is power, not its logarithm, and spans far more than 8 bits.
        states = graph.op("LSTM", x, *matrices, bias, hidden_size=WIDTH)
    else:
        scales = [np.abs(matrix).max(axis=2) / np.float32(127) for matrix in matrices]
        packed = [
            np.round(matrix / scale[..., None]).astype(np.int8).transpose(0, 2, 1)
            for matrix, scale in zip(matrices, scales, strict=True)
        ]
        zero = np.zeros((1, 4 * WIDTH), np.int8)
        operands: list[Any] = [x, *packed, bias, *[""] * 4, scales[0], zero, scales[1], zero]
        states = graph.op("DynamicQuantizeLSTM", *operands, hidden_size=WIDTH)
    return graph.op("Squeeze", states, ints(1))
