"""Runs ONNX's own node tests. usage: BENCHC FOLDER [REGEX]

FOLDER is onnx/backend/test/data/node of ONNX's sources or its package. Integer inputs, and small
inputs that are not a node's first, become constants, as sizes and axes are in a real model.
"""

import collections
import re
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from comparing import Refused, difference, run_model, tolerance_of
from onnx import numpy_helper

NUMPY_DTYPES = {"float16", "float32", "float64"}


def read_tensors(folder, stem):
    files = sorted(
        folder.glob(f"test_data_set_0/{stem}_*.pb"), key=lambda file: int(file.stem.split("_")[1])
    )
    return [onnx.load_tensor(file) for file in files]


def judge(benchc, folder, scratch):
    model, flags = onnx.load(folder / "model.onnx"), []
    settings = {
        name
        for node in model.graph.node
        if node.op_type in ("Resize", "Pad", "Dropout")
        for name in node.input[1:]
    }
    for declared, tensor in zip(model.graph.input, read_tensors(folder, "input"), strict=True):
        values = numpy_helper.to_array(tensor)
        is_setting = declared.name in settings or model.graph.node[0].op_type == "Range"
        if values.dtype.name in NUMPY_DTYPES and not is_setting:
            np.save(path := scratch / f"{len(flags)}.npy", values)
            flags += ["--input", f"{declared.name}={path}"]
        else:
            tensor.name = declared.name
            model.graph.initializer.append(tensor)
    onnx.save(model, scratch / "model.onnx")
    try:
        saved = run_model(benchc, scratch / "model.onnx", *flags)
    except Refused as error:
        return "refused", str(error).splitlines()[-1].strip()
    except AssertionError as error:
        return "failed", str(error).strip().splitlines()[-1]
    for number, tensor in enumerate(read_tensors(folder, "output")):
        right = numpy_helper.to_array(tensor)
        size = difference(found := saved.outputs[number], right)
        # Some right values were typed with four digits, for ONNX's own rule of comparison.
        is_close = size < np.inf and np.allclose(found, right.astype(np.float64), 1e-3, 1e-7)
        if size > tolerance_of(right) and not is_close:
            return "wrong", f"output {number} differs by {size:.1e}"
    return "passed", ""


def main():
    benchc, counts = shlex.split(sys.argv[1]), collections.Counter()
    for folder in sorted(Path(sys.argv[2]).iterdir()):
        # These need NumPy's own random numbers.
        if "training_dropout" in folder.name or not re.search("".join(sys.argv[3:]), folder.name):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            verdict, reason = judge(benchc, folder, Path(scratch))
        counts[verdict] += 1
        if verdict != "passed":
            print(f"{verdict}: {folder.name}: {reason}", flush=True)
    print(", ".join(f"{counts[each]} {each}" for each in ("passed", "refused", "failed", "wrong")))
    return 1 if counts["failed"] or counts["wrong"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
