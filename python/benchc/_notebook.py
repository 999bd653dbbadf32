"""The `%%benchc` magic."""

from __future__ import annotations

import shlex
from typing import Any

from benchc._commands import perform
from benchc._result import Result


def run_cell(line: str, cell: str) -> Result:
    """Runs the cell as a script. The first line may hold flags of `benchc run`."""
    return perform("run", (), cell, None, {}, tuple(shlex.split(line)))


def load_ipython_extension(shell: Any) -> None:
    shell.register_magic_function(run_cell, "cell", "benchc")
