"""Opens graphs under ONNX Runtime or OpenVINO."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import onnxruntime as ort
from numpy.typing import NDArray

Runtime = Literal["onnxruntime", "openvino"]
Graph = Callable[[dict[str, NDArray[Any]]], list[NDArray[Any]]]
# OpenVINO, and oneDNN under it, each keep 2 MB of kernels for every length of input that they meet.
KERNELS_KEPT = 40


def open_session(path: Path, threads: int) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Sessions take turns, so an idle one's threads must not spin on the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # That fusion would come before the one that makes a product 8-bit, and prevent it.
    return ort.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers=["MatMulAddFusion"]
    )


def open_graph(path: Path, threads: int, runtime: Runtime) -> Graph:
    if runtime == "onnxruntime":
        session = open_session(path, threads)
        return lambda inputs: list(session.run(None, inputs))
    os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = str(KERNELS_KEPT)
    import openvino

    options = {
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": KERNELS_KEPT,
    }
    request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
    return lambda inputs: list(request.infer(inputs).to_tuple())
