"""Finds the program, and runs it."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path


class Error(Exception):
    """A bad script or option, or a program that ended without a result."""


def find_program() -> str:
    packaged = Path(__file__).parent / "libexec/benchc"
    program = str(packaged) if packaged.exists() else shutil.which("benchc")
    if program is None:
        raise Error("the benchc program is neither in this package nor on PATH")
    return program


class Messages:
    """Passes on what the program writes to its terminal: a progress line, and lines of text."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._pending = b""
        self._progress_width = 0

    def add(self, data: bytes) -> None:
        *pieces, self._pending = (self._pending + data).replace(b"\x1b[K", b"\0\n").split(b"\n")
        for piece in pieces:
            text = piece.decode(errors="replace").strip("\r")
            if text.endswith("\0"):
                self._show_progress(text[:-1])
            else:
                self.lines.append(text)

    def _show_progress(self, text: str) -> None:
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            print(f"\r{text:{self._progress_width}}", end="" if text else "\r", file=sys.stderr)
            sys.stderr.flush()
            self._progress_width = len(text)


def call(arguments: list[str], stdin: str = "", *, rewrites: bool = False) -> str:
    """Returns what the program prints. After Ctrl-C, that covers the cases that had finished.

    A call that only `rewrites` a result repeats no warnings, and raises on any error.
    """
    messages = Messages()
    with contextlib.ExitStack() as stack:
        given, printed = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        given.write(stdin.encode())
        given.seek(0)
        # The program draws its progress only on a terminal.
        reader, writer = os.openpty()
        stack.callback(os.close, reader)
        with open(writer, "wb") as terminal:
            # Opening it by name makes it the controlling terminal, which hangs up if Python dies.
            attach = ["/bin/sh", "-c", 'exec "$@" 2<>"$0"', os.ttyname(writer)]
            child = subprocess.Popen(
                [*attach, find_program(), *arguments],
                stdin=given,
                stdout=printed,
                stderr=terminal,
                env={**os.environ, "TERM": "xterm"},
                start_new_session=True,
            )
        stack.callback(child.wait)
        stack.callback(child.kill)

        def follow() -> None:
            # Reading fails once the other end is closed.
            with contextlib.suppress(OSError):
                while data := os.read(reader, 4096):
                    messages.add(data)
            child.wait()

        try:
            follow()
        except KeyboardInterrupt:
            child.send_signal(signal.SIGINT)
            follow()
            if os.fstat(printed.fileno()).st_size == 0:
                raise
        printed.seek(0)
        output = printed.read().decode()
    if child.returncode < 0:
        messages.lines.append(f"benchc crashed: {signal.strsignal(-child.returncode)}")
    has_error = any(line.startswith("benchc: error: ") for line in messages.lines)
    if child.returncode < 0 or not output or (rewrites and has_error):
        raise Error("\n".join(messages.lines).removeprefix("benchc: error: "))
    if not rewrites:
        sys.stderr.writelines(f"{line}\n" for line in messages.lines)
    return output
