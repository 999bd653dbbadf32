#include "runtime/verify/whole_reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "compiler/ops/composite.h"
#include "compiler/ops/kernel_call.h"
#include "runtime/host/limits.h"
#include "runtime/host/memory.h"
#include "runtime/host/threads.h"
#include "runtime/verify/step_evaluator.h"
#include "runtime/verify/whole_product.h"

namespace benchc {
namespace {

/// In roundoffs. It covers a GPU's `__expf` and a short polynomial, and is far below f16's own.
constexpr double fast_function_error = 128;

/// A function's body as a graph of its own, in which no op is composite.
class Body {
 public:
  Body(const Graph& written, const Step& step) : written_(written) {
    const Node& call = written[step.results.front().node];
    const std::vector<NodeId> wanted(
        call.inputs.begin() + static_cast<std::ptrdiff_t>(argument_count(call)), call.inputs.end());
    for (NodeId id = first_of_body(step.results.front().node); id < step.results.front().node; ++id)
      add(id);
    for (const NodeId id : wanted) results.push_back(renamed_.at(id));
  }

  Graph graph;
  /// For each of its declarations, the argument that it stands for.
  std::map<NodeId, NodeId> arguments;
  std::vector<NodeId> results;

 private:
  [[nodiscard]] NodeId first_of_body(NodeId call) const {
    // Transfers may stand among the body's ops.
    NodeId first = call;
    for (NodeId id = call; id-- > 0 && (written_[id].is_specification ||
                                        is_kind(written_[id], OpTraits::Kind::move));)
      first = id;
    return first;
  }

  void add(NodeId id) {
    Node node = written_[id];
    if (!node.is_specification) return;
    for (NodeId& input : node.inputs) {
      if (!renamed_.contains(input))
        arguments[renamed_[input] = graph.declare({}, written_[input].type, node.device, {})] =
            input;
      input = renamed_[input];
    }
    renamed_[id] = traits_of(node).is_composite ? add_parts(node) : graph.add(node);
  }

  NodeId add_parts(const Node& whole) {
    const Expansion parts = expansion(graph, whole);
    std::vector<NodeId> places = whole.inputs;
    for (auto id = static_cast<NodeId>(places.size()); id < parts.graph.size(); ++id) {
      Node part = parts.graph[id];
      for (NodeId& input : part.inputs) input = places[input];
      places.push_back(traits_of(part).is_composite ? add_parts(part) : graph.add(part));
    }
    return places[parts.result];
  }

  const Graph& written_;
  std::map<NodeId, NodeId> renamed_;
};

/// One thread's view of the operands, which are all at hand.
class HeldOperands final : public Reference {
 public:
  HeldOperands(const Graph& graph, const Node& node, Leeway leeway,
               const std::vector<Estimates>& values)
      : Reference(graph, node, leeway) {
    for (const NodeId input : node.inputs) operands_.push_back(values[input].data());
  }

  Estimate input(std::size_t operand, std::int64_t position) override {
    return operands_[operand][position];
  }
  void inputs(InputRun run, std::span<Estimate> values) override {
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
      values[at] = operands_[run.operand][run.first + at * run.step];
  }
  void broadcast_inputs(InputRun run, std::span<Estimate> values) override {
    const Shape& own = input_shape(run.operand);
    if (own == shape()) return inputs(run, values);
    if (element_count(own) == 1)
      return std::fill(values.begin(), values.end(), input(run.operand, 0));
    if (run.step != 1) return Reference::broadcast_inputs(run, values);
    while (!values.empty()) {
      const std::int64_t count =
          std::min(std::ssize(values), shape().back() - run.first % shape().back());
      inputs({run.operand, broadcast_position(run.first, shape(), own), own.back() == 1 ? 0 : 1},
             values.first(count));
      run = run.from(count);
      values = values.subspan(count);
    }
  }
  FoldedProduct& folded_product() override { return folded_; }

