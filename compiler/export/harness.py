"""A benchmark in PyTorch, written by `benchc export`. It needs only PyTorch 2.5 and NumPy.

    python THIS.py                   times every case in eager PyTorch
    python THIS.py --variant all     also compiled, channels-last, as CUDA graphs and as ONNX
    python THIS.py --compare DIR     compares with what `benchc run --save DIR` wrote

Times are medians per iteration, and rates use benchc's FLOP counts. Random inputs follow the same
distributions as benchc's, but are not the same numbers unless they are loaded.
"""

from __future__ import annotations

import argparse
import copy
import ctypes
import json
import math
import os
import re
import statistics
import sys
import tempfile
import time
import types
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F  # noqa: F401 (the models use it)


class Model(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Takes a case's `tensor` declarations as arguments, and holds the others as buffers."""

    def __init__(self) -> None:
        super().__init__()
        self.dense_masks: dict[str, torch.Tensor] = {}
        self.eager_masks: dict[str, torch.Tensor] = {}
        self.steps: list[Callable[..., None]] = []

    def causal_mask(self, kind: str, *qkv: torch.Tensor, window: int = 0) -> torch.Tensor:
        """Aligns the last query with the last key. An untimed eager iteration makes each kind."""
        # A tracer would take an implicit mask for an ordinary tensor.
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return self.dense_masks[kind]
        if kind not in self.eager_masks:
            dense = self.dense_masks[kind] = dense_causal_mask(qkv[0], qkv[1], window)
            implicit = None if window else implicit_causal_mask(*qkv)
            self.eager_masks[kind] = dense if implicit is None else implicit
        return self.eager_masks[kind]


# THE CASES GO HERE


@dataclass(frozen=True)
class Declared:
    """A `tensor`, `weight` or `buffer` on one device. Its copies on others share the ordinal."""

    role: str
    name: str
    ordinal: int
    dtype: torch.dtype
    shape: list[int]
    device: str
    initializer: tuple[Any, ...]
    variable: str
    is_state: bool = False
    has_gradient: bool = False
    convert: Callable[[torch.Tensor], torch.Tensor] | None = None
    """It makes a quantised tensor of f32 values."""

    @property
    def file_stem(self) -> str:
        return f"{self.ordinal:03}_{self.name}"


@dataclass(frozen=True)
class Timing:
    iterations: int | None = None
    duration: float | None = None
    work: float | None = None
    noise: float = 0.01
    timeout: float = 5.0
    warmup_iterations: int | None = None
    warmup_seconds: float | None = None
    repeat: int = 1
    sync: str = "batch"
    cache: str = "warm"
    inputs: str = "fixed"

    @property
    def has_untimed_work(self) -> bool:
        return self.cache == "cold" or self.inputs == "fresh"


@dataclass(frozen=True)
class Case:
    label: str
    skip: str | None = None
    model: Callable[[], Model] = Model
    declarations: list[Declared] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)
    flop: int = 0
    items: int = 1
    mode: str = "frozen"
    graph: bool = False
    autotune: bool = False
    threads: int | None = None
    timing: Timing = Timing()
    is_random: bool = False
    trains: bool = False
    optimizers: list[Callable[[Model], Callable[..., None]]] = field(default_factory=list)

    @property
    def gpus(self) -> list[str]:
        return [device for device in self.devices if device != "cpu"]

    @property
    def on_one_gpu(self) -> bool:
        return len(self.devices) == len(self.gpus) == 1

    @property
    def clock(self) -> str:
        return "device" if self.on_one_gpu and self.timing.sync == "batch" else "wall"

    @property
    def state(self) -> list[Declared]:
        return [each for each in self.declarations if each.is_state]

    @property
    def has_filters(self) -> bool:
        return any(each.role != "tensor" and len(each.shape) == 4 for each in self.declarations)


class Unsupported(Exception):
    """A variant or a device cannot run a case by nature."""


# Tensors


