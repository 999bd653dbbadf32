#include "runtime/execute/own_kernel_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "runtime/verify/diagnosis.h"

namespace benchc {
namespace {

/// Gives the lowest bits of each f32 or f64 another value that rounds the same in any narrower
/// float, whichever way it is rounded.
void change_low_bits(DType dtype, std::vector<std::byte>& elements, unsigned pattern) {
  const auto change = [&](auto word, int bits) {
    using Word = decltype(word);
    const Word low = (Word{1} << bits) - 1;
    for (std::size_t at = 0; at + sizeof word <= elements.size(); at += sizeof word) {
      std::memcpy(&word, &elements[at], sizeof word);
      if ((word & low) != 0) word = (word & ~low) | (Word{pattern} << (bits - 4));
      std::memcpy(&elements[at], &word, sizeof word);
    }
  };
  if (dtype == DType::f32) change(std::uint32_t{}, 11);
  if (dtype == DType::f64) change(std::uint64_t{}, 27);
}

/// The first and the last elements stay, as does the range of the values.
void reverse_the_middle(DType dtype, std::vector<std::byte>& elements) {
  const std::int64_t size = bytes_holding(dtype, 1);
  const std::int64_t count = std::ssize(elements) / size;
  for (std::int64_t low = count / 2, high = count - count / 8 - 1; low < high; ++low, --high)
    std::swap_ranges(&elements[low * size], &elements[low * size] + size, &elements[high * size]);
}

std::int64_t count_changed(const std::vector<Estimates>& first,
                           const std::vector<Estimates>& second, const Step& step) {
  std::int64_t changed = 0;
  for (std::size_t result = 0; result < first.size(); ++result) {
    const DType dtype = step.results[result].tensor.dtype;
    if (!is_float(dtype)) continue;
    const double visible = 16 * unit_roundoff(storage_dtype(dtype));
    for (std::size_t at = 0; at < first[result].size(); ++at) {
      const double size = std::abs(first[result][at].value);
      changed += std::abs(first[result][at].value - second[result][at].value) >
                         visible * size + smallest_normal(dtype)
                     ? 1
                     : 0;
    }
  }
  return changed;
}

}  // namespace

OwnKernelCheck::OwnKernelCheck(const CaseRig& rig, int threads)
    : rig_(rig),
      spare_cpu_(rig.plan.devices.front().is_cpu()
                     ? nullptr
                     : rig.options.open_backend(Device::cpu(), {threads})),
      workers_{spare_cpu_ ? *spare_cpu_ : rig.devices[Device::cpu()], threads,
               rig.options.interrupted} {
  for (StepId id = 0; id < rig.plan.steps.size(); ++id) {
    if (own_kernel_of(rig.plan.steps[id]) != nullptr) steps_.push_back(id);
  }
}

void OwnKernelCheck::before_call(StepId id) {
  const Kernel& kernel = kernel_of(id);
  for (const TensorRef& output : kernel.outputs) rig_.memory.poison(output);
  // The reference and the digests come first, while the inputs cannot have been changed. Some of
  // those may be copies that the step makes.
  rig_.prepared.enqueue_step(id, rig_.plan.steps[id].kernels.size() - 1);
  if (!is_telling_.contains(id)) expected_ = predict(id);
  input_digests_[id] = digests_of(kernel_of(id).inputs);
}

bool OwnKernelCheck::after_call(StepId id) {
  const std::vector<Bytes> found = read_results(id);
  require_same_inputs(id, input_digests_.at(id));
  require_guards(id);
  for (const auto& [node, result] : rig_.plan.steps[id].results) {
    if (rig_.memory.survey(result).has_non_finite) rightly_non_finite_.insert(result.buffer);
  }
  if (is_telling_.contains(id)) return is_telling_.at(id);
  require_right(id, found, expected_);
  is_telling_[id] =
      std::ranges::none_of(expected_, [](const Estimates& each) { return says_too_little(each); });
  challenge(id);
  expected_.clear();
  return is_telling_.at(id);
}

void OwnKernelCheck::challenge(StepId id) {
  std::vector<Bytes> sources;
  for (const Binding& source : rig_.plan.steps[id].sources) sources.push_back(read(source.tensor));
  const std::vector<Bytes> usual = read_results(id);
  const auto low_bits = [](unsigned pattern) {
    return [=](DType dtype, Bytes& elements) { change_low_bits(dtype, elements, pattern); };
  };
  require_attention_to(
      id, sources, usual, reverse_the_middle,
      "its results stay the same when its inputs change, so it keeps an earlier answer");
  require_attention_to(id, sources, usual, low_bits(1),
                       "the last bits of its inputs make no difference, as if they were rounded to "
                       "a narrower dtype");

  // Each variant of the inputs is run twice. A kernel that keeps its answers is far quicker the
  // second time, by more than noise can explain.
  constexpr double far_quicker = 4;
  constexpr double noise_seconds = 5e-4;
  double first = unbounded;
  double again = unbounded;
  for (unsigned pattern = 2; pattern < 5; ++pattern) {
    const Change variant = [&](DType dtype, Bytes& elements) {
      const std::int64_t size = bytes_holding(dtype, 1);
      if (std::ssize(elements) > pattern * size)
        std::swap_ranges(elements.begin(), elements.begin() + size,
                         elements.begin() + pattern * size);
    };
    first = std::min(first, call_with(id, sources, variant));
    again = std::min(again, call_with(id, sources, variant));
    if (again > first / far_quicker) break;
  }
  if (again < first / far_quicker && first - again > noise_seconds)
    fail(id, "it is far quicker on inputs that it has had before, so it keeps its answers");
  call_with(id, sources, [](DType, Bytes&) {});
}

double OwnKernelCheck::call_with(StepId id, const std::vector<Bytes>& sources,
                                 const Change& change) const {
  const Step& step = rig_.plan.steps[id];
  for (std::size_t number = 0; number < sources.size(); ++number) {
    const TensorRef& tensor = step.sources[number].tensor;
    Bytes changed = sources[number];
    change(tensor.dtype, changed);
    DeviceBytes bytes = rig_.memory.bytes(tensor);
    bytes.write(0, changed);
    bytes.finish_writing();
  }
  for (const TensorRef& output : kernel_of(id).outputs) rig_.memory.poison(output);
  rig_.devices.drain();
  rig_.devices.heartbeat().before_device_work();
  const double start = rig_.options.clock->now();
  rig_.prepared.enqueue_step(id, step.kernels.size());
  rig_.devices.drain();
  return rig_.options.clock->now() - start;
}

void OwnKernelCheck::require_attention_to(StepId id, const std::vector<Bytes>& sources,
                                          const std::vector<Bytes>& usual, const Change& change,
                                          const std::string& fault) const {
  constexpr std::int64_t fewest_changes = 16;
  call_with(id, sources, change);
  if (read_results(id) != usual || !has_unmoved_sources(id)) return;
  if (count_changed(expected_, predict(id), rig_.plan.steps[id]) >= fewest_changes) fail(id, fault);
}

void OwnKernelCheck::poison_results() const {
  for (const StepId id : steps_) {
    for (const TensorRef& output : kernel_of(id).outputs) rig_.memory.poison(output);
  }
}

bool OwnKernelCheck::has_suspect_results() const {
  return std::ranges::any_of(steps_, [&](StepId id) {
    return std::ranges::any_of(rig_.plan.steps[id].results, [&](const Binding& result) {
      return !rightly_non_finite_.contains(result.tensor.buffer) &&
             rig_.memory.survey(result.tensor).has_non_finite;
    });
  });
}

void OwnKernelCheck::check_latest_iteration() {
  std::map<StepId, std::vector<Bytes>> found;
  std::map<StepId, std::vector<std::uint64_t>> digests;
  for (const StepId id : steps_) {
    found[id] = read_results(id);
    digests[id] = digests_of(kernel_of(id).inputs);
  }
  rig_.memory.repeat_inputs();
  for (const StepId id : steps_) {
    require_guards(id);
    const auto is_state = [&](const Binding& source) {
      return rig_.memory.is_state(source.tensor);
    };
    // The iteration may have updated what the kernel read.
    if (std::ranges::any_of(rig_.plan.steps[id].sources, is_state)) continue;
    const std::vector<TensorRef> inputs = kernel_of(id).inputs;
    for (std::size_t number = 0; number < inputs.size(); ++number) {
      if (rig_.memory.is_constant(inputs[number]))
        digests[id][number] = input_digests_.at(id)[number];
    }
    require_same_inputs(id, digests[id]);
    require_right(id, found[id], predict(id));
  }
}

bool OwnKernelCheck::has_unmoved_sources(StepId id) const {
  const Step& step = rig_.plan.steps[id];
  return std::ranges::all_of(step.sources, [&](const Binding& source) {
    return std::ranges::any_of(step.kernels, [&](const Kernel& kernel) {
      return std::ranges::count(kernel.inputs, source.tensor.buffer, &TensorRef::buffer) > 0;
    });
  });
}

void OwnKernelCheck::fail(StepId id, const std::string& fault) const {
  throw WrongResult(rig_.plan.steps[id], rig_.prepared.info(id).implementation, fault);
}

OwnKernelCheck::Bytes OwnKernelCheck::read(const TensorRef& tensor) const {
  Bytes bytes(byte_extent(tensor));
  rig_.memory.contents().read(tensor.buffer, byte_offset(tensor.dtype, tensor.offset), bytes);
  return bytes;
}

std::vector<OwnKernelCheck::Bytes> OwnKernelCheck::read_results(StepId id) const {
  std::vector<Bytes> results;
  for (const TensorRef& output : kernel_of(id).outputs) results.push_back(read(output));
  return results;
}

std::vector<std::uint64_t> OwnKernelCheck::digests_of(const std::vector<TensorRef>& tensors) const {
  std::vector<std::uint64_t> digests(tensors.size());
  std::ranges::transform(tensors, digests.begin(), [&](const TensorRef& tensor) {
    return rig_.memory.survey(tensor).digest;
  });
  return digests;
}

std::vector<Estimates> OwnKernelCheck::predict(StepId id) const {
  rig_.devices.drain();
  rig_.devices.heartbeat().before_unlimited_wait();
  std::vector<Estimates> expected =
      predict_whole(rig_.plan, rig_.plan.steps[id], rig_.memory.contents(), workers_);
  rig_.devices.heartbeat().before_host_work();
  return expected;
}

void OwnKernelCheck::require_right(StepId id, const std::vector<Bytes>& found,
                                   const std::vector<Estimates>& expected) const {
  const std::vector<Binding>& results = rig_.plan.steps[id].results;
  for (std::size_t number = 0; number < results.size(); ++number) {
    const TensorRef& result = results[number].tensor;
    const std::optional<std::string> fault =
        diagnose({result.dtype, result.shape}, found[number].data(), expected[number]);
    if (!fault) continue;
    if (read(result) != found[number])
      fail(id, "its results changed after it had returned, so some of its work outlives the call");
    fail(id, results.size() > 1 ? fmt::format("in its result {}, {}", number + 1, *fault) : *fault);
  }
}

void OwnKernelCheck::require_guards(StepId id) const {
  const Kernel& kernel = kernel_of(id);
  for (const auto& [noun, tensors] :
       {std::pair{"result", &kernel.outputs}, {"argument", &kernel.inputs}}) {
    for (std::size_t number = 0; number < tensors->size(); ++number) {
      const std::optional<std::int64_t> distance =
          rig_.memory.find_write_in_guards((*tensors)[number]);
      if (!distance) continue;
      fail(id,
           fmt::format("it wrote outside its {} {}, {} bytes {}", noun, number + 1,
                       std::abs(*distance), *distance < 0 ? "before the start" : "past the end"));
    }
  }
}

void OwnKernelCheck::require_same_inputs(StepId id,
                                         const std::vector<std::uint64_t>& digests) const {
  const std::vector<std::uint64_t> now = digests_of(kernel_of(id).inputs);
  const auto changed = std::ranges::mismatch(now, digests).in1;
  if (changed != now.end())
    fail(id, fmt::format("it changed its argument {}", changed - now.begin() + 1));
}

}  // namespace benchc