 private:
  std::vector<const Estimate*> operands_;
  FoldedProduct folded_;
};

Estimates room_for(const Node& node) {
  // A product's sums and factors take as much again, twice over.
  const std::int64_t bytes =
      3 * element_count(node.type.shape) * static_cast<std::int64_t>(sizeof(Estimate));
  if (bytes > (1 << 26) && bytes > available_memory())
    throw std::runtime_error(fmt::format(
        "the host has too little memory to check every element of {}; use smaller tensors",
        to_string(node.type)));
  Estimates room;
  room.reserve(element_count(node.type.shape));
  // Faults on small pages would take a third of a large check's time.
  prefer_huge_pages(room.data(), room.capacity() * sizeof(Estimate));
  room.resize(element_count(node.type.shape));
  return room;
}

bool may_be_approximated(const Node& node) {
  const OpTraits traits = traits_of(node);
  if (!is_float(node.type.dtype)) return false;
  return traits.function != nullptr ? traits.function->relative_error > 1
                                    : traits.kind == OpTraits::Kind::opaque && !traits.only_selects;
}

Estimates evaluate_whole(const Graph& graph, NodeId id, const std::vector<Estimates>& values,
                         Leeway leeway, const HostWorkers& workers) {
  const Node& node = graph[id];
  Estimates results = room_for(node);
  std::optional<WholeProduct> product;
  if (traits_of(node).takes_quantized)
    product.emplace(graph, node, values[node.inputs[0]], values[node.inputs[1]], workers);
  const double slack = may_be_approximated(node)
                           ? fast_function_error * unit_roundoff(arithmetic_dtype(node.type.dtype))
                           : 0;
  const std::int64_t runs = divide_up(std::ssize(results), longest_run);
  parallel_ranges(workers.threads, runs, [&](std::int64_t first_run, std::int64_t end_run, int) {
    HeldOperands operands(graph, node, leeway, values);
    for (std::int64_t first = first_run * longest_run;
         first < end_run * longest_run && !workers.interrupted(); first += longest_run) {
      const std::span run(&results[first], std::min(longest_run, std::ssize(results) - first));
      for (std::int64_t at = 0; product && at < std::ssize(run); ++at)
        run[at] = product->at(operands, first + at);
      if (!product) node.op->evaluate_run(operands, first, 1, run);
      if (is_view(graph, node)) continue;
      for (Estimate& each : run)
        each.error += slack > 0 && std::isfinite(each.value) ? slack * std::abs(each.value) : 0;
      store_all_as(node.type.dtype, run);
    }
  });
  if (workers.interrupted())
    throw std::runtime_error("interrupted while the kernel was being checked");
  return results;
}

}  // namespace

std::vector<Estimates> predict_whole(const Plan& plan, const Step& step, const PlanMemory& memory,
                                     const HostWorkers& workers) {
  const Body body(plan.graph, step);
  const Graph& graph = body.graph;
  std::vector<NodeId> last_reader(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId input : graph[id].inputs) last_reader[input] = id;
  }
  for (const NodeId result : body.results) last_reader[result] = graph.size();

  const bool on_gpu = step.device.is_cuda();
  StepEvaluator sources(plan, step, memory.read, memory.host_address, false);
  std::vector<Estimates> values(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.declaration) {
      const std::span all(values[id] = room_for(node));
      for (std::size_t first = 0; first < all.size(); first += longest_run)
        sources.elements(
            body.arguments.at(id), static_cast<std::int64_t>(first),
            all.subspan(first, std::min<std::size_t>(longest_run, all.size() - first)));
      continue;
    }
    const bool has_narrow_floats = std::ranges::any_of(node.inputs, [&](NodeId input) {
      return is_float(graph[input].type.dtype) && is_quantized(graph[input].type.dtype);
    });
    values[id] = evaluate_whole(
        graph, id, values,
        {.hardware_tanh = on_gpu, .short_sums = on_gpu && has_narrow_floats, .any_order = true},
        workers);
    for (const NodeId input : node.inputs) {
      if (last_reader[input] == id) values[input] = Estimates();
    }
  }
  std::vector<Estimates> results;
  results.reserve(body.results.size());
  for (const NodeId result : body.results) results.push_back(std::move(values[result]));
  return results;
}

}  // namespace benchc
