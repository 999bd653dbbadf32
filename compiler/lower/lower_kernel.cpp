#include "compiler/lower/lower_kernel.h"

#include <algorithm>

#include "compiler/lower/region.h"
#include "compiler/ops/op.h"
#include "compiler/plan/epilogue.h"

namespace benchc {
namespace {

/// Has the region store `id` in the join that it is an inner value of, if there is one.
std::optional<TensorRef> store_in_join(StepBuilder& builder, Region& region, NodeId id) {
  const std::optional<NodeId> reader = builder.fused().sole_outside_reader(id);
  if (!builder.node(id).schedule.is_inner() || !reader) return std::nullopt;
  const Node& join = builder.node(*reader);
  if (!is_kind(join, OpTraits::Kind::join)) return std::nullopt;
  const std::size_t operand = std::ranges::find(join.inputs, id) - join.inputs.begin();
  TensorRef place = join.op->place_of_input(builder.graph(), join, operand,
                                            builder.result_of_join(*reader, region.order_for(id)));
  if (!region.store(id, place)) return std::nullopt;
  return place;
}

TensorRef store_in_new_buffer(StepBuilder& builder, Region& region, NodeId id) {
  const Node& node = builder.node(id);
  const DimOrder order = region.order_for(id);
  TensorRef place = node.schedule.in_setup ? builder.allocate_frozen(node.type, order)
                                           : builder.allocate(node.type, order);
  if (region.store(id, place)) return place;
  // An order is only a wish, and every loop can store a row-major tensor.
  place.strides = row_major_strides(place.shape);
  region.store(id, place);
  return place;
}

void lower_loop(StepBuilder& builder, NodeId kernel, Region& region) {
  std::vector<Kernel> late_updates;
  for (const NodeId id : builder.fused().stores(kernel)) {
    const Node& node = builder.node(id);
    if (!traits_of(node).overwrites) {
      const std::optional<TensorRef> joined = store_in_join(builder, region, id);
      builder.store(id, joined ? *joined : store_in_new_buffer(builder, region, id));
      continue;
    }
    const TensorRef target = builder.stored(node.inputs[0]);
    builder.store(id, target);
    if (region.can_overwrite(target) && region.store(id, target)) continue;
    late_updates.push_back(copy_kernel(store_in_new_buffer(builder, region, id), target));
  }
  builder.run(region.kernel());
  for (Kernel& copy : late_updates) builder.run(std::move(copy));
}

/// The ops after the product are a loop over its result, which its kernel takes over if it can.
void lower_epilogue(StepBuilder& builder, NodeId kernel, NodeId product) {
  std::vector<NodeId> ops;
  std::ranges::remove_copy(builder.fused().ops(kernel), std::back_inserter(ops), product);
  Region region(builder, ops);
  const TensorRef result = builder.stored(product);
  Region in_place = region;
  in_place.store(kernel, result);
  const std::optional<Kernel> whole = with_epilogue(builder.last_kernel(), in_place.kernel());

  // A loop reorders for nothing, so it stays one if the product would need a loop and a copy.
  const std::optional<DimOrder>& order = builder.node(kernel).schedule.order;
  const bool reorders = order && !has_strides(result, strides_in_order(result.shape, *order));
  if (whole && !(reorders && epilogue_rest(*whole, library_part(*whole), whole->output()))) {
    builder.last_kernel() = *whole;
    builder.store(kernel, result);
  } else {
    lower_loop(builder, kernel, region);
  }
}

}  // namespace

void lower_kernel(StepBuilder& builder, NodeId kernel) {
  const std::span<const NodeId> ops = builder.fused().ops(kernel);
  const auto own = std::ranges::find_if(ops, [&](NodeId op) {
    // A reshape by itself is a view.
    return !runs_in_loop(builder.node(op)) ||
           (op == kernel && traits_of(builder.node(op)).reshapes);
  });
  if (own == ops.end()) {
    Region region(builder, ops);
    return lower_loop(builder, kernel, region);
  }
  builder.store(*own, builder.node(*own).op->lower(builder, *own));
  if (ops.size() > builder.graph().result_count(*own)) lower_epilogue(builder, kernel, *own);
}

}  // namespace benchc
