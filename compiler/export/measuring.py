"""How an exported script times a case, and compares its outputs with benchc's."""

from __future__ import annotations

import math
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import (
    Iteration,
    Unsupported,
    Workload,
)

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
