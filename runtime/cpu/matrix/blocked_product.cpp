#include "runtime/cpu/matrix/blocked_product.h"

#include <limits>
#include <numeric>

#include "runtime/cpu/matrix/candidates.h"
#include "runtime/host/threads.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {
namespace {

/// Rows that pass every panel of a block before the next rows start.
constexpr std::int64_t chunk_rows = 96;

/// A block of the right matrix that is larger comes from the last-level cache for each chunk.
std::int64_t most_resident_bytes() { return cache_sizes().core_bytes / 2; }

}  // namespace

bool are_better_copied(std::int64_t row_bytes, std::int64_t columns) {
  const bool has_low_tiles = product_functions(DType::f32).tile_rows <= 4;
  return row_bytes % (has_low_tiles ? 8192 : 4096) == 0 && columns >= 64;
}

BlockedProduct::BlockedProduct(const Kernel& kernel, const Operands& operands, ProductForm form,
                               const ProductLoad& load, Workspace& workspace,
                               const Context& context)
    : form_(std::move(form)),
      types_(product_types(kernel)),
      stored_bytes_(size_of(types_.operand)),
      sum_bytes_(size_of(types_.accumulator)),
      result_bytes_(size_of(types_.result)),
      functions_(product_functions(types_.accumulator)),
      packer_(types_.operand, types_.accumulator),
      widen_(block_copy(types_.operand, types_.accumulator)),
      output_{operands.output(), kernel.output().shape[channel_dim_of(kernel)]},
      threads_(context.options.threads),
      rows_at_once_(chunk_rows),
      keeps_rows_together_(form_.depthwise || load.extent.rows > load.extent.columns),
      workspace_(workspace) {
  cut_depth();
  cut_tasks(load);
  packer_ = PanelPacker(types_.operand, types_.accumulator, panel_width_);

  const LibraryEpilogue part = register_part(kernel);
  if (part.bias) bias_ = operands.inputs[bias_input];
  if (part.residual) residual_ = {operands.inputs[residual_input(part)], output_.row_stride};
  relu_ceiling_ = relu_ceiling(part);
  epilogue_.emplace(kernel, operands, task_.columns, threads_, context.inner());

  const std::int64_t depth = blocks_.front().size();
  left_stride_ = round_up(depth, 32) + 16;
  left_offsets_ = evenly_spaced(chunk_rows + functions_.tile_rows, left_stride_);
  left_ = workspace.add(std::ssize(left_offsets_) * left_stride_ * sum_bytes_);
  right_ = workspace.add(packer_.packed_bytes({depth, task_.columns}));
  if (result_bytes_ != sum_bytes_) {
    const std::int64_t rows = blocks_.size() > 1 ? task_.rows : std::ssize(left_offsets_);
    sums_ = workspace.add(rows * task_.columns * sum_bytes_);
    wide_bias_ = workspace.add(task_.columns * sum_bytes_);
    // Rounding is much of a shallow product's work, so its sums stay in the first-level cache.
    if (depth <= 32)
      rows_at_once_ =
          std::min(round_up(divide_up(2048, task_.columns), functions_.tile_rows), chunk_rows);
  }
}

void BlockedProduct::cut_depth() {
  const std::int64_t most = (cache_sizes().core_bytes >= (1 << 19) ? 2048 : 1024) / sum_bytes_;
  const std::int64_t runs = std::ssize(form_.run_offsets);
  const std::int64_t length = std::min(even_part(form_.run_length, most, 16), form_.run_length);
  const std::int64_t together = length < form_.run_length ? 1 : even_part(runs, most / length);
  for (std::int64_t run = 0; run < runs; run += together) {
    for (std::int64_t start = 0; start < form_.run_length; start += length) {
      DepthBlock& block = blocks_.emplace_back();
      block.first = run * form_.run_length + start;
      block.run_length = std::min(length, form_.run_length - start);
      for (std::int64_t at = run; at < std::min(run + together, runs); ++at) {
        block.run_offsets.push_back(form_.run_offsets[at] + start);
      }
    }
  }
}

