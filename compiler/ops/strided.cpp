#include "compiler/ops/strided.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/ops/definition.h"

namespace benchc {
namespace {

/// Along a dimension that no axis names, every place shows the same elements.
struct StridedOp final : Op {
  std::string_view spelling = "strided";
  std::vector<ViewAxis> axes;
  bool repeats = false;
  /// What follows the input's name in PyTorch.
  std::string suffix;

  [[nodiscard]] std::string_view name() const override { return spelling; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::view, .repeats = repeats};
  }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    if (suffix.empty()) return {};
    return {{"as", {suffix}}};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& shape = reference.shape();
    std::array<std::int64_t, max_rank> index{};
    for (std::size_t dim = shape.size(); dim-- > 0; position /= shape[dim]) {
      index.at(dim) = position % shape[dim];
    }
    std::int64_t source = 0;
    for (std::size_t axis = 0; const auto& [dim, start, step] : axes) {
      source =
          source * reference.input_shape(0)[axis++] + start + (dim ? index.at(*dim) * step : 0);
    }
    return reference.input(0, source);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return call.inputs[0] + suffix;
  }

  bool differentiate(Backward& backward) const override {
    differentiate_view(axes, backward);
    return true;
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t /*operand*/) const override {
    if (!node.schedule.order) return std::nullopt;
    const DimOrder& wanted = *node.schedule.order;
    DimOrder order = row_major_order(axes.size());
    if (std::ranges::is_sorted(wanted)) return order;
    std::ranges::stable_sort(order, {}, [&](std::size_t axis) {
      return axes[axis].dim ? std::ranges::find(wanted, *axes[axis].dim) - wanted.begin() : -1;
    });
    return order;
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const TensorRef& x = builder.stored(node.inputs[0]);
    TensorRef view{x.buffer, x.offset, x.dtype, node.type.shape, Strides(node.type.shape.size())};
    for (std::size_t axis = 0; const auto& [dim, start, step] : axes) {
      view.offset += start * x.strides[axis];
      if (dim) view.strides[*dim] += step * x.strides[axis];
      ++axis;
    }
    return view;
  }
};

/// Builds a view from the first dimension to the last.
class ViewMaker {
 public:
  ViewMaker(OpCall& call, NodeId x) : call_(call), x_(x), input_(call.type(x)) {}

  [[nodiscard]] std::int64_t next_size() const { return input_.shape[op_.axes.size()]; }
  [[nodiscard]] std::size_t dims_left() const { return input_.shape.size() - op_.axes.size(); }

  void take(std::int64_t start, std::int64_t length, std::int64_t step = 1) {
    op_.axes.push_back({shape_.size(), start, length == 1 ? 1 : step});
    shape_.push_back(length);
  }
  void keep(std::size_t count) {
    while (count-- > 0) take(0, next_size());
  }
  void pick(std::int64_t at) { op_.axes.push_back({.start = at}); }
  void insert(std::int64_t size) {
    shape_.push_back(size);
    op_.repeats = op_.repeats || size > 1;
  }

  NodeId finish(std::string suffix) {
    keep(dims_left());
    op_.spelling = call_.op_name();
    op_.suffix = std::move(suffix);
    return call_.emit(op_, {x_}, {input_.dtype, shape_});
  }

 private:
  OpCall& call_;
  NodeId x_;
  TensorType input_;
  StridedOp op_;
  Shape shape_;
};

std::string take_slice(const OpCall& call, ViewMaker& view, const std::vector<Value>& bounds) {
  const std::int64_t size = view.next_size();
  const auto number = [&](const Value& bound, std::int64_t otherwise) {
    const std::optional<std::int64_t> given = bound.is_none() ? otherwise : as_integer(bound);
    if (!given) call.refuse("a slice takes integers, found {}", describe_kind(bound));
    return *given;
  };
  const auto place = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + size : at, 0, size);
  };
  const std::int64_t start = place(number(bounds[0], 0));
  const std::int64_t stop = place(number(bounds[1], size));
  const std::int64_t step = number(bounds[2], 1);
  if (step < 1) call.refuse("the step must be at least 1, as in PyTorch; found {}", step);
  if (stop <= start) {
    call.refuse("{}:{} leaves nothing of a dimension of {}", number(bounds[0], 0),
                number(bounds[1], size), size);
  }
  view.take(start, divide_up(stop - start, step), step);
  return fmt::format("{}:{}:{}", start, stop, step);
}

