"""Runs benchc from Python. The program is a child process, so its crash cannot hurt the caller."""

import sys

from benchc._commands import check, estimate, load, run
from benchc._notebook import load_ipython_extension
from benchc._program import Error
from benchc._result import Result
from benchc._torch import run_torch

__all__ = [
    "Error",
    "Result",
    "check",
    "estimate",
    "load",
    "load_ipython_extension",
    "run",
    "run_torch",
]

if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
