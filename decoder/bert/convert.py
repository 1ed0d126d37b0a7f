"""Turns a transformers BERT checkpoint into an ONNX graph."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer

from decoder.graph_builder import GELU_ZERO, GraphBuilder, Quantized, ints


class BertGraph(GraphBuilder):
    def __init__(self, bert: Any) -> None:
        super().__init__()
        config = self._config = bert.config
        if config.model_type != "bert" or config.hidden_act != "gelu":
            raise ValueError(f"it is a {config.model_type} model, and only BERT is supported")
        self._weights = {name: tensor.numpy() for name, tensor in bert.float().state_dict().items()}
        tokens = self.input("tokens", np.int64, ["texts", "length"])
        mask = self.input("mask", np.int32, ["texts", "length"])
        x = self._norm(self._embed(tokens), "embeddings")
        for index in range(config.num_hidden_layers):
            layer, rows = f"encoder.layer.{index}", self.quantize(x)
            qkv = [
                self._dense(rows, f"{layer}.attention.self.{p}") for p in ("query", "key", "value")
            ]
            heads = config.num_attention_heads
            attended = self.op("MultiHeadAttention", *qkv, "", mask, num_heads=heads)
            x = self._add(x, self.quantize(attended), f"{layer}.attention.output")
            hidden = self.op("Gelu", self._dense(self.quantize(x), f"{layer}.intermediate.dense"))
            x = self._add(x, self.quantize(hidden, GELU_ZERO), f"{layer}.output")
        self.states = x

    def _embed(self, tokens: str) -> str:
        words, positions, kinds = (
            self._weights[f"embeddings.{part}_embeddings.weight"]
            for part in ("word", "position", "token_type")
        )
        x = self.op(
            "Cast", self.op("Gather", words.astype(np.float16), tokens), to=TensorProto.FLOAT
        )
        length = self.op("Shape", tokens, start=1, end=2)
        return self.op("Add", x, self.op("Slice", positions + kinds[0], ints(0), length))

    def _dense(self, x: Quantized, name: str) -> str:
        return self.linear(x, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _add(self, x: str, update: Quantized, name: str) -> str:
        return self._norm(self.op("Add", x, self._dense(update, f"{name}.dense")), name)

    def _norm(self, x: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, gain, bias, epsilon=self._config.layer_norm_eps)


def convert_tagger(checkpoint: Path, target: Path) -> None:
    model = AutoModelForTokenClassification.from_pretrained(checkpoint).float()
    graph, head = BertGraph(model.base_model), model.classifier.state_dict()
    product = graph.op("MatMul", graph.states, head["weight"].numpy().T)
    chances = graph.op("Softmax", graph.op("Add", product, head["bias"].numpy()), axis=-1)
    labels = [label for _, label in sorted(model.config.id2label.items())]
    (target / "labels.json").write_text(json.dumps(labels))
    _save(graph, chances, checkpoint, target)


def convert_embedder(checkpoint: Path, target: Path) -> None:
    graph = BertGraph(AutoModel.from_pretrained(checkpoint))
    _save(graph, graph.states, checkpoint, target)


def _save(graph: BertGraph, result: str, checkpoint: Path, target: Path) -> None:
    graph.output("result", np.float32, result)
    graph.save(target / "bert.onnx")
    AutoTokenizer.from_pretrained(checkpoint).save_pretrained(target)
