#include "runtime/selftest/full_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <system_error>

#include "compiler/passes/graph_passes.h"
#include "runtime/npy/npy.h"
#include "runtime/result/entry.h"
#include "runtime/selftest/whole_graph.h"
#include "runtime/session/summarize.h"
#include "runtime/verify/verify.h"

namespace benchc {
namespace {

std::vector<double> read_saved(const std::filesystem::path& file, const Shape& shape) {
  std::vector<double> values(element_count(shape));
  read_npy(file, {DType::f64, shape}, reinterpret_cast<std::byte*>(values.data()));
  return values;
}

Leeway leeway_of(const Graph& graph, const CaseResult& result) {
  const bool has_gpu_product = std::ranges::any_of(result.steps, [](const StepResult& step) {
    return step.device != to_string(Device::cpu()) && step.flop.matrix > 0;
  });
  const auto narrow_floats = std::ranges::count_if(graph.nodes, [](const Node& node) {
    return is_float(node.type.dtype) && is_quantized(node.type.dtype);
  });
  return {.folded_weights = result.folded_flop > 0,
          .transformed = has_transformed_step(result),
          .hardware_tanh = has_gpu_product,
          .short_sums = has_gpu_product && narrow_floats >= 2};
}

/// Each device draws its own copy of a random declaration, which agrees with the saved one only up
/// to rounding.
double error_between_copies(const Node& node, double value) {
  const Initializer& initializer = node.declaration->initializer;
  double spread = 0;
  if (const auto* normal = std::get_if<NormalFill>(&initializer)) spread = normal->deviation;
  if (const auto* uniform = std::get_if<UniformFill>(&initializer))
    spread = uniform->high - uniform->low;
  if (spread == 0 || node.declaration->placed) return 0;
  const DType dtype = node.type.dtype;
  const double drawn = 16 * unit_roundoff(arithmetic_dtype(dtype)) * (std::abs(value) + spread);
  return stored_as(dtype, stored_as(dtype, {value, drawn})).error;
}

std::string file_of(const Declaration& declaration) {
  return fmt::format("{:03}_{}.npy", declaration.ordinal, declaration.name);
}

void compare_tensor(const std::string& name, const std::filesystem::path& file, const Shape& shape,
                    const Estimates& expected, Tolerance tolerance, FullCheck& check) {
  CaseResult& result = check.outcome.result;
  const std::vector<double> found = read_saved(file, shape);
  check.elements += std::ssize(found);
  for (std::int64_t position = 0; position < std::ssize(found); ++position) {
    const auto [value, error] = expected[position];
    if (!std::isfinite(value) || !std::isfinite(error)) continue;
    const double allowed = tolerance == Tolerance::none ? 0 : error;
    if (allowed < std::abs(value) / 2 || allowed == 0) ++check.tightly_bounded;
    if (std::abs(found[position] - value) <= allowed || result.status == Status::failed) continue;
    result.status = Status::failed;
    result.reason =
        fmt::format("wrong result in {}: {}", name,
                    describe_mismatch(unravel(position, shape), found[position], {value, allowed}));
  }
}

void compare_results(const Graph& graph, const std::filesystem::path& saved, Tolerance tolerance,
                     FullCheck& check) {
  const CaseResult& result = check.outcome.result;
  const auto declared = [&](const Node& node) {
    Estimates values;
    for (const double value :
         read_saved(saved / "inputs" / file_of(*node.declaration), node.type.shape)) {
      values.push_back({value, result.devices.size() > 1 ? error_between_copies(node, value) : 0});
    }
    return values;
  };
  const GraphValues known = evaluate_whole_graph(graph, leeway_of(graph, result), declared);
  for (const auto& [name, node] : graph.outputs) {
    compare_tensor("output " + name, saved / "outputs" / (name + ".npy"), graph[node].type.shape,
                   known.nodes[node], tolerance, check);
  }
  for (const auto& [state, version] : known.last_versions) {
    const Declaration& declaration = *graph[state].declaration;
    compare_tensor("the updated " + declaration.name, saved / "updated" / file_of(declaration),
                   graph[state].type.shape, known.nodes[version], tolerance, check);
  }
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "benchc-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

FullCheck check_fully(const Case& bench_case, RunOptions options, const ScratchFolder& scratch,
                      Tolerance tolerance) {
  const std::filesystem::path saved = scratch.path() / "saved";
  remove_all(saved);
  options.save_folder = saved;
  options.fall_back = false;
  FullCheck check{execute_case(bench_case, options)};
  if (check.outcome.result.status == Status::ok) {
    compare_results(differentiate(bench_case.graph, bench_case.settings.plan.mode), saved,
                    tolerance, check);
  }
  return check;
}

}  // namespace benchc
