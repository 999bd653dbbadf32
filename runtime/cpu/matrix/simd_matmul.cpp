#include "runtime/cpu/matrix/blocked_product.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/matrix/matrices.h"
#include "runtime/host/threads.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {
namespace {

bool reads_left_in_place(const Kernel& kernel) {
  const TensorRef& left = kernel.inputs[0];
  return left.strides[2] == 1 && !is_narrow(left.dtype) &&
         !are_better_copied(left.strides[1] * size_of(left.dtype), kernel.output().shape[2]);
}

bool has_frozen_right(const Kernel& kernel) {
  return std::get<MatmulKernel>(kernel.operation).frozen_weights;
}

/// Packing would take longer than it saves where the right matrix is small, or meets few rows.
bool reads_right_in_place(const Kernel& kernel) {
  const TensorRef& right = kernel.inputs[1];
  const std::int64_t bytes = right.shape[1] * right.strides[1] * size_of(right.dtype);
  return !has_frozen_right(kernel) && !is_narrow(right.dtype) && right.strides[2] == 1 &&
         bytes <= (kernel.output().shape[1] <= 64 ? 32 << 10 : 8 << 10);
}

/// Tasks that each pack their own part of the right matrix must be tall, and so are few. If it is
/// packed before them, they can be many. It must then stay in the cache, and meet enough rows
/// to repay the way there.
bool packs_right_first(const Kernel& kernel) {
  const Shape& shape = kernel.output().shape;
  const TensorRef& right = kernel.inputs[1];
  const std::int64_t bytes = right.shape[1] * right.shape[2] * size_of(right.dtype);
  const std::int64_t rows = shape[0] * shape[1];
  const auto most =
      std::min<std::int64_t>({cache_sizes().last_level_bytes / 2, 16 << 20, rows << 16});
  return (shape[0] == 1 || right.strides[0] == 0) && rows >= 64 && bytes <= most &&
         !is_narrow(right.dtype) && !reads_right_in_place(kernel);
}

ProductLoad matmul_load(const Kernel& kernel) {
  const auto cycles_to_pack = [](const TensorRef& factor) {
    const bool is_far =
        distinct_elements(factor) * size_of(factor.dtype) > cache_sizes().last_level_bytes / 4;
    return (factor.strides[2] == 1 ? cycles_to_copy : cycles_to_turn) +
           (is_far ? 2 * cycles_from_memory : 0);
  };
  const Shape& shape = kernel.output().shape;
  ProductLoad load{.count = shape[0],
                   .extent = {shape[1], shape[2]},
                   .row_unit = product_functions(product_types(kernel).accumulator).tile_rows};
  if (!reads_left_in_place(kernel)) load.left_cycles = cycles_to_pack(kernel.inputs[0]);
  if (!has_frozen_right(kernel)) {
    load.right_cycles = packs_right_first(kernel) || reads_right_in_place(kernel)
                            ? cycles_in_place
                            : cycles_to_pack(kernel.inputs[1]);
  } else if (is_narrow(kernel.inputs[1].dtype)) {
    load.right_cycles = cycles_to_copy;
  }
  return load;
}

class MatmulWork {
 public:
  MatmulWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : shape_(kernel.output().shape),
        left_(kernel.inputs[0], operands.inputs[0]),
        right_(kernel.inputs[1], operands.inputs[1]),
        right_extent_{kernel.inputs[1].shape[1], shape_[2]},
        product_(kernel, operands, {.run_length = right_extent_.rows}, matmul_load(kernel),
                 workspace_, context.inner()),
        packer_(kernel.inputs[1].dtype, kernel.inputs[1].dtype, product_.panel_width()) {
    workspace_.commit(context.scratch.inner(), product_.threads());
    if (reads_left_in_place(kernel)) {
      row_offsets_ = evenly_spaced(product_.task_extent().rows, left_.first.row_stride);
    }
    const std::int64_t bytes = right_count() * packer_.packed_bytes(right_extent_);
    if (has_frozen_right(kernel)) {
      packed_ = context.packings.share(kernel.inputs[1], product_.panel_width(), [&] {
        const CostTimer timer(context.costs.pack);
        packed_ = context.slabs.allocate(bytes);
        pack_right();
        return packed_;
      });
    } else if (packs_right_first(kernel)) {
      packed_ = context.scratch.reserve(bytes);
      packs_in_each_launch_ = true;
    } else if (reads_right_in_place(kernel)) {
      // Whole vectors must not reach past the end of the tensor.
      const std::int64_t lanes = product_functions(kernel.inputs[1].dtype).lanes;
      const std::int64_t excess = round_up(shape_[2], lanes) - shape_[2];
      batches_in_place_ = excess == 0 ? shape_[0]
                          : right_.batch_stride == 0
                              ? 0
                              : shape_[0] - divide_up(excess, right_.batch_stride);
    }
  }

