"""Finds benchc and PyTorch, in a checkout or in the bundle, and reads what benchc prints."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BENCHC_HELP = "build/bin/benchc, the bundle's, or the one on PATH by default"
NO_BENCHC = "benchc was not found; build it, or give --benchc"
NO_TORCH = "no PyTorch; run scripts/install-torch, or set BENCHC_TORCH_PYTHON"


def find_benchc(chosen):
    candidates = [chosen] if chosen else [ROOT / "build/bin/benchc", ROOT / "bin/benchc", "benchc"]
    return next(filter(None, map(shutil.which, candidates)), None)


def find_torch_python():
    if chosen := os.environ.get("BENCHC_TORCH_PYTHON"):
        return chosen
    if importlib.util.find_spec("torch"):
        return sys.executable
    installed = ROOT / "build-tools/torch/bin/python"
    return str(installed) if installed.exists() else None


def restart_with_torch():
    """Hands over to the Python that has PyTorch, unless this is the one."""
    python = find_torch_python() or sys.exit(f"peers: {NO_TORCH}")
    if python != sys.executable:
        os.environ.pop("BENCHC_TORCH_PYTHON", None)
        os.execvp(python, [python, *sys.argv])


def call_benchc(benchc, *arguments, environment=None):
    done = subprocess.run([benchc, *arguments], capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"benchc exited with {done.returncode}")
    return done.stdout


def set_flags(assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def cuda_libraries(listing):
    """The version of each library that `benchc devices` found."""
    section = listing.partition("\nCUDA: ")[2]
    return dict(re.findall(r"^  (\w+) +((?:CUDA )?\d\S*) \(.*\)$", section, re.MULTILINE))


def list_versions(versions):
    return ", ".join(f"{name} {version}" for name, version in versions.items())
