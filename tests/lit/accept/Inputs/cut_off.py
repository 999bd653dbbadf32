"""Stops tests/gpu/accept while its second job hangs."""

import contextlib
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

folder = Path(sys.argv[2])
command = [f"{sys.argv[1]}/tests/gpu/accept", "--small", "--benchc", "benchc", "--out", folder]
command += ["--only", "11528|f32 3x3|examples/speed"]
accept = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def processes_of_the_hung_job():
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if bytes(folder / "logs/shapes-f32-3x3") in file.read_bytes():
                found.append(file)
    return found


def check_report(text):
    assert "**Cut off**" in text, text
    assert "| shapes | f16[64, 11528] @ f16[11528, 64] | ok |" in text, text
    assert "| shapes | f32 3x3 convolution | not run |" in text, text
    assert "| examples | speed | not run |" in text, text


while not processes_of_the_hung_job():
    assert accept.poll() is None
    time.sleep(0.05)

# This much would survive SIGKILL.
findings = map(json.loads, (folder / "findings.jsonl").read_text().splitlines())
assert [(each["part"], each["status"]) for each in findings] == [("device", "ok"), ("shapes", "ok")]
check_report((folder / "report.md").read_text())

accept.send_signal(signal.SIGTERM)
check_report(accept.communicate(timeout=60)[0])
assert accept.returncode == 1
deadline = time.monotonic() + 30
while processes_of_the_hung_job():
    assert time.monotonic() < deadline
    time.sleep(0.05)
