#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/plan/kernel.h"

namespace benchc {

/// Builds a loop kernel value by value.
class LoopBuilder {
 public:
  /// Reduced dimensions of size 1 are taken as kept.
  explicit LoopBuilder(Shape shape, std::vector<bool> reduced = {});

  [[nodiscard]] const Shape& shape() const { return loop_.shape; }
  [[nodiscard]] Shape kept_shape() const { return loop_.kept_shape(); }
  [[nodiscard]] const std::vector<TensorRef>& inputs() const { return inputs_; }

  /// Broadcasts `tensor`, and reads it once however often it is asked for.
  Slot load(const TensorRef& tensor);
  Slot lookup(const TensorRef& tensor, std::vector<Subscript> subscripts, double outside);
  Slot constant(double value);
  Slot apply(const ElementwiseFunction& function, Slot x, Slot y = 0);
  Slot apply(std::string_view function, Slot x, Slot y = 0);
  Slot select(Slot condition, Slot above_zero, Slot otherwise);
  Slot round(Slot x, DType dtype);
  Slot reduce(Reduction reduction, Slot x);
  /// The sum over the length of a row.
  Slot mean(Slot x);

  /// Calculates in f64 if `dtype` needs that, even though no input or output may have it.
  void allow_for(DType dtype);
  /// Promises that f32 holds every integer of the loop exactly. It comes before any of them.
  void assume_small_integers() { has_small_integers_ = true; }

  void store(Slot value, const TensorRef& output);
  /// Leaves out the values and inputs that no store needs.
  [[nodiscard]] Kernel finish() &&;
  /// Stores one value, and finishes.
  [[nodiscard]] Kernel finish(Slot value, const TensorRef& output) &&;

 private:
  Slot append(Instruction instruction);
  std::uint32_t add_input(TensorRef tensor);

  LoopKernel loop_;
  std::vector<TensorRef> inputs_;
  std::vector<TensorRef> outputs_;
  std::map<TensorRef, Slot> loads_;
  bool has_small_integers_ = false;
};

/// Copies `source` into `destination`, which has its shape, converting layout and dtype.
Kernel copy_kernel(const TensorRef& source, const TensorRef& destination);

}  // namespace benchc
