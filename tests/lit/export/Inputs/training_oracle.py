"""Compares training steps with PyTorch's autograd and optimisers. usage: EXAMPLES SCRATCH"""

import json
import re
import subprocess
import sys
from pathlib import Path

from exporting import Exporter, benchc
from torch.utils.flop_counter import FlopCounterMode

EXAMPLES, SCRATCH = Path(sys.argv[1]), Path(sys.argv[2])
STEPS = Path(__file__).with_name("training.bench")
MODES = ["eager", "fused", "frozen"]
DETACHED_STATISTICS = r"\1, \2.detach(), \3.detach()"
exporter = Exporter(SCRATCH)


def compare_each_form_of_step():
    for number, bench in enumerate(re.findall(r"^bench (\w+)", STEPS.read_text(), re.MULTILINE)):
        for dtype in ["f32", "f64"]:
            arguments = [STEPS, "--device", "cpu", "--bench", bench, "--set", f"dtype={dtype}"]
            saved = exporter.save(*arguments, "--mode", MODES[number % 3])
            assert exporter.export(*arguments)("--compare", saved) == 0, (bench, dtype)


def compare_random_graphs():
    for seed in range(60):
        script = SCRATCH / f"seed_{seed}.bench"
        script.write_bytes(subprocess.check_output(["print-training-script", str(seed)]))
        # In 16 bits the two sides round apart, and a maximum or a corner then sends the gradient
        # another way.
        text = re.sub(r"\bb?f16\b", "f32", script.read_text())
        # After a log_softmax the result would be 0 but for rounding, and so have no scale.
        text = re.sub(r"logsumexp\((\w+)", r"logsumexp(\1 + 1", text)
        # PyTorch has no gradient for running statistics.
        script.write_text(re.sub(r"(batch_norm\(\w+), (d\d+), (d\d+)", DETACHED_STATISTICS, text))
        saved = exporter.save(script, "--device", "cpu", "--mode", MODES[seed % 3])
        assert exporter.export(script, "--device", "cpu")("--compare", saved) == 0, script


def compare_flop(*arguments):
    """PyTorch counts nothing for its CPU attention, so that is left out of our side."""
    [case] = json.loads(benchc("check", *arguments, "--format", "json"))["cases"]
    ours = sum(op["flop"]["matrix"] for op in case["ops"] if not op["name"].startswith("attention"))
    exporter.export(*arguments)
    exported = sys.modules["exported"]
    iteration = exported.prepare(exported.Workload(*exported.all_cases()), "eager")
    with FlopCounterMode(display=False) as counter:
        iteration()
    counts = counter.get_flop_counts()["Global"]
    theirs = sum(count for op, count in counts.items() if "attention" not in str(op))
    print("matrix FLOP:", "equal" if ours == theirs else f"{ours} against {theirs}")


def check_every_variant():
    arguments = [EXAMPLES / "boardnet.bench", "--device", "cpu", "--set", "variant=backward"]
    assert (
        exporter.export(*arguments)(
            "--compare", exporter.save(*arguments), "--variant", "eager-nhwc"
        )
        == 0
    )
    arguments = [STEPS, "--device", "cpu", "--bench", "adam"]
    assert (
        exporter.export(*arguments)("--compare", exporter.save(*arguments), "--variant", "all") == 0
    )


compare_each_form_of_step()
compare_random_graphs()
compare_flop(EXAMPLES / "train_gpt.bench", "--device", "cpu", "--set", "seq=16")
compare_flop(EXAMPLES / "train_resnet18.bench", "--device", "cpu", "--set", "side=64")
check_every_variant()
