"""Runs a model file in benchc, and compares what it saves with the right values."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# A difference counts as a share of the largest right value.
TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-4, "float64": 1e-4}


class Refused(Exception):
    """benchc gave an error, and exit code 2."""


@dataclass
class Saved:
    case: dict
    inputs: list
    outputs: list


def run_model(benchc, path, *flags):
    with tempfile.TemporaryDirectory() as folder:
        once = ["--iterations", "1", "--warmup", "0", "--save", folder, "--format", "json"]
        done = subprocess.run([*benchc, "run", path, *once, *flags], capture_output=True, text=True)
        if done.returncode == 2:
            raise Refused(done.stderr.strip())
        assert done.returncode == 0, done.stderr
        [case] = json.loads(done.stdout)["cases"]
        checked = subprocess.check_output(
            [*benchc, "plan", path, "--emit", "graph", *flags], text=True
        )
        lines = [line.split() for line in checked.splitlines()]
        names = [words[1] for words in lines if words[:1] == ["output"]]
        inputs = [
            np.load(file, mmap_mode="r") for file in sorted(Path(folder, "inputs").iterdir())[:64]
        ]
        return Saved(case, inputs, [np.load(f"{folder}/outputs/{name}.npy") for name in names])


def difference(found, right):
    """It is infinite for another shape, or for other infinities and NaNs."""
    found, right = np.asarray(found, np.float64), np.asarray(right, np.float64)
    finite = np.isfinite(right)
    if found.shape != right.shape or not np.array_equal(found[~finite], right[~finite], True):
        return np.inf
    if not finite.any():
        return 0.0
    errors = np.nan_to_num(np.abs(found[finite] - right[finite]), nan=np.inf)
    return errors.max() / max(np.abs(right[finite]).max(), 1e-30)


def tolerance_of(right):
    return TOLERANCES.get(right.dtype.name, 0)


def onnx_runtime_outputs(path, inputs):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Its rewrites of quantised models round differently from the ops as they are written.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    names = [each.name for each in session.get_inputs()]
    return session.run(
        None, {name: np.array(each) for name, each in zip(names, inputs, strict=False)}
    )


def worst_difference(path, saved):
    """Each output's difference from ONNX Runtime's is taken over its tolerance."""
    rights = onnx_runtime_outputs(path, saved.inputs)
    assert len(saved.outputs) >= len(rights)
    pairs = zip(saved.outputs, rights, strict=False)
    return max(difference(found, right) / max(tolerance_of(right), 1e-30) for found, right in pairs)