/// Tries each width of task, with a few heights, and keeps the one that should finish first.
void BlockedProduct::cut_tasks(const ProductLoad& load) {
  const auto depth = static_cast<double>(std::ssize(form_.run_offsets) * form_.run_length);
  const std::int64_t column_bytes = blocks_.front().size() * sum_bytes_;
  const auto cycles = [&](Extent extent) {
    const auto rows = static_cast<double>(extent.rows);
    const auto vectors = static_cast<double>(divide_up(extent.columns, functions_.lanes));
    const auto columns = static_cast<double>(extent.columns);
    const bool stays = extent.columns * column_bytes <= most_resident_bytes();
    const auto returns = static_cast<double>(stays ? 0 : (extent.rows - 1) / chunk_rows);
    // Short runs of the output are slow to write, which a shallow product feels.
    return 200 + 60 * rows +
           (depth + 4) * rows * vectors * (form_.depthwise && form_.run_length == 1 ? 1 : 0.5) +
           depth * (rows * load.left_cycles +
                    columns * (load.right_cycles + returns * cycles_in_place));
  };
  const double all_cycles = static_cast<double>(load.count) * cycles(load.extent);
  threads_ = useful_threads(all_cycles, threads_);

  // Two threads must not write to the same cache lines.
  const std::int64_t unit =
      std::lcm(functions_.narrow_panel_columns, cache_line_bytes / sum_bytes_);
  const std::int64_t room =
      std::max(cache_sizes().last_level_bytes / 2 / threads_, most_resident_bytes());
  // A shallow product waits for its stores, which are quickest in long runs.
  const std::int64_t most_columns = depth <= 16 && !form_.depthwise ? 4224 : 528;
  const std::int64_t widest = round_up(
      std::clamp<std::int64_t>(std::min(room / column_bytes, load.extent.columns), 1, most_columns),
      unit);
  // Narrow dtypes keep a task's sums in a buffer.
  const std::int64_t tallest = std::min<std::int64_t>(
      load.most_task_rows, result_bytes_ == sum_bytes_ ? load.most_task_rows : 1056);
  const std::int64_t units = divide_up(load.extent.rows, load.row_unit);
  const std::int64_t fewest = divide_up(units, std::max<std::int64_t>(tallest / load.row_unit, 1));
  // Cores are never equally fast, so some wait for a part of the last task. In a short launch,
  // handing out more tasks would cost more than that.
  const double waiting = threads_ > 1 && all_cycles > 1e5 * threads_ ? 0.25 : 0;

  // A panel of one vector waits on its own sums, so two narrow panels beat a full one and that.
  const auto ends_in_one_vector = [&](std::int64_t columns) {
    return round_up(columns, functions_.lanes) == functions_.panel_columns + functions_.lanes;
  };

  double least = std::numeric_limits<double>::infinity();
  std::int64_t chosen_count = 1;
  for (std::int64_t columns = unit; columns <= widest; columns += unit) {
    const bool fits_panels = form_.depthwise || columns % functions_.panel_columns == 0 ||
                             columns >= load.extent.columns;
    for (std::int64_t parts = fewest; parts <= std::min(units, fewest + 12 * threads_); ++parts) {
      const std::int64_t rows = std::min(divide_up(units, parts) * load.row_unit, load.extent.rows);
      const std::int64_t count =
          load.count * divide_up(load.extent.rows, rows) * divide_up(load.extent.columns, columns);
      const double total = (static_cast<double>(divide_up(count, threads_)) + waiting) *
                           cycles({rows, std::min(columns, load.extent.columns)}) *
                           (fits_panels ? 1 : 1.1);
      if (total >= least) continue;
      least = total;
      task_ = {rows, columns};
      const bool is_full = fits_panels && !form_.depthwise &&
                           !ends_in_one_vector(std::min(columns, load.extent.columns));
      panel_width_ = is_full ? PanelWidth::full : PanelWidth::narrow;
      chosen_count = count;
    }
  }
  threads_ = static_cast<int>(std::min<std::int64_t>(threads_, chosen_count));
}