  void operator()() const {
    if (packs_in_each_launch_) pack_right();
    const Extent size = product_.task_extent();
    const std::int64_t row_parts = divide_up(shape_[1], size.rows);
    const std::int64_t column_parts = divide_up(shape_[2], size.columns);
    parallel_tasks(product_.threads(), shape_[0] * row_parts * column_parts,
                   [&](std::int64_t number, int thread) {
                     // The divisions would take longer than a tiny product.
                     if (row_parts * column_parts == 1) return run(number, 0, 0, thread);
                     const std::int64_t part = number % (row_parts * column_parts);
                     const bool by_rows = product_.keeps_rows_together();
                     run(number / row_parts / column_parts,
                         (by_rows ? part / column_parts : part % row_parts) * size.rows,
                         (by_rows ? part % column_parts : part / row_parts) * size.columns, thread);
                   });
  }

 private:
  [[nodiscard]] std::int64_t right_count() const {
    return right_.batch_stride == 0 ? 1 : shape_[0];
  }

  [[nodiscard]] Panels packed_right(std::int64_t batch) const {
    const std::int64_t number = right_count() > 1 ? batch : 0;
    return packer_.lay_out(right_extent_,
                           packed_.get() + number * packer_.packed_bytes(right_extent_));
  }

  /// Each piece is a long run of the source, whichever way that lies.
  void pack_right() const {
    const std::int64_t panel = packer_.panel_columns();
    const Extent piece = right_.first.column_stride == 1 ? Extent{64, 32 * panel}
                                                         : Extent{right_extent_.rows, panel};
    const std::int64_t down = divide_up(right_extent_.rows, piece.rows);
    const std::int64_t across = divide_up(right_extent_.columns, piece.columns);
    parallel_tasks(product_.threads(), right_count() * down * across,
                   [&](std::int64_t number, int) {
                     const std::int64_t batch = number / across / down;
                     const std::int64_t row = number / across % down * piece.rows;
                     const std::int64_t column = number % across * piece.columns;
                     const Extent size{std::min(piece.rows, right_extent_.rows - row),
                                       std::min(piece.columns, right_extent_.columns - column)};
                     packer_.fill(packed_right(batch).part(row, column, size),
                                  right_.from(batch, row, column));
                   });
  }

  void run(std::int64_t batch, std::int64_t row, std::int64_t column, int thread) const {
    const Extent size = product_.task_extent();
    ProductTask task{.extent = {std::min(size.rows, shape_[1] - row),
                                std::min(size.columns, shape_[2] - column)},
                     .left = left_.from(batch, row, 0),
                     .row_offsets = row_offsets_.empty() ? nullptr : row_offsets_.data(),
                     .right = right_.from(batch, 0, column),
                     .row = batch * shape_[1] + row,
                     .column = column};
    const Extent right{right_extent_.rows, task.extent.columns};
    if (packed_) {
      task.packed = packed_right(batch).part(0, column, right);
    } else if (batch < batches_in_place_) {
      task.packed =
          Panels::in_place(right, task.right, packer_.panel_columns(), right_.element_bytes);
    }
    product_.run(task, thread);
  }

  Shape shape_;
  Matrices left_;
  Matrices right_;
  Extent right_extent_;
  Workspace workspace_;
  BlockedProduct product_;
  PanelPacker packer_;
  /// Empty where the left matrix has to be copied.
  std::vector<std::int64_t> row_offsets_;
  /// Null where each task packs its own part of the right matrix.
  Allocation packed_;
  bool packs_in_each_launch_ = false;
  /// So many of the first right matrices are not packed at all.
  std::int64_t batches_in_place_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_simd_matmul(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  return make_launch_of<MatmulWork>(simd_matrix_info("matmul", kernel.inputs[0].dtype), kernel,
                                    operands, context);
}

}  // namespace benchc::cpu