@cache
def model_tensors(path: str) -> dict[str, Any]:
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    constants = {
        node.output[0]: each.t for node in graph.node for each in node.attribute if each.t.data_type
    }
    return constants | {each.name: each for each in graph.initializer}


def model_tensor(path: str, name: str) -> Any:
    from onnx import numpy_helper

    return numpy_helper.to_array(copy.copy(model_tensors(path)[name]), str(Path(path).parent))


def fill(tensor: torch.Tensor, initializer: tuple[Any, ...], seed: int) -> None:
    kind, *arguments = initializer
    if kind == "load":
        array = np.load(arguments[0])
        if list(array.shape) != list(tensor.shape):
            raise ValueError(f"{arguments[0]} has shape {array.shape}, not {tuple(tensor.shape)}")
        tensor.copy_(torch.from_numpy(array.astype(array.dtype.newbyteorder("="))))
    elif kind == "model":
        values = model_tensor(*arguments).astype(np.float64)
        tensor.copy_(torch.from_numpy(values).reshape(tensor.shape))
    elif kind == "full":
        tensor.copy_(torch.tensor(arguments[0], dtype=torch.float64))
    elif kind == "random":
        generator = torch.Generator().manual_seed(seed % 2**63)
        tensor.copy_(torch.randint(*arguments, tensor.shape, generator=generator))
    else:
        # Drawn on the CPU in f32, so that every device and dtype gets the same values.
        generator = torch.Generator().manual_seed(seed % 2**63)
        # The width of a range near the largest f32 number fits only in f64.
        huge = max(map(abs, arguments)) > torch.finfo(torch.float32).max / 16
        values = torch.empty(tensor.shape, dtype=torch.float64 if huge else torch.float32)
        tensor.copy_(getattr(values, f"{kind}_")(*arguments, generator=generator))


def dense_causal_mask(q: torch.Tensor, k: torch.Tensor, window: int) -> torch.Tensor:
    """PyTorch would convert a boolean mask in each call, and on a GPU pad unaligned rows."""
    queries, keys = q.shape[2], k.shape[2]
    columns = math.ceil(keys / 16) * 16 if q.is_cuda else keys
    mask = torch.full((queries, columns), -math.inf, dtype=q.dtype, device=q.device)
    too_early = mask.tril(keys - queries - window) if window else 0
    return (mask.triu(keys - queries + 1) + too_early)[:, :keys]


def both_masks(causal: torch.Tensor, given: torch.Tensor) -> torch.Tensor:
    return torch.where(given, causal, -math.inf) if given.dtype == torch.bool else causal + given


