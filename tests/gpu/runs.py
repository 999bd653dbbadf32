"""Jobs that run a script in benchc alone."""

import json

from cases import COPY, SMALL_EXAMPLES, Case
from findings import FAILED, OK, Finding, Skip, judge_cases, judge_target
from programs import ROOT, set_flags
from writing import milliseconds

ONE_ITERATION = ["--iterations", "1", "--warmup", "0", "--repeat", "1"]
BRIEFLY = ["--duration", "0.1s", "--warmup", "0.05s"]


def script_and_values(options, case, turn):
    """The script's path, then its --set flags. Text is saved beside the log, for a rerun."""
    path = ROOT / case.script
    if not case.script.endswith((".bench", ".onnx")):
        path = turn.new_file(".bench")
        path.write_text(case.script + "\n")
    assignments = f"{case.values} {case.small if options.small else ''}".split()
    latest = {assignment.partition("=")[0]: assignment for assignment in assignments}
    return [path, *set_flags(latest.values())]


def run_script(options, case, turn, flags=(), under=()):
    """Yields what is amiss, and returns the cases that were timed and how the command ended."""
    result = turn.new_file(".json")
    command = [*under, options.benchc, "run", *script_and_values(options, case, turn), *flags]
    ended = turn.run(*command, "--device", options.device, "--out", result)
    cases = json.loads(result.read_text())["cases"] if result.exists() else []
    yield from judge_cases(cases, case.known)
    statuses = {each["status"] for each in cases}
    explained = ended.status == 1 and ("failed" in statuses or statuses == {"skipped"})
    if not explained and (ended.status != 0 or not cases):
        yield Finding(FAILED, ended.describe())
    return [each for each in cases if each["status"] == "ok" and each.get("verified")], ended


def times_and_rate(cases):
    times = sorted(case["seconds"]["median"] for case in cases)
    rate = f"{max(case['flops'] for case in cases) / 1e12:.4g} TFLOPS"
    if len(cases) == 1:
        return f"{milliseconds(times[0])} ms, {rate}"
    span = f"{milliseconds(times[0])} to {milliseconds(times[-1])}"
    return f"{len(cases)} cases, {span} ms, up to {rate}"


def check_shape(options, case, turn):
    timed, _ = yield from run_script(
        options, case, turn, [*(ONE_ITERATION if options.small else BRIEFLY), "--allow-code"]
    )
    for each in timed:
        steps = "; ".join(dict.fromkeys(step["implementation"] for step in each["steps"]))
        yield Finding(OK, f"verified, {times_and_rate([each])}; {steps}")


def check_example(options, name, turn):
    if options.small and name not in SMALL_EXAMPLES:
        raise Skip("it is left out of small runs")
    case = Case(name, f"examples/{name}.bench", small=SMALL_EXAMPLES.get(name, ""))
    timed, ended = yield from run_script(
        options, case, turn, ONE_ITERATION if options.small else []
    )
    if timed:
        share = sum(each["setup_seconds"]["verify"] for each in timed) / ended.seconds
        verifying = f"verification took {share:.1%} of {ended.seconds:.1f} s"
        yield Finding(OK, f"{times_and_rate(timed)}; {verifying}")


def check_bandwidth(options, case, least, turn):
    flags = ONE_ITERATION if options.small else ["--duration", "0.3s", "--repeat", "3"]
    copies, _ = yield from run_script(options, COPY, turn, flags)
    timed, _ = yield from run_script(options, case, turn, flags)
    if not copies or not timed:
        return
    rate, copy_rate = timed[0]["bytes_per_second"], copies[0]["bytes_per_second"]
    figures = f"{rate / 1e9:.0f} GB/s, {rate / copy_rate:.3f}x a copy's {copy_rate / 1e9:.0f} GB/s"
    # The copy is a kernel of ours too, so the peak shows whether both are slow.
    if peak := timed[0].get("of_peak_bandwidth"):
        figures += f" and {peak['fraction']:.0%} of the peak"
    yield judge_target(figures, rate / copy_rate, least, options.card, options.small)
