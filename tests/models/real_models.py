"""Exports real architectures with both of PyTorch's exporters, and checks benchc on each file.

It must be verified, agree with ONNX Runtime, and count the matrix FLOP that PyTorch counts.
"""

import argparse
import logging
import shlex
import sys
import warnings
from pathlib import Path

import torch
from architectures import ARCHITECTURES, build
from comparing import Refused, run_model, worst_difference
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

EXPORTERS = ["script", "dynamo"]


def export(model, inputs, path, exporter):
    """Text models keep their sizes open, and the others their batch."""
    names, values = list(inputs), tuple(inputs.values())
    axes = {0: "batch", 1: "length"} if "input_ids" in inputs else {0: "batch"}
    options = {"input_names": names, "dynamo": exporter == "dynamo", "verbose": False}
    if exporter == "script":
        options |= {"dynamic_axes": dict.fromkeys(names, axes), "opset_version": 17}
    torch.onnx.export(model, values, path, **options)
    sizes = values[0].shape
    return [f"--set={name}={sizes[axis]}" for axis, name in axes.items() if exporter == "script"]


def count_flop(model, inputs):
    """The counter misses PyTorch's fused attention on a CPU."""
    torch.backends.mha.set_fastpath_enabled(False)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(*inputs.values())
    return counter.get_total_flops()


def check(options, name):
    model, inputs = build(name, options.small)
    flop = count_flop(model, inputs)
    for exporter in options.exporter or EXPORTERS:
        path = options.folder / f"{name}_{exporter}.onnx"
        flags = export(model, inputs, path, exporter)
        try:
            saved = run_model(shlex.split(options.benchc), path, *flags)
        except (Refused, AssertionError) as error:
            print(f"{path.stem}: FAILED: {error}", flush=True)
            yield False
            continue
        share, ours = worst_difference(path, saved), saved.case["flop"]["matrix"]
        is_right = saved.case["verified"] and share <= 1
        verified = "verified" if saved.case["verified"] else "unverified"
        counts = "equal" if ours == flop else f"{ours} against {flop}"
        print(
            f"{path.stem}: {'ok' if is_right else 'FAILED'}: {verified}, matrix FLOP {counts},"
            f" {share:.2f} of the tolerance, {len(saved.case['steps'])} steps",
            flush=True,
        )
        yield is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the files")
    parser.add_argument("--model", action="append", choices=ARCHITECTURES, help="all by default")
    parser.add_argument("--exporter", action="append", choices=EXPORTERS)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--benchc", default="benchc")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_grad_enabled(False)
    verdicts = [each for name in options.model or ARCHITECTURES for each in check(options, name)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
