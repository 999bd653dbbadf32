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
import torch.nn.functional as F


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


# Runs one iteration, and returns the outputs.
Iteration = Callable[[], Sequence[torch.Tensor]]
# The end of the name of a variant that has channels-last images and filters.
CHANNELS_LAST = "-nhwc"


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