std::string take_index(const OpCall& call, ViewMaker& view, const Value& item) {
  if (item.get_if<TensorValue>() != nullptr) {
    call.refuse("a tensor cannot stand between the brackets; use index_select, gather or where");
  }
  const std::optional<std::int64_t> at = as_integer(item);
  if (!at) call.refuse("an index must be an integer, found {}", describe_kind(item));
  const std::int64_t size = view.next_size();
  if (*at < -size || *at >= size)
    call.refuse("index {} is out of range for a dimension of {}", *at, size);
  view.pick(*at < 0 ? *at + size : *at);
  return std::to_string(*at);
}

NodeId build_subscript(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const std::vector<Value>& items = **call.value("items").get_if<List>();
  const auto is_ellipsis = [](const Value& item) {
    const auto* text = item.get_if<std::string>();
    return text != nullptr && *text == "...";
  };
  const auto ellipses = std::ranges::count_if(items, is_ellipsis);
  const auto named = std::ssize(items) - ellipses - std::ranges::count_if(items, &Value::is_none);
  const auto rank = std::ssize(call.type(x).shape);
  if (ellipses > 1) call.refuse("only one '...' may stand between the brackets");
  if (named > rank) call.refuse("{} indices are too many for {}", named, to_string(call.type(x)));
  ViewMaker view(call, x);
  std::vector<std::string> texts;
  for (const Value& item : items) {
    if (item.is_none()) {
      view.insert(1);
      texts.emplace_back("None");
    } else if (is_ellipsis(item)) {
      view.keep(rank - named);
      texts.emplace_back("...");
    } else if (const auto* bounds = item.get_if<List>()) {
      texts.push_back(take_slice(call, view, **bounds));
    } else {
      texts.push_back(take_index(call, view, item));
    }
  }
  return view.finish(fmt::format("[{}]", fmt::join(texts, ", ")));
}

NodeId build_unsqueeze(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const auto places = std::ssize(call.type(x).shape) + 1;
  const std::int64_t dim = call.integer("dim");
  if (dim < -places || dim >= places) {
    call.refuse("{} has no place {} for a dimension", to_string(call.type(x)), dim);
  }
  ViewMaker view(call, x);
  view.keep(dim < 0 ? dim + places : dim);
  view.insert(1);
  return view.finish(fmt::format(".unsqueeze({})", dim));
}

NodeId build_squeeze(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const TensorType type = call.type(x);
  std::vector<bool> is_named(type.shape.size(), !call.has("dim"));
  if (call.has("dim")) {
    for (const std::int64_t dim : call.integers("dim"))
      is_named[call.resolve_dim(dim, type)] = true;
  }
  ViewMaker view(call, x);
  Shape dropped;
  for (std::int64_t dim = 0; dim < std::ssize(is_named); ++dim) {
    if (is_named[dim] && type.shape[dim] == 1) {
      view.pick(0);
      dropped.push_back(dim);
    } else {
      view.keep(1);
    }
  }
  return view.finish(dropped.empty() ? "[...]" : fmt::format(".squeeze({})", to_string(dropped)));
}

NodeId build_expand(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const Shape sizes = call.integers("shape");
  const auto refuse = [&] {
    call.refuse("{} cannot be expanded to {}", to_string(call.type(x)), to_string(sizes));
  };
  ViewMaker view(call, x);
  if (sizes.size() < view.dims_left() || sizes.size() > max_rank) refuse();
  for (std::size_t left = sizes.size(); const std::int64_t size : sizes) {
    if (left-- > view.dims_left()) {
      view.insert(size);
    } else if (size == -1 || size == view.next_size()) {
      view.keep(1);
    } else {
      if (view.next_size() != 1) refuse();
      view.pick(0);
      view.insert(size);
    }
  }
  return view.finish(fmt::format(".expand({})", to_string(sizes)));
}

}  // namespace

std::shared_ptr<const Op> strided_op(std::vector<ViewAxis> axes) {
  auto op = std::make_shared<StridedOp>();
  op->axes = std::move(axes);
  return op;
}

const OpDefinition& subscript_definition() {
  static const OpDefinition definition{"slice", {{"x"}, {"items"}}, build_subscript};
  return definition;
}

std::vector<OpDefinition> strided_ops() {
  const OpParameter x = input_parameter();
  return {
      {"unsqueeze", {x, {"dim"}}, build_unsqueeze},
      {"squeeze", {x, {"dim", Value{}}}, build_squeeze},
      {"expand", {x, {"shape", {}, {"size"}}}, build_expand},
  };
}

}  // namespace benchc
