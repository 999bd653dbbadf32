"""Times one case in benchc and in each variant of the peers, by turns."""

import contextlib
import importlib.util
import json
import os
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

from programs import ROOT, call_benchc, cuda_libraries, set_flags
from rows import peer_of
from same_libraries import environment_for_benchc, library_differences

# Thread pools spin for a while after their last job, and would slow the next side.
SETTLE_SECONDS = 0.25


def import_exported(text, path):
    path.write_text(text)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextlib.contextmanager
def output_as_errors():
    """PyTorch's C++ code prints each graph that it fails to export, which would spoil the table."""
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(output, 1)
        os.close(output)


@output_as_errors()
def prepare_peers(exported, work, peers, row):
    """Variants whose outputs are not eager PyTorch's are not timed, unless those are random."""

    def first_outputs(variant, iteration):
        work.laid_out_for(variant).reset_state()
        return iteration()

    expected = first_outputs("eager", exported.prepare(work, "eager"))
    tolerance = max(exported.TOLERANCES.get(dtype, 0.0) for dtype in work.case.dtypes)
    iterations = {}
    for variant in exported.variants_of(work.case):
        if peer_of(variant) not in peers:
            continue
        try:
            iteration = exported.prepare(work, variant)
            outputs = first_outputs(variant, iteration)
            difference = max(map(exported.difference, outputs, expected), default=0)
            if difference > tolerance and not work.case.is_random:
                raise RuntimeError(f"its outputs differ from eager PyTorch's by {difference:.1e}")
            iterations[variant] = iteration
        except Exception as error:
            row.notes[variant] = (str(error).strip() or type(error).__name__).splitlines()[0]
    return iterations


def libraries_of_both(options, exported, environment, result):
    theirs = exported.library_versions()
    if options.device == "cpu":
        ours = result["machine"]["devices"][0]["libraries"]
        return {"benchc": ours, "peers": theirs, "differences": []}
    listing = call_benchc(options.benchc, "devices", environment=environment)
    ours = cuda_libraries(listing)
    return {"benchc": ours, "peers": theirs, "differences": library_differences(ours, theirs)}


def measure_case(options, row, example, flags, script_path):
    """Fills the row, and returns the versions of both sides' libraries."""
    script = example if isinstance(example, Path) else ROOT / "examples" / f"{example}.bench"
    arguments = [str(script), *shlex.split(flags), *set_flags(options.set)]
    arguments += ["--device", options.device, "--repeat", "1"]
    arguments += ["--duration", f"{options.seconds}s", "--warmup", f"{options.seconds / 2}s"]
    arguments += ["--autotune"] if options.autotune else []
    exported = import_exported(call_benchc(options.benchc, "export", *arguments), script_path)
    (case,) = exported.all_cases()
    # A peer packs weights where it can, whichever mode benchc is in.
    work = exported.Workload(replace(case, threads=options.threads, mode="frozen"))
    iterations = prepare_peers(exported, work, options.peers, row)
    environment = environment_for_benchc(exported.loaded_library, script_path.with_name("lib"))

    sides = ["benchc", *iterations]
    for round_number in range(options.rounds):
        first = round_number % len(sides)
        for side in sides[first:] + sides[:first]:
            time.sleep(min(SETTLE_SECONDS, options.seconds))
            if side == "benchc":
                run = ["run", *arguments, "--threads", str(work.threads), "--format", "json"]
                row.result = json.loads(call_benchc(options.benchc, *run, environment=environment))
                measured = row.result["cases"][0]
            else:
                measured = exported.measure(work.laid_out_for(side), iterations[side])
            row.seconds.setdefault(side, []).append(measured["seconds"]["median"])
    return libraries_of_both(options, exported, environment, row.result)
