#include "runtime/verify/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

#include "compiler/ops/op.h"
#include "runtime/verify/device_bytes.h"
#include "runtime/verify/step_evaluator.h"

namespace benchc {
namespace {

constexpr std::int64_t most_samples = 64;

/// The first and the last position, then others at random, or all if there are few.
std::vector<std::int64_t> sample_positions(std::int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::int64_t> positions(static_cast<std::size_t>(std::min(count, most_samples)));
  std::iota(positions.begin(), positions.end(), 0);
  if (count > most_samples) {
    for (std::int64_t& position : positions) {
      position = static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(count));
    }
    positions.front() = 0;
    positions.back() = count - 1;
  }
  if (count > 2) {
    std::swap(positions[1], positions.back());
    std::shuffle(positions.begin() + 2, positions.end(), random);
  }
  return positions;
}

/// Costly elements get fewer samples, so that verification stays small beside the run.
bool has_enough_samples(std::size_t samples, std::int64_t reads, bool transformed) {
  const std::size_t usual = transformed ? 4 : 8;
  return (samples >= 2 && reads > 2'000'000) || (samples >= usual && reads > 20'000);
}

Expectation predict_positions(
    StepEvaluator& evaluator, const Binding& result, const std::vector<std::int64_t>& positions,
    const std::function<bool(std::size_t samples, std::int64_t reads)>& has_enough) {
  const std::int64_t earlier_reads = evaluator.reads();
  Expectation expectation{result.tensor};
  for (const std::int64_t position : positions) {
    expectation.elements.push_back({position, evaluator.element(result.node, position)});
    if (has_enough(expectation.elements.size(), evaluator.reads() - earlier_reads)) break;
  }
  if (evaluator.largest_operand() > 0) expectation.scale = evaluator.largest_operand();
  expectation.overflow_suspect = evaluator.overflow_suspect().value_or(result.node);
  expectation.saw_overflow = evaluator.saw_overflow();
  expectation.gave_up = evaluator.gave_up();
  expectation.saw_subnormal = evaluator.saw_subnormal();
  return expectation;
}

/// An index that rounding may have moved is wrong only if no value within its bound is right.
bool is_out_of_range(Estimate index, const IndexUse& use) {
  if (use.ignored && is_within(static_cast<double>(*use.ignored), index)) return false;
  return index.value + index.error < 0 ||
         index.value - index.error >= static_cast<double>(use.size);
}

}  // namespace

std::vector<Expectation> predict_step(const Plan& plan, const Step& step, const PlanMemory& memory,
                                      std::uint64_t seed, bool transformed) {
  StepEvaluator evaluator(plan, step, memory.read, memory.host_address, transformed);
  const auto has_enough = [&](std::size_t samples, std::int64_t reads) {
    return has_enough_samples(samples, reads, transformed);
  };
  std::vector<Expectation> expectations;
  for (const Binding& result : step.results) {
    const std::vector<std::int64_t> positions =
        sample_positions(element_count(result.tensor.shape), seed * 1'000'003 + result.node);
    expectations.push_back(predict_positions(evaluator, result, positions, has_enough));
  }
  return expectations;
}

std::optional<std::vector<Expectation>> predict_every_element(const Plan& plan, const Step& step,
                                                              const PlanMemory& memory,
                                                              bool transformed) {
  constexpr std::int64_t most_elements = 1 << 20;
  constexpr std::int64_t most_reads = 1 << 26;
  const auto count_of = [](const Binding& result) { return element_count(result.tensor.shape); };
  if (count_of(std::ranges::max(step.results, {}, count_of)) > most_elements) return std::nullopt;
  StepEvaluator evaluator(plan, step, memory.read, memory.host_address, transformed);
  std::vector<Expectation> expectations;
  for (const Binding& result : step.results) {
    std::vector<std::int64_t> positions(count_of(result));
    std::iota(positions.begin(), positions.end(), 0);
    expectations.push_back(predict_positions(
        evaluator, result, positions, [&](auto...) { return evaluator.reads() > most_reads; }));
    if (expectations.back().elements.size() < positions.size()) return std::nullopt;
  }
  return expectations;
}

Expectation predict_element(const Plan& plan, const Step& step, const PlanMemory& memory,
                            const Binding& result, std::int64_t position, bool transformed) {
  StepEvaluator evaluator(plan, step, memory.read, memory.host_address, transformed);
  return predict_positions(evaluator, result, {position}, [](auto...) { return true; });
}

void require_valid_indices(const Plan& plan, const Step& step, const PlanMemory& memory) {
  if (step.indices.empty()) return;
  StepEvaluator evaluator(plan, step, memory.read, memory.host_address, false);
  std::array<Estimate, longest_run> values;
  for (const IndexUse& use : step.indices) {
    const Shape& shape = plan.graph[use.indices].type.shape;
    const std::int64_t count = element_count(shape);
    for (std::int64_t first = 0; first < count; first += longest_run) {
      const std::span run(values.data(), std::min(longest_run, count - first));
      evaluator.elements(use.indices, first, run);
      const auto wrong =
          std::ranges::find_if(run, [&](Estimate index) { return is_out_of_range(index, use); });
      if (wrong == run.end()) continue;
      const Node& op = plan.graph[use.op];
      throw std::runtime_error(fmt::format(
          "{} at line {}: the index at {} is {:.0f}, but must be from 0 to {}{}", op.op->name(),
          op.location.line, to_string(unravel(first + (wrong - run.begin()), shape)), wrong->value,
          use.size - 1, use.ignored ? fmt::format(", or be {}", *use.ignored) : ""));
    }
  }
}

Verdict judge(const Plan& plan, const Expectation& expectation, const BufferReader& read) {
  const TensorRef& tensor = expectation.tensor;
  PagedReader pages(plan, read);
  const bool reads_all = std::ssize(expectation.elements) > most_samples;
  Verdict verdict;
  for (const auto& [position, expected] : expectation.elements) {
    if (!is_bounded(expected)) {
      ++verdict.without_bound;
      continue;
    }
    // The bound of an index or a bool reaches no further than its ties.
    if (is_float(tensor.dtype) && !is_telling(expected, expectation.scale))
      ++verdict.widely_bounded;
    if (expected.value != 0 && std::abs(expected.value) <= underflow_error(tensor.dtype)) {
      ++verdict.underflowing;
    }
    const std::int64_t offset = element_offset(tensor, position);
    const double found =
        reads_all
            ? load_result(tensor.dtype,
                          pages.address(tensor.buffer, byte_offset(tensor.dtype, offset)), offset)
            : read_element(read, tensor, position);
    if (is_within(found, expected)) continue;
    verdict.mismatch = describe_mismatch(unravel(position, tensor.shape), found, expected);
    break;
  }
  return verdict;
}

std::string describe_mismatch(const Index& index, double found, Estimate expected) {
  return fmt::format("element {} is {:.9g}, but should be {:.9g} within {:.2g}", to_string(index),
                     found, expected.value, expected.error);
}

}  // namespace benchc
