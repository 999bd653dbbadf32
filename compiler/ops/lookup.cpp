#include "compiler/ops/lookup.h"

#include <array>
#include <cmath>

#include "compiler/ops/definition.h"
#include "compiler/ops/scatter.h"

namespace benchc {
namespace {

struct LookupOp final : Op {
  std::vector<Subscript> coordinates;
  double outside = 0;

  [[nodiscard]] std::string_view name() const override { return "lookup"; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::elementwise, .value = outside, .looks_up = true};
  }
  [[nodiscard]] std::span<const Subscript> subscripts() const override { return coordinates; }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& shape = reference.shape();
    std::array<std::int64_t, max_rank> index{};
    for (std::int64_t rest = position, dim = std::ssize(shape); dim-- > 0; rest /= shape[dim]) {
      index.at(dim) = rest % shape[dim];
    }
    std::int64_t source = 0;
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
      const auto& [offset, steps, value] = coordinates[axis];
      const Estimate added = value ? reference.broadcast_input(*value, position) : Estimate{};
      if (added.error != 0) return {0, unbounded};
      if (!(std::abs(added.value) < 0x1p60)) return {outside, 0};
      std::int64_t at = offset + static_cast<std::int64_t>(added.value);
      for (std::size_t dim = 0; dim < steps.size(); ++dim) at += steps[dim] * index.at(dim);
      const std::int64_t size = reference.input_shape(0)[axis];
      if (at < 0 || at >= size) return {outside, 0};
      source = source * size + at;
    }
    return reference.input(0, source);
  }

  bool differentiate(Backward& backward) const override {
    differentiate_lookup(coordinates, backward);
    return true;
  }

  /// The region has looked its first input up.
  [[nodiscard]] Slot compute(LoopBuilder& /*loop*/, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& /*node*/) const override {
    return inputs[0];
  }
};

}  // namespace

std::shared_ptr<const Op> lookup_op(std::vector<Subscript> subscripts, double outside) {
  auto op = std::make_shared<LookupOp>();
  op->coordinates = std::move(subscripts);
  op->outside = outside;
  return op;
}

}  // namespace benchc
