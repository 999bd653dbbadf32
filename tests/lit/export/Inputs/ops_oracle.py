"""Compares each op, or its gradient, with PyTorch's.

usage: ops_oracle.py SCRATCH DEVICE FIRST_SEED COUNT [gradients]
"""

import json
import sys
from pathlib import Path

from exporting import Exporter
from random_gradients import random_gradients
from random_ops import random_ops

SCRATCH, DEVICE, FIRST, COUNT = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
DTYPES = ["f32", "bf16", "f32", "f64", "f16"]
MODES = ["frozen", "eager", "fused"]
write_script = random_gradients if sys.argv[5:] == ["gradients"] else random_ops

exporter = Exporter(SCRATCH)
for seed in range(FIRST, FIRST + COUNT):
    script = SCRATCH / f"seed_{seed}.bench"
    script.write_text(write_script(seed, DTYPES[seed % len(DTYPES)]))
    result = SCRATCH / "result.json"
    saved = exporter.save(script, "--device", DEVICE, "--mode", MODES[seed % 3], "--out", result)
    [case] = json.loads(result.read_text())["cases"]
    assert case["verified"], (script, case["warnings"])
    assert exporter.export(script, "--device", "cpu")("--compare", saved) == 0, script
