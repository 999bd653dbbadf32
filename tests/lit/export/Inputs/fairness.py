"""Checks that an exported script does no more and no less on the clock than benchc does."""

import contextlib
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import torch
from torch.nn.attention.bias import causal_lower_right
from torch.utils._python_dispatch import TorchDispatchMode

sys.path.insert(1, f"{sys.argv[1]}/tests/peers")

from programs import call_benchc
from side_by_side import import_exported

SCRIPT = """tensor x: f32[1, 8, 5, 4]; weight w: f32[8, 8, 3, 3]
k = conv2d(x, w * 2, padding = 1); y = attention(narrow(k, 2, 0, 3), k, k, causal = true)"""
text = call_benchc("benchc", "export", "-e", SCRIPT, "--device", "cpu", "--cache", "cold")
exported = import_exported(text, Path(sys.argv[2], "exported.py"))
(case,) = exported.all_cases()
work = exported.Workload(replace(case, threads=1))
expected = exported.prepare(work, "eager")()[0]


def ops_of(function):
    """The name and arguments of each op that it runs."""
    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, arguments=(), keywords=None):
            calls.append((op.overloadpacket.__name__, arguments))
            return op(*arguments, **(keywords or {}))

    with Recorder():
        function()
    return calls


def check_output(iteration):
    assert exported.difference(iteration()[0], expected) <= exported.TOLERANCES["f32"]


def check_that_eviction_only_reads():
    ((name, (evictor,)),) = ops_of(work.between_iterations)
    assert name == "sum" and evictor is work.evictors[0] and evictor.nbytes > 2**20


def check_a_machine_with_two_last_caches_and_smt():
    system = Path(sys.argv[2], "system")
    for number in range(8):
        core = number % 4
        files = {"topology/thread_siblings_list": f"{core},{core + 4}"}
        for level, size, sharers in [(2, "512K", core), (3, "32768K", core // 2)]:
            cache = {"level": level, "size": size, "shared_cpu_list": sharers}
            files |= {f"cache/index{level}/{name}": value for name, value in cache.items()}
        for name, value in files.items():
            file = system / f"cpu{number}" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{value}\n")
    with (
        mock.patch.object(exported, "SYSTEM_CPUS", system),
        mock.patch("os.sched_getaffinity", return_value=set(range(8))) as affinity,
    ):
        assert exported.eviction_bytes("cpu", 4) == 3 * (2 * 2**25 + 4 * 2**19)
        assert exported.eviction_bytes("cpu", 1) == 3 * (2**25 + 2**19)
        affinity.return_value = {1, 5}
        assert exported.usable_cores() == 1


def check_that_no_mask_is_made_on_the_clock():
    names = [name for name, _ in ops_of(exported.prepare(work, "eager"))]
    assert names[:3] == ["mul", "convolution", "slice"], names
    assert len(names) == 4 and "attention" in names[3], names


def check_that_partial_sums_stay_wide():
    assert not torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction
    assert not torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction
    assert not torch.backends.cudnn.allow_tf32


def check_that_only_filters_are_channels_last():
    for variant, strides in [("eager-nhwc", (72, 1, 24, 8)), ("eager", (72, 9, 3, 1))]:
        iteration = exported.prepare(work, variant)
        x, w, *_ = dict(ops_of(iteration))["convolution"]
        assert x.is_contiguous() and w.stride() == strides
        check_output(iteration)


def check_that_compiled_variants_stay_compiled():
    """tests/peers/run prepares them all before it times one."""
    iterations = [exported.prepare(work, variant) for variant in ("compile", "compile-nhwc")]
    compilations = dict(torch._dynamo.utils.counters["stats"])
    assert compilations["unique_graphs"] == 2
    for iteration in iterations:
        check_output(iteration)
    assert torch._dynamo.utils.counters["stats"] == compilations

    # A frozen weight has been folded, so a change to it no longer shows.
    (weight,) = work.model.buffers()
    weight.data.neg_()
    check_output(iterations[0])
    weight.data.neg_()


def check_the_implicit_mask_of_a_gpu():
    """Here PyTorch falls back on building it, which shows its meaning. No tracer may see it."""
    other = exported.Workload(work.case)
    implicit = causal_lower_right(3, 5)
    with mock.patch.object(exported, "implicit_causal_mask", return_value=implicit):
        iteration = exported.prepare(other, "eager")
    assert "tril" in dict(ops_of(iteration))
    check_output(iteration)
    for variant in ("compile", "script", "onnx"):
        with contextlib.suppress(exported.Unsupported):
            check_output(exported.prepare(other, variant))


def check_calls_for_a_second_gpu():
    """The calls meet PyTorch's signatures, but go to mocks: the tensors stay on the CPU."""
    names = ["Stream", "stream", "graph", "CUDAGraph", "Event", "synchronize", "set_device"]
    with contextlib.ExitStack() as stack:
        cuda = {name: mock.create_autospec(getattr(torch.cuda, name)) for name in names}
        cuda["Stream"] = mock.MagicMock()
        cuda["stream"].return_value = contextlib.nullcontext()
        stack.enter_context(mock.patch.multiple(torch.cuda, **cuda))
        on_gpu = replace(case, devices=["cuda:1"], timing=exported.Timing(), declarations=[])
        other = exported.Workload(on_gpu)
        cuda["set_device"].assert_called_once_with("cuda:1")

        other.model, other.inputs = work.model, work.inputs
        replay = exported.prepare(other, "graph")
        check_output(replay)
        graph, stream = cuda["CUDAGraph"].return_value, cuda["Stream"].return_value
        cuda["Stream"].assert_called_once_with("cuda:1")
        cuda["stream"].assert_called_once_with(stream)
        cuda["graph"].assert_called_once_with(graph, stream=stream)

        graph.replay.reset_mock()
        cuda["Event"].return_value.elapsed_time.return_value = 250
        assert exported.time_batch(other, replay, 5) == 0.25
        assert graph.replay.call_count == 5


check_that_eviction_only_reads()
check_a_machine_with_two_last_caches_and_smt()
check_that_no_mask_is_made_on_the_clock()
check_that_partial_sums_stay_wide()
check_that_only_filters_are_channels_last()
check_that_compiled_variants_stay_compiled()
check_the_implicit_mask_of_a_gpu()
check_calls_for_a_second_gpu()
