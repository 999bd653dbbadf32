"""Times a PyTorch module, by way of ONNX."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from benchc._commands import run
from benchc._result import Result


def run_torch(module: Any, example_inputs: Any, **options: Any) -> Result:
    """Times the module's inference on these tensors. The options are those of `run`."""
    import torch

    given = (example_inputs,) if torch.is_tensor(example_inputs) else tuple(example_inputs)
    tensors = [each.detach().cpu() for each in given if torch.is_tensor(each)]
    inputs = {
        # NumPy has no bf16.
        f"input_{number}": (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
        for number, tensor in enumerate(tensors)
    }
    modes = {part: part.training for part in module.modules()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{type(module).__name__}.onnx")
        try:
            torch.onnx.export(module.eval(), given, path, input_names=list(inputs), verbose=False)
        finally:
            for part, training in modes.items():
                part.training = training
        return run(path, inputs=inputs, **options)
