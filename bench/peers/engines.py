"""Runs a PyTorch module in an inference engine, on one thread, in each way that we know to try."""

import logging
import os
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", NNCF_CI="1")

import onnxruntime as ort
import torch

from workload import Array

Feed = dict[str, Array]
Run = Callable[[Feed], object]

ort.disable_telemetry_events()
ort.set_default_logger_severity(3)
warnings.simplefilter("ignore")
logging.disable(logging.ERROR)


def made(path: Path, make: Callable[[Path], object]) -> Path:
    """The path, once it exists. Converting a large model takes a minute, so the result is kept."""
    if not path.exists():
        draft = path.with_name("draft" + path.suffix)
        with redirect_stdout(sys.stderr):
            make(draft)
        draft.rename(path)
    return path


def export(module: Callable[[], Any], sample: Feed, path: Path) -> Path:
    """The first two axes of each input, the batch and the length, may vary."""
    inputs = tuple(map(torch.from_numpy, sample.values()))
    axes = {name: {0: "batch", 1: "length"} for name in sample}
    options = {"dynamo": False, "input_names": list(sample), "dynamic_axes": axes}
    return made(path, lambda draft: torch.onnx.export(module().eval(), inputs, draft, **options))


def in_int8(model: Path) -> Path:
    """Without reduce_range, ONNX Runtime's sums may saturate on AVX2."""
    from onnx import TensorProto
    from onnxruntime.quantization import QuantType, quantize_dynamic

    options = {
        "op_types_to_quantize": ["MatMul", "Attention", "LSTM"],
        "weight_type": QuantType.QInt8,
        "per_channel": True,
        "reduce_range": True,
        "extra_options": {"DefaultTensorType": TensorProto.FLOAT},
    }
    path = model.with_stem(model.stem + "-int8")
    return made(path, lambda draft: quantize_dynamic(model, draft, **options))


def onnx_runtime(model: Path) -> Run:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda feed: session.run(None, feed)


def openvino(model: Path, calibration: Sequence[Feed] = ()) -> Run:
    """Given some inputs, NNCF first quantizes the model, with fixed ranges from those."""
    import openvino as ov

    core = ov.Core()
    graph = core.read_model(model)
    if calibration:
        import nncf

        with redirect_stdout(sys.stderr):
            graph = nncf.quantize(
                graph,
                nncf.Dataset(calibration),
                model_type=nncf.ModelType.TRANSFORMER,
                subset_size=len(calibration),
            )
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    return lambda feed: request.infer(feed, share_inputs=True)


def seconds_of(run: Callable[[Any], object], work: Sequence[Any]) -> float:
    start = time.perf_counter()
    for item in work:
        run(item)
    return time.perf_counter() - start
