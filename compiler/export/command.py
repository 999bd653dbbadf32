"""The command line of an exported script."""

from __future__ import annotations

import argparse
import ctypes
import json
import re
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from harness import (
    Case,
    Unsupported,
    Workload,
)
from measuring import (
    compare,
    measure,
)
from variants import (
    CHANNELS_LAST_VARIANTS,
    VARIANTS,
    prepare,
    variants_of,
)

# Libraries


def loaded_library(stem: str) -> Path | None:
    """The file that this process uses, whichever way the loader found it."""
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    found = re.search(rf" (/.*/{stem}\.so[.\d]*)$", maps, re.MULTILINE)
    return Path(found[1]) if found else None


def library_versions() -> dict[str, str]:
    versions = {"torch": str(torch.__version__)}
    for name in ("triton", "onnxruntime"):
        if hasattr(sys.modules.get(name), "__version__"):
            versions[name] = sys.modules[name].__version__
    for name, pattern in [("MKL", r"Library Version ([\d.]+)"), ("oneDNN", r"DNN v([\d.]+)")]:
        if found := re.search(pattern, torch.__config__.show()):
            versions[name] = found[1]
    if torch.version.cuda:
        versions["CUDA"] = torch.version.cuda
    for name, prefix in [("cuBLASLt", "cublasLt"), ("cuDNN", "cudnn")]:
        if path := loaded_library(f"lib{prefix}"):
            number = getattr(ctypes.CDLL(str(path)), f"{prefix}GetVersion")()
            major, rest = divmod(number, 10000 if number >= 10000 else 1000)
            versions[name] = f"{major}.{rest // 100}.{rest % 100}"
    return versions


# The command


def run_variant(case: Case, variant: str, options: argparse.Namespace) -> dict[str, Any]:
    try:
        work = Workload(case, options.seed, options.compare or options.load)
        start = time.perf_counter()
        iteration = prepare(work, variant)
        setup = time.perf_counter() - start
        work = work.laid_out_for(variant)
        if options.compare:
            return compare(work, iteration, options.compare)
        return {"status": "ok", "setup_seconds": setup, **measure(work, iteration)}
    except Unsupported as reason:
        return {"status": "skipped", "reason": str(reason)}
    except Exception as error:  # The other variants and cases still run.
        return {"status": "failed", "reason": f"{type(error).__name__}: {error}"}


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def describe(result: dict[str, Any]) -> str:
    if "seconds" not in result:
        return f"{result['status']}: {printable(result['reason'].splitlines()[0])}"
    return (
        f"{result['seconds']['median'] * 1e3:11.4f} ms {result['flops'] / 1e9:11.2f} GFLOPS"
        f" {result['items_per_second']:12.2f} items/s   {result['iterations']} iterations,"
        f" set-up {result['setup_seconds']:.2f} s"
    )


def parse_options(cases: list[Case], arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    variants = [*VARIANTS, *CHANNELS_LAST_VARIANTS, "all"]
    add("--variant", action="append", choices=variants, help="may be repeated")
    add("--case", type=int, choices=range(len(cases)), metavar="N", help="only this, from 0")
    add("--load", type=Path, metavar="DIR", help="time with the inputs of a --save folder")
    add("--compare", type=Path, metavar="DIR", help="compare with its outputs, and time nothing")
    add("--iterations", type=int, metavar="N", help="replace the stopping rule")
    add("--threads", type=int, metavar="N")
    add("--seed", type=int, default=0, metavar="N")
    add("--json", action="store_true", help="print the results as JSON")
    options = parser.parse_args(arguments)
    if (options.load or options.compare) and options.case is None and len(cases) > 1:
        parser.error("a saved folder holds one case; choose it with --case")
    if any(count is not None and count < 1 for count in (options.iterations, options.threads)):
        parser.error("--iterations and --threads must be at least 1")
    return options


def main(cases: list[Case], arguments: list[str] | None = None) -> int:
    options = parse_options(cases, arguments)
    results = []
    for index, written in enumerate(cases):
        if options.case not in (None, index):
            continue
        case = replace(written, threads=options.threads or written.threads)
        if options.iterations:
            timing = replace(case.timing, iterations=options.iterations, duration=None, work=None)
            case = replace(case, timing=timing)
        variants = options.variant or ["graph" if case.graph else "eager"]
        if not options.json:
            print(f"case {index}: {printable(case.label)}")
        variants = variants_of(case) if "all" in variants else variants
        width = max(8, *(len(variant) + 1 for variant in variants))
        for variant in variants:
            result = run_variant(case, variant, options)
            results.append({"case": case.label, "variant": variant, **result})
            if not options.json:
                print(f"  {variant:{width}}{describe(result)}", flush=True)
    versions = library_versions()
    if options.json:
        report = {"torch": torch.__version__, "libraries": versions, "results": results}
        print(json.dumps(report, indent=1))
    else:
        print("libraries:", ", ".join(f"{name} {version}" for name, version in versions.items()))
    statuses = {result["status"] for result in results}
    return 0 if "ok" in statuses and "failed" not in statuses else 1
