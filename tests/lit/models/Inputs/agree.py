"""Compares a model's outputs with ONNX Runtime's. usage: BENCHC MODEL [FLAG...]"""

import shlex
import sys

from comparing import run_model, worst_difference

saved = run_model(shlex.split(sys.argv[1]), *sys.argv[2:])
assert saved.case["verified"], saved.case["warnings"]
assert worst_difference(sys.argv[2], saved) <= 1
