#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ops/estimate.h"
#include "compiler/plan/tensor_ref.h"
#include "runtime/verify/device_bytes.h"

namespace benchc {

/// Steps to the next index in row-major order, and says whether there was one.
bool advance_index(Index& index, const Shape& shape);

/// How values repeat along one dimension: with `period`, but for a few at either end.
struct Repetition {
  std::int64_t period = 1;
  std::int64_t head = 0;
  std::int64_t tail = 0;
};

/// Sorts the positions along one dimension into classes that hold equal values.
class Axis {
 public:
  struct Class {
    std::int64_t first = 0;
    std::int64_t members = 1;
  };

  Axis(std::int64_t size, Repetition repetition);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const Repetition& repetition() const { return repetition_; }
  [[nodiscard]] std::int64_t class_count() const;
  [[nodiscard]] std::int64_t class_of(std::int64_t position) const;
  [[nodiscard]] Class operator[](std::int64_t number) const;
  [[nodiscard]] std::vector<Class> classes() const;

 private:
  std::int64_t size_;
  Repetition repetition_;
};

Shape class_counts(std::span<const Axis> axes);

/// A tensor of any size that a small table describes, so that it is written and compared at the
/// speed of memory.
class PeriodicTensor {
 public:
  struct Difference {
    /// It counts elements from the tensor's first.
    std::int64_t offset = 0;
    double found = 0;
    /// Absent in a gap.
    std::optional<Estimate> expected;
  };

  /// What lies between the elements. `Backend::poison` sets every bit, and a comparison checks
  /// that.
  enum class Gaps : std::uint8_t { poisoned, unknown };

  /// `value_at` is asked for the first element of each class. Of `layout`, only the dtype, the
  /// shape and the strides count.
  PeriodicTensor(const TensorRef& layout, const std::vector<Repetition>& repetitions,
                 const std::function<Estimate(const Index&)>& value_at);
  /// `table` has the value of each class, in row-major order.
  PeriodicTensor(const TensorRef& layout, const std::vector<Repetition>& repetitions,
                 std::vector<Estimate> table);

  [[nodiscard]] Estimate at(const Index& index) const;
  [[nodiscard]] const std::vector<Estimate>& table() const { return table_; }

  void write(DeviceBytes bytes) const;
  /// The first element in memory that is outside its bound. Those without a bound are left out.
  [[nodiscard]] std::optional<Difference> compare(DeviceBytes bytes,
                                                  Gaps gaps = Gaps::poisoned) const;

 private:
  class Walk;

  TensorRef layout_;
  std::vector<Axis> axes_;
  /// Row-major over the axes' classes.
  Strides table_strides_;
  std::vector<Estimate> table_;
};

}  // namespace benchc