Panels BlockedProduct::fetch_right(const ProductTask& task, const DepthBlock& block,
                                   int thread) const {
  const Extent extent{block.size(), task.extent.columns};
  std::byte* const buffer = workspace_.at(right_, thread);
  if (!task.packed)
    return packer_.pack(extent, task.right.from(block.first, 0, stored_bytes_), buffer);

  const Panels stored = task.packed->part(block.first, 0, extent);
  if (stored_bytes_ == sum_bytes_) return stored;
  const Panels wide = packer_.lay_out(extent, buffer);
  for (std::int64_t column = 0; column < extent.columns; column += wide.panel_columns) {
    widen_({extent.rows, wide.first.row_stride}, wide.panel_at(0, column),
           stored.panel_at(0, column));
  }
  return wide;
}

void BlockedProduct::run(const ProductTask& task, int thread) const {
  if (bias_ != nullptr && result_bytes_ != sum_bytes_) {
    widen_({1, task.extent.columns}, {workspace_.at(wide_bias_, thread)},
           {bias_ + task.column * result_bytes_});
  }
  for (const DepthBlock& block : blocks_) {
    const Panels right = fetch_right(task, block, thread);
    for (std::int64_t top = 0; top < task.extent.rows;) {
      const std::int64_t remaining = task.extent.rows - top;
      const std::int64_t rows =
          remaining < rows_at_once_ + functions_.tile_rows ? remaining : rows_at_once_;
      run_rows(task, block, right, top, rows, thread);
      top += rows;
    }
  }
}

void BlockedProduct::run_rows(const ProductTask& task, const DepthBlock& block, const Panels& right,
                              std::int64_t top, std::int64_t rows, int thread) const {
  const bool narrows = result_bytes_ != sum_bytes_;
  const Plane output = output_.from(task.row + top, task.column, result_bytes_);
  Product product{
      .extent = {rows, task.extent.columns}, .run_length = block.run_length, .output = output};
  if (task.row_offsets != nullptr) {
    product.left = task.left.data;
    product.row_offsets = task.row_offsets + top;
    product.run_offsets = block.run_offsets;
    product.following_rows = task.extent.rows - top - rows;
  } else {
    product.left = workspace_.at(left_, thread);
    product.row_offsets = left_offsets_.data();
    product.run_offsets = single_run;
    widen_({rows, block.run_length}, {product.left, left_stride_},
           task.left.from(top, block.first, stored_bytes_));
  }
  if (narrows) {
    const Plane sums{workspace_.at(sums_, thread), task_.columns};
    product.output = sums.from(blocks_.size() > 1 ? top : 0, 0, sum_bytes_);
  }

  if (block.first > 0) {
    product.addend = product.output;
  } else if (residual_.data != nullptr) {
    const Plane residual = residual_.from(task.row + top, task.column, result_bytes_);
    product.addend = narrows ? product.output : residual;
    if (narrows) widen_(product.extent, product.output, residual);
  }
  const bool last = &block == &blocks_.back();
  if (last && bias_ != nullptr) {
    product.bias =
        narrows ? workspace_.at(wide_bias_, thread) : bias_ + task.column * result_bytes_;
  }
  if (last) product.relu_ceiling = relu_ceiling_;

  const bool reads_stored_panels = task.packed && stored_bytes_ == sum_bytes_;
  const bool stays = block.size() * task.extent.columns * sum_bytes_ <= most_resident_bytes();
  const auto first_panel = [&](const Plane& panel, const DepthBlock& of) {
    return std::span(panel.data,
                     static_cast<std::size_t>(of.size() * panel.row_stride * sum_bytes_));
  };
  if (top + rows < task.extent.rows) {
    if (!stays) product.upcoming = first_panel(right.first, block);
  } else if (reads_stored_panels && !last) {
    const DepthBlock& next = (&block)[1];
    product.upcoming = first_panel(task.packed->panel_at(next.first, 0), next);
  }
  multiply_panels(functions_, product, right,
                  {form_.depthwise, !stays || (reads_stored_panels && top == 0)});
  if (last) epilogue_->run(product.extent, product.output, task.row + top, task.column, thread);
}

}  // namespace benchc::cpu
