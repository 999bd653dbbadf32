"""Compares benchc's outputs with PyTorch's. One process does it all, as importing torch is slow."""

import shutil
import sys
from pathlib import Path

import numpy as np
from exporting import Exporter

EXAMPLES, SCRATCH = Path(sys.argv[1]), Path(sys.argv[2])
MODES = ["eager", "fused", "frozen"]
SMALL_DECODER = "seq=9 width=64 heads=4 kv_heads=2 hidden=80"
# A quantised activation could round to the next step on one side.
SMALL_LLM = "layers=2 width=64 heads=4 kv_heads=2 hidden=96 vocabulary=50 prompt=5 context=7"
SMALL_LLM += " dtype=f32 narrow_activations=false"
# For each example, the values that choose small single cases.
SMALL_CASES = {
    "boardnet": [
        f"variant={variant} batch=2"
        for variant in ["eager", "train", "backward", "fused", "frozen"]
    ],
    "chain": ["M=33"],
    "decoder": [f"{SMALL_DECODER} dtype={dtype}" for dtype in ["f32", "bf16"]],
    "gemm_shapes": ["m=35 n=17 k=70"],
    "layers": [
        f"{b} dtype={t} width=24 side=10" for b in ["linear", "conv2d"] for t in ["f32", "f16"]
    ],
    "llm": [
        f"{SMALL_LLM} phase={phase} weights={weights}"
        for phase, weights in [("prefill", "i4"), ("decode", "fp8"), ("decode", "f32")]
    ],
    "peak": ["m=5 n=7 k=9"],
    "mobilenet": ["side=32"],
    "pointwise": [f"n=19 mode={mode}" for mode in MODES],
    "profile": ["n=20"],
    "resnet18": [""],
    "speech": ["batch=2 frames=21 mels=5 width=24 heads=3 layers=2"],
    "speed": ["n=20 dtype=f32", "n=20 dtype=f16", "n=32 dtype=i8", "n=20 dtype=fp4"],
    # The gradient of a key's bias is 0 but for rounding, which a small epsilon would magnify.
    "train_gpt": ["batch=2 seq=9 width=24 layers=2 heads=3 words=50 epsilon=1e-4"],
    "train_resnet18": ["batch=4 side=64"],
    "unet": ["batch=2 side=7 channels=8 groups=2 heads=2"],
    "vit": ["batch=2 side=48 width=24 heads=3 layers=2"],
}
SWEEP_THE_MODE = {"boardnet", "pointwise"}
export, save = Exporter(SCRATCH).export, Exporter(SCRATCH).save


def compare_in_every_mode(script, choices):
    arguments = [script, "--device", "cpu"]
    for choice in choices.split():
        arguments += ["--set" if "=" in choice else "--bench", choice]
    exported = export(*arguments)
    for mode in [[]] if script.stem in SWEEP_THE_MODE else [["--mode", mode] for mode in MODES]:
        assert exported("--compare", save(*arguments, *mode)) == 0, (script.stem, choices, mode)


def check_that_a_wrong_output_is_caught():
    arguments = [EXAMPLES / "speed.bench", "--device", "cpu", "--set", "n=20", "--set", "dtype=f32"]
    folder = save(*arguments)
    output = np.load(folder / "outputs/c.npy")
    output[-1, -1] *= 1.001
    np.save(folder / "outputs/c.npy", output)
    assert export(*arguments)("--compare", folder) == 1


def check_that_a_wrong_update_is_caught():
    arguments = [Path(__file__).with_name("state.bench"), "--device", "cpu"]
    folder = save(*arguments)
    shutil.copy(folder / "inputs/004_count.npy", folder / "updated")
    assert export(*arguments)("--compare", folder) == 1


def check_variants_and_timing():
    arguments = [EXAMPLES / "vit.bench", "--device", "cpu", "--set", "side=32", "--set", "layers=1"]
    exported, folder = export(*arguments, "--warmup", 1, "--repeat", 2), save(*arguments)
    assert exported("--compare", folder, "--variant", "all") == 0
    assert exported("--load", folder, "--iterations", 3) == 0


def check_that_text_stays_text():
    (SCRATCH / "a\"b'c.bench").write_text(
        r"""sweep lambda in ["\"\"\"\nraise SystemExit(9) # é \\", "skipped"]
        if lambda == "skipped" { skip "\")\nraise SystemExit(9)" }
        tensor self, torch, F, t0: f32[2]
        weight class, __private, forward, training: f32[2] = load("wei'ghts é.npy")
        import = self + torch + F + t0 + class + __private + forward + training"""
    )
    np.save(SCRATCH / "wei'ghts é.npy", np.array([1, 2], ">f8"))
    assert (
        export(SCRATCH / "a\"b'c.bench", "--device", "cpu", "--warmup", 0)("--iterations", 1) == 0
    )


assert set(SMALL_CASES) == {path.stem for path in EXAMPLES.glob("*.bench")}
for dtype in ["f64", "f32", "f16", "bf16"]:
    compare_in_every_mode(Path(__file__).with_name("every_op.bench"), f"dtype={dtype}")
    compare_in_every_mode(Path(__file__).with_name("state.bench"), f"dtype={dtype}")
for name, cases in SMALL_CASES.items():
    for choices in cases:
        compare_in_every_mode(EXAMPLES / f"{name}.bench", choices)
check_that_a_wrong_output_is_caught()
check_that_a_wrong_update_is_caught()
check_variants_and_timing()
check_that_text_stays_text()
