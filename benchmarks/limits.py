"""How close the encoder is to the processor's arithmetic, and the decoder to the memory's speed."""

import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer

from benchmarks.machine import describe_cpu
from decoder.catalog import speech_model_in_use
from decoder.graph_builder import GraphBuilder, Quantized
from decoder.sessions import Runtime, open_graph
from decoder.settings import DecoderSettings, usable_cores
from decoder.store import ModelStore
from decoder.whisper.features import encoder_input
from decoder.whisper.network import Network
from decoder.whisper.spec import WINDOW_FRAMES

SIDE, ROWS, TOKENS_SO_FAR = 2048, 14, 50


def best_s(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=10))


def operations_per_s(runtime: Runtime, in_8_bits: bool) -> float:
    """Of one large product, which is the most that the runtime gets from the processor."""
    graph, weight = GraphBuilder(), np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    x = graph.input("x", np.float32, [2 * SIDE, SIDE])
    quantized = Quantized(graph.op("QuantizeLinear", x, np.float32(1), np.uint8(128)), 1)
    y = graph.linear(quantized, weight) if in_8_bits else graph.op("MatMul", x, weight)
    graph.output("y", np.float32, graph.op("ReduceMax", y))
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        graph.save(Path(file.name))
        run = open_graph(Path(file.name), usable_cores(), runtime)
    given = {"x": np.ones((2 * SIDE, SIDE), np.float32)}
    return 4 * SIDE**3 / best_s(lambda: run(given))


def bytes_per_s() -> float:
    parts = [np.ones(2**25, np.int64) for _ in range(usable_cores())]
    with ThreadPoolExecutor(len(parts)) as pool:
        return sum(part.nbytes for part in parts) / best_s(lambda: list(pool.map(np.max, parts)))


def main() -> None:
    model = speech_model_in_use(settings := DecoderSettings())
    if not model or model.engine not in ("openvino", "onnxruntime"):
        raise SystemExit("This needs Haystack's own graphs. Run `haystack fetch`.")
    runtime: Runtime = "openvino" if model.engine == "openvino" else "onnxruntime"
    folder = ModelStore(settings.cache_dir).folder(model.stored_as)
    network = Network(folder, usable_cores(), runtime)
    spec, noise = network.spec, np.random.default_rng(0).integers(-999, 999, 480_000, np.int16)
    print(f"{describe_cpu()}\n{model.name} on {runtime}")

    given = encoder_input(noise, np.load(folder / "mel_filters.npy"))
    products = spec.encoder_layers * WINDOW_FRAMES * 24 * spec.width**2
    attention = spec.encoder_layers * 4 * WINDOW_FRAMES**2 * spec.width
    integer, floating = (operations_per_s(runtime, in_8_bits) for in_8_bits in (True, False))
    least_s, took_s = (
        products / integer + attention / floating,
        best_s(lambda: network.encode(given)),
    )
    print(f"At most {integer / 1e12:.2f} T a second in 8 bits, {floating / 1e12:.2f} T in floats")
    print(f"Encoder: {took_s:.3f} s a window, {least_s / took_s:.0%} of the limit")

    memory = network.remember(network.encode(given))
    for row in range(ROWS):
        network.load(row, memory)
        network.feed(range(row, row + 1), [[0] * TOKENS_SO_FAR])
    weights = (14 * spec.decoder_layers * spec.width + spec.end_token) * spec.width
    caches = 2 * spec.decoder_layers * spec.width * (WINDOW_FRAMES + 4 * TOKENS_SO_FAR)
    took_s, most = best_s(lambda: network.feed(range(ROWS), [[0]] * ROWS)), bytes_per_s()
    read = (weights + ROWS * caches) / took_s
    print(f"Decoder: {took_s * 1000:.1f} ms a step of {ROWS} windows, {read / 1e9:.0f} GB a second")
    print(f"That is {read / most:.0%} of the {most / 1e9:.0f} GB that the cores can read")


if __name__ == "__main__":
    typer.run(main)
