#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/plan/loop.h"
#include "compiler/plan/tensor_ref.h"

namespace benchc {

/// The points that the ops of one loop run over. A reshape keeps the row-major sequence of
/// elements, so the points are numbered in that sequence, whatever shape each op gives them.
/// Dimensions are only *cuts* in it: `[2, 3, 4]` has cuts every 4 and every 12 points. A loop has
/// just the cuts that its rows and its tensors' strides need, and each must divide the next.
///
/// Every value of the loop has an element for each point, or else one for each row.
class LoopSpace {
 public:
  /// The ops must be able to share a loop.
  static LoopSpace of(const Graph& graph, std::span<const NodeId> ops);

  [[nodiscard]] std::int64_t points() const { return points_; }
  [[nodiscard]] bool reduces() const { return !reduced_.empty(); }

  /// The space that runs both. It is absent if their sizes, rows or cuts disagree.
  [[nodiscard]] std::optional<LoopSpace> joined_with(const LoopSpace& other) const;
  /// Whether `reader` can take `input` from the same loop, and no element is computed twice.
  [[nodiscard]] bool can_pass(const Node& input, const Node& reader) const;

  /// Adds the cuts that the tensor's strides need, or returns false and changes nothing.
  bool admit(const TensorRef& tensor);
  /// Adds the cuts that it takes to have that shape, if they are all that it takes.
  void prefer(const Shape& shape);

  [[nodiscard]] Shape shape() const;
  /// It has an entry for each dimension of `shape`.
  [[nodiscard]] std::vector<bool> reduced() const;

 private:
  /// Neighbouring dimensions, from the cut below them to the cut above.
  using Span = std::pair<std::int64_t, std::int64_t>;

  LoopSpace(const Graph& graph, const Node& op);

  template <class Predicate>
  static std::vector<Span> spans_where(const Shape& shape, const Predicate& holds);
  [[nodiscard]] std::int64_t rows() const;
  /// `stride` counts the elements of a value that has `elements`.
  bool cut(std::int64_t stride, std::int64_t elements);

  std::int64_t points_ = 1;
  /// These ascend from 1 to `points_`.
  std::vector<std::int64_t> cuts_;
  std::vector<Span> reduced_;
  std::optional<Shape> preferred_;
};

/// The shape that an op runs over, to which its inputs broadcast.
const Shape& domain_of(const Graph& graph, const Node& op);

/// A subscript moves through a loop as a tensor does whose strides are its steps.
TensorRef as_strides(const Subscript& subscript, const Shape& shape);

}  // namespace benchc
