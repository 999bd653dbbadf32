"""The ways in which an exported script can run a case."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from harness import (
    CHANNELS_LAST,
    Case,
    Iteration,
    Unsupported,
    Workload,
)

# Variants. Each prepares a function that runs one iteration and returns the outputs.


def prepare_eager(work: Workload) -> Iteration:
    return work.iteration_of(work.model.forward)


def prepare_compile(work: Workload) -> Iteration:
    return work.iteration_of(work.compiled)


def prepare_script(work: Workload) -> Iteration:
    if not hasattr(torch.jit, "optimize_for_inference"):
        raise Unsupported("this PyTorch has no TorchScript")
    if work.case.trains:
        raise Unsupported("TorchScript does not trace a backward pass")
    if work.case.state:
        raise Unsupported("TorchScript would freeze what the case updates")
    traced = torch.jit.trace(work.model, tuple(work.inputs), check_trace=False)
    if work.case.mode == "frozen":
        traced = torch.jit.optimize_for_inference(traced)
    for _ in range(2):  # TorchScript profiles the first calls, and then optimises.
        traced(*work.inputs)
    return lambda: traced(*work.inputs)


def capture(work: Workload, prepare_captured: Callable[[Workload], Iteration]) -> Iteration:
    if not work.case.on_one_gpu:
        raise Unsupported("a CUDA graph needs the whole case on one GPU")
    iteration = prepare_captured(work)
    # PyTorch's own stream for captures stays on whichever GPU was the first to need it.
    stream = torch.cuda.Stream(work.case.gpus[0])
    work.wait()
    with torch.cuda.stream(stream):  # Libraries must start on this stream before the capture.
        for _ in range(3):
            iteration()
    work.wait()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        outputs = iteration()

    # The graph holds only addresses, so the argument keeps the tensors behind them alive.
    def replay(_captured: Iteration = iteration) -> Sequence[torch.Tensor]:
        graph.replay()
        return outputs

    return replay


def prepare_graph(work: Workload) -> Iteration:
    return capture(work, prepare_eager)


def prepare_compile_graph(work: Workload) -> Iteration:
    """Unlike the mode `reduce-overhead`, it copies no input and checks no guard in a replay."""
    return capture(work, prepare_compile)


def write_onnx(work: Workload, names: list[str], folder: str) -> str:
    if work.case.trains:
        raise Unsupported("an ONNX model has no backward pass")
    if work.case.state:
        raise Unsupported("an ONNX model cannot update its weights")
    path, inputs = f"{folder}/model.onnx", tuple(work.inputs)
    try:  # The older exporter is much quicker, but lacks some ops.
        torch.onnx.export(work.model, inputs, path, input_names=names, dynamo=False)
    except Exception:
        try:
            torch.onnx.export(
                work.model, inputs, path, input_names=names, dynamo=True, verbose=False
            )
        except torch.onnx.OnnxExporterError as error:
            raise Unsupported("PyTorch cannot write its ops as ONNX") from error
    return path


def prepare_openvino(work: Workload) -> Iteration:
    try:
        import openvino
    except ImportError as error:
        raise Unsupported("it needs the packages openvino and onnx") from error
    if work.case.gpus or set(work.case.dtypes) - {"f32", "bool", "i32", "i64"}:
        raise Unsupported("OpenVINO is compared in f32 on the CPU")
    names = [f"input_{i}" for i in range(len(work.inputs))]
    # Unless it is told otherwise, it calculates in bf16 where the CPU can.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    threads = {"INFERENCE_NUM_THREADS": work.threads, "ENABLE_HYPER_THREADING": True}
    with tempfile.TemporaryDirectory() as folder:
        model = openvino.compile_model(write_onnx(work, names, folder), "CPU", settings | threads)
    request = model.create_infer_request()
    for port in model.inputs:
        values = work.inputs[names.index(min(port.names & set(names)))].numpy()
        request.set_tensor(port, openvino.Tensor(values, shared_memory=values.ndim > 0))
    request.infer()
    outputs = [torch.from_numpy(request.get_tensor(port).data) for port in model.outputs]

    def run() -> Sequence[torch.Tensor]:
        request.infer(share_outputs=True)
        return outputs

    return run


def open_onnx_session(work: Workload, names: list[str]) -> Any:
    try:
        import onnxruntime as ort
    except ImportError as error:
        raise Unsupported("it needs the packages onnxruntime, onnx and onnxscript") from error
    provider: Any = "CPUExecutionProvider"
    if work.case.gpus:
        if "CUDAExecutionProvider" not in ort.get_available_providers():
            raise Unsupported("this ONNX Runtime has no CUDA provider")
        index, tf32 = torch.device(work.case.gpus[0]).index, int("tf32" in work.case.dtypes)
        provider = ("CUDAExecutionProvider", {"device_id": index, "use_tf32": tf32})
    elif "bf16" in work.case.dtypes:
        raise Unsupported("ONNX Runtime has no bf16 arithmetic on a CPU")
    options = ort.SessionOptions()
    options.intra_op_num_threads = work.threads
    options.log_severity_level = 3
    with tempfile.TemporaryDirectory() as folder:
        path = write_onnx(work, names, folder)
        try:
            return ort.InferenceSession(path, options, providers=[provider])
        except ort.capi.onnxruntime_pybind11_state.NotImplemented as error:
            raise Unsupported(str(error)) from error


def prepare_onnx(work: Workload) -> Iteration:
    if len(work.case.devices) != 1:
        raise Unsupported("ONNX Runtime needs the whole case on one device")
    names = [f"input_{i}" for i in range(len(work.inputs))]
    session = open_onnx_session(work, names)
    outputs = [torch.empty_like(output) for output in work.model(*work.inputs)]
    onnx_types = {torch.float32: 1, torch.float16: 10, torch.float64: 11, torch.bfloat16: 16}
    onnx_types |= {torch.int32: 6, torch.int64: 7, torch.bool: 9, torch.uint8: 2, torch.int8: 3}

    def address(tensor: torch.Tensor) -> tuple[Any, ...]:
        place = (tensor.device.type, tensor.device.index or 0)
        return *place, onnx_types[tensor.dtype], list(tensor.shape), tensor.data_ptr()

    binding = session.io_binding()
    for each in session.get_inputs():
        binding.bind_input(each.name, *address(work.inputs[names.index(each.name)]))
    for each, output in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_output(each.name, *address(output))
    work.wait()

    must_wait = work.case.timing.has_untimed_work  # ONNX Runtime has a stream of its own.

    def run() -> Sequence[torch.Tensor]:
        if must_wait:
            work.wait()
        session.run_with_iobinding(binding)
        return outputs

    return run


VARIANTS = {
    "eager": prepare_eager,
    "compile": prepare_compile,
    "script": prepare_script,
    "graph": prepare_graph,
    "onnx": prepare_onnx,
    "compile-graph": prepare_compile_graph,
    "openvino": prepare_openvino,
}
# ONNX Runtime and OpenVINO choose their own layouts.
CHANNELS_LAST_VARIANTS = [
    name + CHANNELS_LAST for name in VARIANTS if name not in ("onnx", "openvino")
]


def variants_of(case: Case) -> list[str]:
    return [*VARIANTS, *(CHANNELS_LAST_VARIANTS if case.has_filters else [])]


def prepare(work: Workload, variant: str) -> Iteration:
    work = work.laid_out_for(variant)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if "causal_mask" in work.model.forward.__code__.co_names:
            prepare_eager(work)()
        iteration = VARIANTS[variant.removesuffix(CHANNELS_LAST)](work)
        iteration()
    work.wait()
    return iteration
