#include "compiler/passes/lower_to_steps.h"

#include <algorithm>
#include <map>

#include "compiler/ir/scope_text.h"
#include "compiler/lower/lower_kernel.h"
#include "compiler/lower/step_account.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/op.h"
#include "compiler/plan/packing.h"

namespace benchc {
namespace {

class Lowering {
 public:
  Lowering(Plan& plan, const FusedGraph& graph, Mode mode)
      : plan_(plan), graph_(graph), builder_(graph, mode), account_(plan.graph) {}

  std::vector<BufferNeed> run() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_.ops(id).empty() || graph_.is_inner(id)) continue;
      const Node& node = graph_[id];
      builder_.begin_step(node.device, node.runs_once);
      if (node.declaration) {
        lower_declaration(id);
      } else if (node.runs_once) {
        lower_setup(id);
      } else if (is_kind(node, OpTraits::Kind::move) && !is_view(graph_.graph(), node)) {
        lower_transfer(id);
      } else {
        lower_step(id);
      }
    }
    for (const GraphOutput& output : graph_.graph().outputs) {
      plan_.outputs.push_back({output.name, outputs_.at(output.node)});
    }
    plan_.tables = builder_.take_tables();
    return builder_.needs();
  }

 private:
  /// The node of the graph as written that `id` holds.
  [[nodiscard]] NodeId written(NodeId id) const {
    return graph_[id].schedule.origin + graph_[id].schedule.result.value();
  }

  /// Where a step leaves `id`. An output is copied if it is not row-major or is a declaration.
  Binding finish_result(NodeId id) {
    TensorRef result = builder_.stored(id);
    if (graph_.is_output(id)) {
      const bool is_declared = builder_.needs()[result.buffer].persistent;
      result = is_declared ? builder_.run(copy_kernel(result, builder_.allocate(graph_[id].type)))
                           : builder_.row_major(result);
      outputs_[id] = result;
    }
    return {written(id), result};
  }

  void lower_declaration(NodeId id) {
    builder_.store(id, builder_.declare(graph_[id]));
    account_.add_stored(plan_.declarations.emplace_back(Binding{written(id), builder_.stored(id)}));
    add_copy_step(id, finish_result(id).tensor);
  }

  /// A transfer copies one run of bytes, so a view with gaps is first made dense where it is.
  /// So is state, which its own device may update while the transfer is still under way.
  void lower_transfer(NodeId id) {
    const Node& node = graph_[id];
    const NodeId input = node.inputs[0];
    const Device from = graph_[input].device;
    TensorRef source = builder_.stored(input);
    if (!has_strides(source, strides_in_order(source.shape, order_of(source))) ||
        graph_.lies_in_state(input) || !starts_at_byte(source)) {
      builder_.begin_step(from);
      source = builder_.run(copy_kernel(source, builder_.allocate(node.type, order_of(source))));
      add_copy_step(input, source);
      builder_.begin_step(node.device);
    }
    const TensorRef result = builder_.allocate(node.type, order_of(source));
    builder_.mark_transferred(source);
    builder_.mark_transferred(result);
    builder_.store(id, result);
    const auto flat = [](const TensorRef& tensor) {
      if (is_packed(tensor.dtype)) return packed_bytes_of(tensor);
      return TensorRef{
          tensor.buffer, tensor.offset, tensor.dtype, {element_count(tensor.shape)}, {1}};
    };
    append({.name = transfer_step_name,
            .device = node.device.is_cpu() ? from : node.device,
            .location = node.location,
            .kernels = {{TransferKernel{from, node.device}, {flat(source)}, {flat(result)}}},
            .scope = scope_text(plan_.graph[written(id)]),
            .phase = graph_[id].phase,
            .results = {{written(id), result}},
            .sources = {account_.source_of(written(input))}});
    account_.add_stored({written(id), result});
    // The copy that makes a transferred output dense runs where it arrived.
    add_copy_step(id, finish_result(id).tensor);
  }

  /// Inner values are computed when a step first needs them.
  void lower_with_inner_operands(NodeId kernel) {
    for (const NodeId operand : graph_.operands(kernel)) {
      if (!builder_.is_stored(operand)) lower_with_inner_operands(graph_.kernel_of(operand));
    }
    lower_kernel(builder_, kernel);
  }

  void lower_step(NodeId kernel) {
    lower_with_inner_operands(kernel);
    std::vector<NodeId> results = graph_.stores(kernel);
    std::erase_if(results, [&](NodeId id) { return graph_[id].schedule.is_inner(); });
    Step step{.device = graph_[kernel].device};
    for (const NodeId id : results) step.results.push_back(finish_result(id));
    step.kernels = builder_.take_kernels();
    if (!step.kernels.empty()) {
      account_.describe(step);
      note_folding(kernel, step);
      if (std::vector<Kernel> setup = builder_.take_setup_kernels(); !setup.empty()) {
        plan_.setup.push_back(
            {step.name, step.device, step.location, std::move(setup), step.scope});
      }
      append(std::move(step));
    }
    for (const NodeId id : results) account_.add_stored({written(id), builder_.stored(id)});
  }

  /// The steps read these results as they do weights.
  void lower_setup(NodeId kernel) {
    lower_with_inner_operands(kernel);
    const Node& op = plan_.graph[graph_[graph_.ops(kernel).front()].schedule.origin];
    if (std::vector<Kernel> kernels = builder_.take_kernels(); !kernels.empty()) {
      plan_.setup.push_back(
          {std::string(op.op->name()), op.device, op.location, std::move(kernels), scope_text(op)});
    }
    builder_.begin_step(graph_[kernel].device);
    for (const NodeId id : graph_.stores(kernel)) {
      if (graph_[id].schedule.is_inner()) continue;
      account_.add_stored({written(id), builder_.stored(id)});
      add_copy_step(id, finish_result(id).tensor);
    }
  }

  /// A product whose weights come from the set-up is a part of the op that was folded into them.
  void note_folding(NodeId kernel, Step& step) {
    for (const NodeId op : graph_.ops(kernel)) {
      const Node& node = graph_[op];
      // A composite op may rearrange its own weights in set-up, which folds nothing.
      if (traits_of(plan_.graph[node.schedule.origin]).is_composite) continue;
      if (!is_kind(node, OpTraits::Kind::product) || !graph_[node.inputs[1]].schedule.in_setup) {
        continue;
      }
      step.folded = true;
      plan_.folded_flop += count_flop(plan_.graph, node.schedule.origin).other;
    }
  }

  /// Makes a step of the kernels that brought `id` to `result`, if there are any.
  void add_copy_step(NodeId id, const TensorRef& result) {
    std::vector<Kernel> kernels = builder_.take_kernels();
    if (kernels.empty()) return;
    append({.name = "copy",
            .device = graph_[id].device,
            .location = graph_[id].location,
            .kernels = std::move(kernels),
            .scope = scope_text(plan_.graph[written(id)]),
            .phase = graph_[id].phase,
            .results = {{written(id), result}},
            .sources = {account_.source_of(written(id))}});
  }

  void append(Step step) {
    step.bytes = least_traffic(step);
    plan_.bytes = checked_add(plan_.bytes, step.bytes);
    plan_.steps.push_back(std::move(step));
  }

  Plan& plan_;
  const FusedGraph& graph_;
  StepBuilder builder_;
  StepAccount account_;
  std::map<NodeId, TensorRef> outputs_;
};

}  // namespace

std::vector<BufferNeed> lower_to_steps(Plan& plan, Graph scheduled, Mode mode) {
  const FusedGraph graph(std::move(scheduled));
  return Lowering(plan, graph, mode).run();
}

}  // namespace benchc
