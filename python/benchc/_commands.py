"""The program's commands as functions."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Union

from benchc._program import call
from benchc._result import Result

File = Union[str, "os.PathLike[str]"]
# For these, False is a flag of its own.
NEGATABLE = ("verify", "graph", "autotune")


def as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, (list, tuple, range)) else [value]


def script_value(value: object) -> str:
    """A string stays bare, so that "bf16" is a dtype where the script holds one."""
    if isinstance(value, (list, tuple)):
        items = (
            json.dumps(each) if isinstance(each, str) else script_value(each) for each in value
        )
        return f"[{', '.join(items)}]"
    return json.dumps(value) if isinstance(value, bool) else str(value)


def flags_for(name: str, value: object) -> list[str]:
    flag = name.replace("_", "-")
    if value is None or (name, value) == ("verify", True):
        return []
    if isinstance(value, bool):
        return [f"--{flag}"] if value else [f"--no-{flag}"] if name in NEGATABLE else []
    if isinstance(value, Mapping):
        return [
            f"--{flag}={key}={','.join(map(script_value, as_list(each)))}"
            for key, each in value.items()
        ]
    return [f"--{flag}={each}" for each in as_list(value)]


def perform(
    command: str,
    files: tuple[File, ...],
    text: str | None,
    inputs: Mapping[str, Any] | None,
    options: Mapping[str, object],
    words: tuple[str, ...] = (),
) -> Result:
    arguments = [command, *words]
    arguments += [flag for name, value in options.items() for flag in flags_for(name, value)]
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, values) in enumerate((inputs or {}).items()):
            path = values
            if not isinstance(values, (str, os.PathLike)):
                import numpy

                path = Path(folder, f"{number}.npy")
                numpy.save(path, values, allow_pickle=False)
            arguments.append(f"--input={name}={path}")
        arguments += ["--format=json", "--", *(os.fspath(file) for file in files)]
        return Result(call(arguments if text is None else [*arguments, "-"], text or ""))


def run(
    *files: File,
    text: str | None = None,
    inputs: Mapping[str, Any] | None = None,
    **options: object,
) -> Result:
    """Compiles, verifies and times scripts or ONNX models, or the script `text`.

    Each option is a flag of `benchc run`: `duration="1s"`, `profile=True`, `verify=False`,
    `set={"batch": [1, 8]}`. `inputs` maps the names of tensors to NumPy arrays or files. A case
    that fails is in the result with its reason, while a bad script raises `Error`.
    """
    return perform("run", files, text, inputs, options)


def check(
    *files: File,
    text: str | None = None,
    inputs: Mapping[str, Any] | None = None,
    **options: object,
) -> Result:
    """Like `run`, but it only counts FLOP, parameters and memory."""
    return perform("check", files, text, inputs, options)


def estimate(*files: File, text: str | None = None, **options: object) -> Result:
    """Bounds the time and memory on GPUs that need not be present: `gpu=["l4", "h100"]`."""
    return perform("estimate", files, text, None, options)


def load(*files: File, **options: object) -> Result:
    """Reads saved results, and merges them if there are several."""
    return perform("report", files, None, None, options)
