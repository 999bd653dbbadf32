"""The Python package, with no other package installed."""

import contextlib
import io
import json
import os
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import benchc

SCRIPT = """
param batch = 1
param dtype = f32
param shape = [2, 3]
param twice = false
tensor x: dtype[batch, 8]
y = x @ x.T
plan { device = cpu }
"""


def error_of(command, **arguments):
    try:
        command(**arguments)
    except benchc.Error as error:
        return str(error)
    raise AssertionError("nothing was raised")


Path("-odd name.bench").write_text(SCRIPT)
choices = {"batch": [1, 8], "dtype": "bf16", "shape": [[4, 5]], "twice": True}
result = benchc.run(Path("-odd name.bench"), set=choices, iterations=3, verify=False, quiet=True)
assert [case["params"] for case in result.cases] == [
    {"batch": batch, "dtype": "bf16", "shape": [4, 5], "twice": True} for batch in [1, 8]
]
assert [(case["iterations"], case["verified"]) for case in result.cases] == [(3, False)] * 2
assert "95% CI" in repr(result)
result.save("saved.json")
assert benchc.load("saved.json").cases == result.cases
with contextlib.redirect_stderr(io.StringIO()) as messages:
    Path("cut.json").write_text(
        json.dumps(json.loads(Path("saved.json").read_text()) | {"interrupted": True})
    )
    assert "95% CI" in repr(benchc.load("cut.json"))
assert messages.getvalue().count("benchc: warning: 1 run did not finish") == 1
assert "/dev/full" in error_of(result.save, path="/dev/full")
assert benchc.check(text=SCRIPT).cases[0]["flop"]["matrix"] == 16
[case] = benchc.estimate(text="tensor a: f32[8]; b = -a", gpu=["t4", "h100"]).cases
assert [card["gpu"] for card in case["estimates"]] == ["t4", "h100"]

failed = benchc.run(text=SCRIPT + "expect { max_time = 0.001 ns }", iterations=1)
assert failed.cases[0]["status"] == "failed"
assert "1:5: error" in error_of(benchc.run, text="y = nothing")
assert "--duration" in error_of(benchc.run, text=SCRIPT, duraton="1s")
page = benchc.run(text=f'param p = "<script>"\n{SCRIPT}', iterations=1)._repr_html_()
assert "<table" in page and "<script" not in page and ":root" not in page


def interrupt_after_the_first_case():
    while not Path("draft.json").exists():
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)


signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt_after_the_first_case, daemon=True).start()
partial = benchc.run(
    text=SCRIPT + "sweep t in [1ms, 1h, 2h]; time { duration = t }", out="draft.json"
)
assert partial.interrupted and 1 <= len(partial.cases) <= 2
assert partial.cases[0]["stopped_by"] == "duration"

# The program must not outlive a Python that is killed.
ORPHAN = "import benchc, sys; benchc.run(text=sys.argv[1], out='orphan.json')"
LONG = SCRIPT + "sweep t in [1ms, 10min]; time { duration = t }"
with subprocess.Popen([sys.executable, "-c", ORPHAN, LONG]) as parent:
    while not Path("orphan.json").exists():
        time.sleep(0.01)
    ending = os.pidfd_open(int(subprocess.check_output(["pgrep", "-P", str(parent.pid)])))
    parent.kill()
assert select.select([ending], [], [], 60)[0]

Path("bin").mkdir()
Path("bin/benchc").write_text("#!/bin/sh\nkill -SEGV $$\n")
Path("bin/benchc").chmod(0o755)
os.environ["PATH"] = str(Path("bin").resolve())
assert "crashed: Segmentation fault" in error_of(benchc.run, text=SCRIPT)