def implicit_causal_mask(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor | None:
    """Two kernels need no mask in memory. For any other, this would build one in each call."""
    if not q.is_cuda:
        return None
    from torch.nn.attention.bias import causal_lower_right

    cuda = torch.backends.cuda
    call = cuda.SDPAParams(q, k, v, None, 0.0, False, q.shape[1] != k.shape[1])
    if cuda.can_use_flash_attention(call) or cuda.can_use_efficient_attention(call):
        return causal_lower_right(q.shape[2], k.shape[2])
    return None


SYSTEM_CPUS = Path("/sys/devices/system/cpu")


def eviction_bytes(device: str, threads: int) -> int:
    """Several times the caches, as in benchc, since they do not always drop their oldest line."""
    if device != "cpu":
        return 2 * int(torch.cuda.get_device_properties(device).L2_cache_size)
    # A large processor has several last-level caches, which differ in the cores that share them.
    levels: dict[int, dict[str, int]] = {}
    for size in SYSTEM_CPUS.glob("cpu[0-9]*/cache/index*/size"):
        caches = levels.setdefault(int(size.with_name("level").read_text()), {})
        sharers = size.with_name("shared_cpu_list").read_text()
        caches[sharers] = int(size.read_text().strip().rstrip("K")) * 1024
    if 2 not in levels:
        return 512 * 2**20
    last = sorted(levels[max(levels)].values())[-threads:]
    return 3 * (sum(last) + threads * max(levels[2].values()))


def use_precision_of_benchc(case: Case) -> None:
    matmul = torch.backends.cuda.matmul
    # PyTorch chooses TF32 for a whole process, and by default does so for convolutions.
    matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = "tf32" in case.dtypes
    # No partial sum may be rounded to 16 bits.
    matmul.allow_fp16_reduced_precision_reduction = False
    matmul.allow_bf16_reduced_precision_reduction = False
    if hasattr(matmul, "allow_fp16_accumulation"):
        matmul.allow_fp16_accumulation = False
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(False)


def default_threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(usable_cores(), int(asked) if asked.isdigit() and int(asked) else sys.maxsize)


def siblings_of(hardware_thread: int) -> str:
    file = SYSTEM_CPUS / f"cpu{hardware_thread}/topology/thread_siblings_list"
    return file.read_text() if file.exists() else str(hardware_thread)


def usable_cores() -> int:
    """Counts physical cores, as benchc does."""
    cores = len({siblings_of(number) for number in os.sched_getaffinity(0)})
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, int(quota) // int(period)))
    except (OSError, ValueError):
        return cores


class Workload:
    """A case with its tensors in place."""

    def __init__(self, case: Case, seed: int = 0, saved: Path | None = None) -> None:
        if case.skip is not None:
            raise Unsupported(case.skip)
        if not case.gpus and (case.graph or "tf32" in case.dtypes):
            raise Unsupported(f"{'a graph' if case.graph else 'tf32'} needs a GPU")
        self.case = case
        self.threads = case.threads or default_threads()
        torch.set_grad_enabled(False)
        torch.set_num_threads(self.threads)
        use_precision_of_benchc(case)
        torch.backends.cudnn.benchmark = case.autotune
        if case.gpus:  # Streams, events and pinned memory belong to the current GPU.
            torch.cuda.set_device(case.gpus[0])
        if "torch._dynamo" in sys.modules:  # It holds on to the weights of earlier cases.
            torch.compiler.reset()

        self.model = case.model().eval()
        self.inputs: list[torch.Tensor] = []
        self.random_inputs: list[tuple[torch.Tensor, Declared]] = []
        for each in case.declarations:
            initializer = each.initializer
            if saved is not None:
                initializer = ("load", saved / "inputs" / f"{each.file_stem}.npy")
            pinned = each.device == "cpu" and bool(case.gpus)
            tensor = torch.empty(each.shape, dtype=each.dtype, device=each.device)
            tensor = tensor.pin_memory() if pinned else tensor
            values = tensor if each.convert is None else torch.empty(each.shape)
            fill(values, initializer, seed * 1_000_003 + each.ordinal)
            if each.convert is not None:
                tensor.copy_(each.convert(values))
            tensor.requires_grad_(each.has_gradient)
            if each.role != "tensor":
                self.model.register_buffer(each.variable, tensor)
                continue
            self.inputs.append(tensor)
            if each.initializer[0] in ("normal", "uniform", "random"):
                self.random_inputs.append((tensor, each))
        if hasattr(self.model, "setup"):
            self.model.setup()
        self.model.steps = [optimizer(self.model) for optimizer in case.optimizers]
        self.first_state = [self.model.get_buffer(each.variable).clone() for each in case.state]
        self.evictors: list[torch.Tensor] = []
        if case.timing.cache == "cold":
            self.evictors = [
                torch.ones(eviction_bytes(device, self.threads) // 4, device=device)
                for device in case.devices
            ]

    @cached_property
    def channels_last(self) -> Workload:
        """Only the filters change. Inputs and outputs are converted on the clock, as in benchc."""
        if not self.case.has_filters:
            raise Unsupported("the case has no weight of rank 4")
        other = copy.copy(self)
        vars(other).pop("compiled", None)
        other.model = self.case.model().eval()
        for name, tensor in self.model.named_buffers():
            if tensor.dim() == 4:
                copied = tensor.clone(memory_format=torch.channels_last)
                tensor = copied.requires_grad_(tensor.requires_grad)
            other.model.register_buffer(name, tensor)
        other.model.steps = [optimizer(other.model) for optimizer in self.case.optimizers]
        return other

    def laid_out_for(self, variant: str) -> Workload:
        return self.channels_last if variant.endswith(CHANNELS_LAST) else self

    @cached_property
    def compiled(self) -> Callable[..., Sequence[torch.Tensor]]:
        # PyTorch files what it compiled under the code object, so each layout needs its own.
        forward = type(self.model).forward
        own_forward = types.FunctionType(forward.__code__.replace(), forward.__globals__)
        trains = self.case.trains
        freezes = self.case.mode == "frozen" and not trains
        # The call that starts the backward pass ends a graph. That pass is compiled too.
        compiled: Callable[..., Sequence[torch.Tensor]] = torch.compile(
            types.MethodType(own_forward, self.model), dynamic=False, fullgraph=not trains
        )
        with torch._inductor.config.patch(
            {"freezing": freezes, "max_autotune": self.case.autotune}
        ):
            self.iteration_of(compiled)()
        return compiled

    def iteration_of(self, forward: Callable[..., Sequence[torch.Tensor]]) -> Iteration:
        if self.case.trains:
            forward = torch.enable_grad()(forward)
        return lambda: forward(*self.inputs)

    def wait(self) -> None:
        for device in self.case.gpus:
            torch.cuda.synchronize(device)

    def reset_state(self) -> None:
        for each, values in zip(self.case.state, self.first_state, strict=True):
            self.model.get_buffer(each.variable).copy_(values)
        self.wait()

    def between_iterations(self) -> None:
        if self.case.timing.inputs == "fresh":
            for tensor, each in self.random_inputs:
                kind, *arguments = each.initializer
                values = tensor if each.convert is None else tensor.float()
                getattr(values, f"{kind}_")(*arguments)
                if each.convert is not None:
                    tensor.copy_(each.convert(values))
        for evictor in self.evictors:
            evictor.sum()  # After a write, the timed work would pay for the dirty lines.


# Variants. Each prepares a function that runs one iteration and returns the outputs.

Iteration = Callable[[], Sequence[torch.Tensor]]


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
CHANNELS_LAST = "-nhwc"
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


# Timing


def time_batch(work: Workload, iteration: Iteration, count: int) -> float:
    work.between_iterations()
    if work.case.clock == "device":
        first, last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        first.record()
        for _ in range(count):
            iteration()
        last.record()
        last.synchronize()
        return float(first.elapsed_time(last)) / 1e3
    work.wait()
    start = time.perf_counter()
    for _ in range(count):
        iteration()
    work.wait()
    return time.perf_counter() - start


def median_is_known(samples: list[float], noise: float) -> bool:
    """Whether the half-width of the median's 95% interval is within `noise` of it."""
    ordered, count = sorted(samples), len(samples)
    outside = max(0, math.floor((count - 1.96 * math.sqrt(count)) / 2) - 1)
    half_width = (ordered[-1 - outside] - ordered[outside]) / 2
    return count >= 10 and half_width <= noise * statistics.median(ordered)


def warm_up(work: Workload, iteration: Iteration) -> None:
    timing = work.case.timing
    for _ in range(timing.warmup_iterations or 0):
        time_batch(work, iteration, 1)
    if timing.warmup_iterations is None:
        seconds = 0.25 if timing.warmup_seconds is None else timing.warmup_seconds
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            time_batch(work, iteration, 1)


def time_round(work: Workload, iteration: Iteration) -> tuple[list[float], int]:
    """Seconds per iteration of each batch, and the number of iterations."""
    case, timing = work.case, work.case.timing
    limit: float = timing.iterations or math.inf
    if timing.work is not None:
        limit = math.ceil(timing.work / max(case.flop, 1))
    one_at_a_time = timing.sync == "each" or timing.has_untimed_work
    # Long enough to hide the clock, and on a GPU the wait that ends a batch.
    batch_seconds = 10e-3 if case.gpus else 1e-3
    samples: list[float] = []
    done, total, batch, next_look = 0, 0.0, 1, 0.25
    start = time.perf_counter()
    while done < limit and total < (timing.duration or math.inf):
        count = int(min(batch, limit - done))
        seconds = time_batch(work, iteration, count)
        samples.append(seconds / count)
        done, total = done + count, total + seconds
        if not one_at_a_time:
            batch = max(1, min(8 * batch, int(batch_seconds / samples[-1])))
        if limit == math.inf and timing.duration is None:
            elapsed = time.perf_counter() - start
            if elapsed >= timing.timeout:
                break
            if elapsed >= next_look:
                next_look = elapsed * 1.25
                if median_is_known(samples, timing.noise):
                    break
    return samples, done


def measure(work: Workload, iteration: Iteration) -> dict[str, Any]:
    samples: list[float] = []
    iterations = 0
    for _ in range(work.case.timing.repeat):
        warm_up(work, iteration)
        work.reset_state()
        more, count = time_round(work, iteration)
        samples, iterations = samples + more, iterations + count
    median = statistics.median(samples)
    return {
        "threads": work.threads,
        "iterations": iterations,
        "clock": work.case.clock,
        "seconds": {"median": median, "min": min(samples), "max": max(samples)},
        "flops": work.case.flop / median,
        "items_per_second": work.case.items / median,
    }


# Comparing

# For the least precise dtype of a case. The two sides round at different points, so these allow
# 16 roundings of a short type, and the error of a long sum in the others.
TOLERANCES = {"f64": 1e-11, "f32": 1e-4, "tf32": 2**-7, "f16": 2**-7, "bf16": 2**-4}


def difference(actual: torch.Tensor, expected: torch.Tensor) -> float:
    """The largest of any element, relative to that element's size plus the typical size."""
    if not actual.is_floating_point():
        return 0.0 if torch.equal(actual.cpu(), expected) else math.inf
    actual, expected = actual.cpu().double(), expected.cpu().double()
    if actual.shape != expected.shape or not torch.equal(actual.isfinite(), expected.isfinite()):
        return math.inf
    actual, expected = actual[expected.isfinite()], expected[expected.isfinite()]
    if expected.numel() == 0:
        return 0.0
    scale = expected.abs() + expected.square().mean().sqrt() + sys.float_info.min
    return float(((actual - expected).abs() / scale).max())


def compare(work: Workload, iteration: Iteration, saved: Path) -> dict[str, Any]:
    if work.case.is_random:
        raise Unsupported("PyTorch's dropout draws other masks")
    tolerance = max(TOLERANCES.get(dtype, 0.0) for dtype in work.case.dtypes)
    work.reset_state()
    outputs = zip(work.case.outputs, iteration(), strict=True)
    results = [(f"output '{name}'", f"outputs/{name}", tensor) for name, tensor in outputs]
    for each in work.case.state:
        tensor = work.model.get_buffer(each.variable)
        results.append((f"{each.role} '{each.name}'", f"updated/{each.file_stem}", tensor))
    size, worst = max(
        (difference(tensor, torch.from_numpy(np.load(saved / f"{file}.npy"))), name)
        for name, file, tensor in results
    )
    matches = size <= tolerance
    verdict = "outputs match" if matches else f"{worst} differs"
    return {
        "status": "ok" if matches else "failed",
        "reason": f"{verdict}: difference {size:.1e}, tolerance {tolerance:.1e}",
    }


# Libraries


def loaded_library(stem: str) -> Path | None:
    """The file that this process uses, whichever way the loader found it."""
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    found = re.search(rf" (/.*/{stem}\.so[.\d]*)$", maps, re.MULTILINE)
    return Path(found[1]) if found else None


def library_versions() -> dict[str, str]:
    versions = {"torch": str(torch.__version__)}
    for name in ("triton", "onnxruntime"):
        if hasattr(sys.modules.get(name), "__version__"):
            versions[name] = sys.modules[name].__version__
    for name, pattern in [("MKL", r"Library Version ([\d.]+)"), ("oneDNN", r"DNN v([\d.]+)")]:
        if found := re.search(pattern, torch.__config__.show()):
            versions[name] = found[1]
    if torch.version.cuda:
        versions["CUDA"] = torch.version.cuda
    for name, prefix in [("cuBLASLt", "cublasLt"), ("cuDNN", "cudnn")]:
        if path := loaded_library(f"lib{prefix}"):
            number = getattr(ctypes.CDLL(str(path)), f"{prefix}GetVersion")()
            major, rest = divmod(number, 10000 if number >= 10000 else 1000)
            versions[name] = f"{major}.{rest // 100}.{rest % 100}"
    return versions


# The command


def run_variant(case: Case, variant: str, options: argparse.Namespace) -> dict[str, Any]:
    try:
        work = Workload(case, options.seed, options.compare or options.load)
        start = time.perf_counter()
        iteration = prepare(work, variant)
        setup = time.perf_counter() - start
        work = work.laid_out_for(variant)
        if options.compare:
            return compare(work, iteration, options.compare)
        return {"status": "ok", "setup_seconds": setup, **measure(work, iteration)}
    except Unsupported as reason:
        return {"status": "skipped", "reason": str(reason)}
    except Exception as error:  # The other variants and cases still run.
        return {"status": "failed", "reason": f"{type(error).__name__}: {error}"}


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def describe(result: dict[str, Any]) -> str:
    if "seconds" not in result:
        return f"{result['status']}: {printable(result['reason'].splitlines()[0])}"
    return (
        f"{result['seconds']['median'] * 1e3:11.4f} ms {result['flops'] / 1e9:11.2f} GFLOPS"
        f" {result['items_per_second']:12.2f} items/s   {result['iterations']} iterations,"
        f" set-up {result['setup_seconds']:.2f} s"
    )


def parse_options(cases: list[Case], arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    variants = [*VARIANTS, *CHANNELS_LAST_VARIANTS, "all"]
    add("--variant", action="append", choices=variants, help="may be repeated")
    add("--case", type=int, choices=range(len(cases)), metavar="N", help="only this, from 0")
    add("--load", type=Path, metavar="DIR", help="time with the inputs of a --save folder")
    add("--compare", type=Path, metavar="DIR", help="compare with its outputs, and time nothing")
    add("--iterations", type=int, metavar="N", help="replace the stopping rule")
    add("--threads", type=int, metavar="N")
    add("--seed", type=int, default=0, metavar="N")
    add("--json", action="store_true", help="print the results as JSON")
    options = parser.parse_args(arguments)
    if (options.load or options.compare) and options.case is None and len(cases) > 1:
        parser.error("a saved folder holds one case; choose it with --case")
    if any(count is not None and count < 1 for count in (options.iterations, options.threads)):
        parser.error("--iterations and --threads must be at least 1")
    return options


def main(cases: list[Case], arguments: list[str] | None = None) -> int:
    options = parse_options(cases, arguments)
    results = []
    for index, written in enumerate(cases):
        if options.case not in (None, index):
            continue
        case = replace(written, threads=options.threads or written.threads)
        if options.iterations:
            timing = replace(case.timing, iterations=options.iterations, duration=None, work=None)
            case = replace(case, timing=timing)
        variants = options.variant or ["graph" if case.graph else "eager"]
        if not options.json:
            print(f"case {index}: {printable(case.label)}")
        variants = variants_of(case) if "all" in variants else variants
        width = max(8, *(len(variant) + 1 for variant in variants))
        for variant in variants:
            result = run_variant(case, variant, options)
            results.append({"case": case.label, "variant": variant, **result})
            if not options.json:
                print(f"  {variant:{width}}{describe(result)}", flush=True)
    versions = library_versions()
    if options.json:
        report = {"torch": torch.__version__, "libraries": versions, "results": results}
        print(json.dumps(report, indent=1))
    else:
        print("libraries:", ", ".join(f"{name} {version}" for name, version in versions.items()))
    statuses = {result["status"] for result in results}
    return 0 if "ok" in statuses and "failed" not in statuses else 1
