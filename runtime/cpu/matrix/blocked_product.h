#pragma once

// A product of any depth with its epilogue, in blocks that fit the caches. A task is done by one
// thread, which shares nothing that it writes, so threads never wait for each other.

#include <optional>
#include <vector>

#include "runtime/cpu/context.h"
#include "runtime/cpu/matrix/panels.h"
#include "runtime/cpu/matrix/tile_epilogue.h"

namespace benchc::cpu {

struct ProductForm {
  /// A row of the left matrix is made of runs of `run_length` elements, at these offsets.
  std::vector<std::int64_t> run_offsets{0};
  std::int64_t run_length = 1;
  /// Each group of `run_length` columns reads its own part of the left matrix.
  bool depthwise = false;
};

/// Rough costs of bringing an element of a factor to a task.
inline constexpr double cycles_in_place = 0.1;
inline constexpr double cycles_from_memory = 0.25;
inline constexpr double cycles_to_copy = 0.4;
inline constexpr double cycles_to_turn = 0.8;

/// All that there is to compute, to be cut into tasks.
struct ProductLoad {
  /// Independent products.
  std::int64_t count = 1;
  /// Each output has this extent. Its rows are cut only between groups of `row_unit`.
  Extent extent;
  std::int64_t row_unit = 1;
  std::int64_t most_task_rows = 4096;
  /// Cycles that a task spends on fetching an element of the left and of the right matrix.
  double left_cycles = cycles_in_place;
  double right_cycles = cycles_from_memory;
};

/// Whether rows so far apart compete for the same cache sets, so that a copy which spreads them out
/// pays for itself on so many columns.
bool are_better_copied(std::int64_t row_bytes, std::int64_t columns);

struct ProductTask {
  Extent extent;
  /// With `row_offsets`, only the address counts, and it is read in place in the arithmetic dtype.
  /// Without, it is a matrix in the operands' dtype with any strides.
  Plane left;
  const std::int64_t* row_offsets = nullptr;
  /// The right matrix in the operands' dtype: `packed` if it is there, and otherwise `right`.
  std::optional<Panels> packed;
  Plane right;

  /// Where it starts in the output, which is a dense matrix with a column for each channel.
  std::int64_t row = 0;
  std::int64_t column = 0;
};

class BlockedProduct {
 public:
  /// Adds its buffers to `workspace`, which the caller commits to the context's scratch memory for
  /// `threads()`.
  BlockedProduct(const Kernel& kernel, const Operands& operands, ProductForm form,
                 const ProductLoad& load, Workspace& workspace, const Context& context);

  [[nodiscard]] int threads() const { return threads_; }
  /// The size that shares the load best. Its columns are whole panels, or else the whole width.
  [[nodiscard]] Extent task_extent() const { return task_; }

  /// A packed right matrix must have it.
  [[nodiscard]] PanelWidth panel_width() const { return panel_width_; }

  /// Whether neighbouring tasks should share their rows rather than their columns. A thread then
  /// reads only its own part of the larger factor.
  [[nodiscard]] bool keeps_rows_together() const { return keeps_rows_together_; }

  void run(const ProductTask& task, int thread) const;

 private:
  struct DepthBlock {
    std::int64_t first = 0;
    std::vector<std::int64_t> run_offsets;
    std::int64_t run_length = 0;

    [[nodiscard]] std::int64_t size() const { return std::ssize(run_offsets) * run_length; }
  };

  void cut_depth();
  void cut_tasks(const ProductLoad& load);
  [[nodiscard]] Panels fetch_right(const ProductTask& task, const DepthBlock& block,
                                   int thread) const;
  void run_rows(const ProductTask& task, const DepthBlock& block, const Panels& right,
                std::int64_t top, std::int64_t rows, int thread) const;

  ProductForm form_;
  ProductTypes types_;
  std::int64_t stored_bytes_;
  std::int64_t sum_bytes_;
  std::int64_t result_bytes_;
  ProductFunctions functions_;
  PanelPacker packer_;
  BlockCopy widen_;

  Plane output_;
  /// What the sums meet in registers. Each is optional.
  Plane residual_;
  Address bias_ = nullptr;
  std::optional<double> relu_ceiling_;
  std::optional<TileEpilogue> epilogue_;

  std::vector<DepthBlock> blocks_;
  int threads_ = 1;
  Extent task_;
  PanelWidth panel_width_ = PanelWidth::full;
  std::int64_t rows_at_once_;
  bool keeps_rows_together_;
  std::int64_t left_stride_ = 0;
  std::vector<std::int64_t> left_offsets_;

  const Workspace& workspace_;
  Workspace::Buffer left_ = 0;
  Workspace::Buffer right_ = 0;
  Workspace::Buffer sums_ = 0;
  Workspace::Buffer wide_bias_ = 0;
};

}  // namespace benchc::cpu
