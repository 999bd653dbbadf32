#pragma once

// What the gradient rule of an op is written with.

#include <optional>
#include <vector>

#include "compiler/ops/parts.h"

namespace benchc {

/// What one reader of a tensor adds to that tensor's gradient.
struct Contribution {
  struct Piece {
    std::size_t dim = 0;
    std::int64_t start = 0;
  };

  /// The tensor, and a value of its dtype.
  NodeId to = 0;
  NodeId value = 0;
  /// The value has the tensor's shape, or else is this piece of it.
  std::optional<Piece> piece;
};

/// One op on the way back from the loss. What its rule computes but does not give is dropped.
class Backward {
 public:
  /// `op` is the first node of the op that `parts` is for. `gradients` has an entry for each of its
  /// results, and `wanted` one for each input.
  Backward(Parts& parts, NodeId op, std::vector<std::optional<Part>> gradients,
           std::vector<bool> wanted)
      : parts_(parts), op_(op), gradients_(std::move(gradients)), wanted_(std::move(wanted)) {}

  [[nodiscard]] Parts& parts() { return parts_; }
  [[nodiscard]] Part input(std::size_t operand) { return parts_.input(operand); }
  [[nodiscard]] Part result(std::uint32_t number = 0) { return {parts_, op_ + number}; }
  /// Of the first result, for an op that has no other that the loss can depend on.
  [[nodiscard]] Part gradient() const { return gradients_.front().value(); }
  /// It is absent if the loss does not depend on that result.
  [[nodiscard]] std::optional<Part> gradient_of(std::uint32_t result) const {
    return gradients_.at(result);
  }
  /// The value of an input that is a number.
  [[nodiscard]] std::optional<double> number(std::size_t operand) const;

  [[nodiscard]] bool wants(std::size_t operand) const {
    return operand < wanted_.size() && wanted_[operand];
  }
  /// Sums `gradient` over the dimensions along which the input was broadcast, and converts it.
  void give(std::size_t operand, Part gradient);
  /// Use it for an input of which only a run along one dimension was read.
  void give_piece(std::size_t operand, Part gradient, Contribution::Piece piece);
  /// For a vector that was added along dimension `dim`, as a bias is.
  void give_summed_along(std::size_t operand, Part gradient, std::size_t dim);

  [[nodiscard]] const std::vector<Contribution>& given() const { return given_; }

 private:
  Parts& parts_;
  NodeId op_;
  std::vector<std::optional<Part>> gradients_;
  std::vector<bool> wanted_;
  std::vector<Contribution> given_;
};

/// Every dimension of that rank but `kept`.
std::vector<std::int64_t> dims_except(std::size_t kept, std::size_t rank);

/// A tensor of that type whose elements are all `value`. It takes the memory of one.
Part filled(Parts& parts, const TensorType& type, double value);

}  // namespace benchc
