// A quantised matmul in f32. The right factor is read where it lies, and is widened only in
// registers or in blocks that stay in the cache.

#include <fmt/format.h>

#include "runtime/cpu/matrix/panels.h"
#include "runtime/cpu/quantized/factor.h"
#include "runtime/cpu/simd/dequantize.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// So few rows do not repay storing the widened values.
constexpr std::int64_t most_rows_in_registers = 3;
constexpr std::int64_t widened_depth = 256;
constexpr std::int64_t widened_columns = 192;
constexpr std::int64_t widened_task_rows = 384;
constexpr std::int64_t rows_per_pass = 48;
constexpr std::int64_t f32_bytes = sizeof(float);

/// Gives stretches of a quantised factor's rows their scales and zero points.
class Stretches {
 public:
  Stretches(Factor of, std::int64_t most_rows, std::int64_t most_depth, Workspace& workspace)
      : factor(std::move(of)),
        functions(dequantize_functions(factor.layout.dtype)),
        group_(factor.layout.group()),
        most_depth_(most_depth),
        stride_(divide_up(most_depth, group_)),
        workspace_(workspace),
        scales_(workspace.add(most_rows * stride_ * f32_bytes)),
        zeros_(workspace.add(most_rows * stride_ * f32_bytes)) {}

  /// It is the length of the stretch that starts at `first`.
  [[nodiscard]] std::int64_t length(std::int64_t first) const {
    const std::int64_t whole =
        group_ <= most_depth_ ? most_depth_ / group_ * group_ : group_ - first % group_;
    return std::min({whole, most_depth_, factor.layout.depth - first});
  }

  [[nodiscard]] QuantizedRows at(std::int64_t batch, std::int64_t row, std::int64_t rows,
                                 std::int64_t first, int thread) const {
    QuantizedRows stretch{{rows, length(first)},
                          factor.row(batch, row) + byte_offset(factor.layout.dtype, first),
                          factor.row_bytes,
                          group_};
    const Extent groups{rows, divide_up(stretch.extent.columns, group_)};
    const auto read = [&](const GroupReader& reader, Workspace::Buffer buffer) {
      const Plane values{workspace_.at(buffer, thread), stride_};
      // A scalar zero point stands for every group.
      const bool repeats = reader.depth() != group_;
      for (std::int64_t group = 0; group < (repeats ? groups.columns : 1); ++group) {
        reader.read(batch, row, (first + group * group_) / reader.depth(),
                    {rows, repeats ? 1 : groups.columns}, values.from(0, group, f32_bytes));
      }
      return values;
    };
    stretch.scales = read(factor.scales, scales_);
    if (factor.layout.zero) stretch.zeros = read(factor.zeros, zeros_);
    return stretch;
  }

  Factor factor;
  DequantizeFunctions functions;

 private:
  std::int64_t group_;
  std::int64_t most_depth_;
  std::int64_t stride_;
  const Workspace& workspace_;
  Workspace::Buffer scales_;
  Workspace::Buffer zeros_;
};

class WideningWork {
 public:
  WideningWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : shape_(kernel.output().shape),
        in_registers_(shape_[1] <= most_rows_in_registers),
        left_(factor_layouts(kernel)[0], 0, operands),
        right_({factor_layouts(kernel)[1], 1, operands}, widened_columns,
               in_registers_ ? longest_quantized_run : widened_depth, workspace_),
        output_{operands.output(), shape_[2]},
        output_bytes_(size_of(kernel.output().dtype)),
        store_(block_copy(DType::f32, kernel.output().dtype)),
        products_(product_functions(DType::f32)),
        packer_(DType::f32, DType::f32),
        left_stride_(round_up(left_.layout.depth, 32) + 16) {
    if (is_quantized(left_.layout.dtype)) {
      quantized_left_.emplace(left_, 1, longest_quantized_run, workspace_);
    } else {
      widen_left_ = block_copy(left_.layout.dtype, DType::f32);
    }
    const double terms =
        static_cast<double>(element_count(shape_)) * static_cast<double>(left_.layout.depth);
    threads_ = useful_threads(terms / 8, context.options.threads);
    task_.rows = even_part(shape_[1], widened_task_rows, products_.tile_rows);
    const std::int64_t parts = round_up(divide_up(shape_[2], widened_columns), threads_);
    // Without panels, tasks need only keep off each other's cache lines.
    const std::int64_t unit =
        in_registers_ ? cache_line_bytes / f32_bytes : products_.narrow_panel_columns;
    task_.columns = round_up(divide_up(shape_[2], parts), unit);
    row_offsets_ = evenly_spaced(task_.rows, left_stride_);
    sums_ = workspace_.add(task_.rows * task_.columns * f32_bytes);
    widened_ = workspace_.add(products_.panel_columns * (widened_depth + 16) * f32_bytes);
    panels_ = workspace_.add(packer_.packed_bytes({widened_depth, task_.columns}));
    workspace_.commit(context.scratch, threads_);
    wide_left_ = context.scratch.inner().reserve(shape_[0] * shape_[1] * left_stride_ * f32_bytes);
  }

  void operator()() const {
    parallel_ranges(in_registers_ && shape_[0] == 1 ? 1 : threads_, shape_[0] * shape_[1],
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      for (; begin < end; ++begin)
                        widen_left(begin / shape_[1], begin % shape_[1], thread);
                    });
    const std::int64_t row_parts = divide_up(shape_[1], task_.rows);
    const std::int64_t column_parts = divide_up(shape_[2], task_.columns);
    const auto run_task = [&](std::int64_t number, int thread) {
      run(number / column_parts / row_parts, number / column_parts % row_parts * task_.rows,
          number % column_parts * task_.columns, thread);
    };
    const std::int64_t tasks = shape_[0] * row_parts * column_parts;
    if (!in_registers_) return parallel_tasks(threads_, tasks, run_task);
    // Each thread then reads one long run of memory.
    parallel_ranges(threads_, tasks, [&](std::int64_t begin, std::int64_t end, int thread) {
      for (; begin < end; ++begin) run_task(begin, thread);
    });
  }

 private:
  [[nodiscard]] float* left_row(std::int64_t batch, std::int64_t row) const {
    return reinterpret_cast<float*>(wide_left_.get()) + (batch * shape_[1] + row) * left_stride_;
  }

  void widen_left(std::int64_t batch, std::int64_t row, int thread) const {
    float* const wide = left_row(batch, row);
    if (!quantized_left_)
      return widen_left_({1, left_.layout.depth}, plane_of(wide), {left_.row(batch, row)});
    for (std::int64_t first = 0; first < left_.layout.depth;
         first += quantized_left_->length(first)) {
      quantized_left_->functions.widen(quantized_left_->at(batch, row, 1, first, thread),
                                       plane_of(wide + first));
    }
  }

  void run(std::int64_t batch, std::int64_t row, std::int64_t column, int thread) const {
    const Extent extent{std::min(task_.rows, shape_[1] - row),
                        std::min(task_.columns, shape_[2] - column)};
    auto* const sums = reinterpret_cast<float*>(workspace_.at(sums_, thread));
    if (in_registers_) std::fill_n(sums, extent.rows * task_.columns, 0);
    for (std::int64_t first = 0; first < left_.layout.depth; first += right_.length(first)) {
      const QuantizedRows stretch = right_.at(batch, column, extent.columns, first, thread);
      if (!in_registers_) {
        multiply_block(stretch, left_row(batch, row) + first, extent.rows, first > 0, thread);
        continue;
      }
      for (std::int64_t each = 0; each < extent.rows; ++each)
        right_.functions.add_products(stretch, left_row(batch, each) + first,
                                      sums + each * task_.columns);
    }
    store_(extent, output_.from(batch * shape_[1] + row, column, output_bytes_),
           plane_of(sums, task_.columns));
  }

  [[nodiscard]] Panels pack(QuantizedRows stretch, int thread) const {
    const auto [columns, depth] = stretch.extent;
    const Panels panels = packer_.lay_out({depth, columns}, workspace_.at(panels_, thread));
    const Plane widened{workspace_.at(widened_, thread), widened_depth + 16};
    for (std::int64_t column = 0; column < columns; column += panels.panel_columns) {
      const std::int64_t count = stretch.extent.rows =
          std::min(panels.panel_columns, columns - column);
      right_.functions.widen(stretch, widened);
      packer_.fill(panels.part(0, column, {depth, count}), widened.transposed());
      stretch.values += count * stretch.row_bytes;
      stretch.scales = stretch.scales.from(count, 0, f32_bytes);
      if (stretch.zeros.data != nullptr) stretch.zeros = stretch.zeros.from(count, 0, f32_bytes);
    }
    return panels;
  }

  void multiply_block(const QuantizedRows& stretch, float* left, std::int64_t rows, bool adds,
                      int thread) const {
    const Panels panels = pack(stretch, thread);
    for (std::int64_t top = 0; top < rows; top += rows_per_pass) {
      const Plane sums = Plane{workspace_.at(sums_, thread), task_.columns}.from(top, 0, f32_bytes);
      const std::int64_t count = std::min(rows_per_pass, rows - top);
      multiply_panels(products_,
                      {.extent = {count, stretch.extent.rows},
                       .left = reinterpret_cast<std::byte*>(left),
                       .row_offsets = &row_offsets_[top],
                       .run_offsets = single_run,
                       .run_length = stretch.extent.columns,
                       .output = sums,
                       .addend = adds ? sums : Plane{},
                       .following_rows = rows - top - count},
                      panels);
    }
  }

  Shape shape_;
  bool in_registers_;
  Workspace workspace_;
  Factor left_;
  std::optional<Stretches> quantized_left_;
  BlockCopy widen_left_ = nullptr;
  Stretches right_;
  Plane output_;
  std::int64_t output_bytes_;
  BlockCopy store_;
  ProductFunctions products_;
  PanelPacker packer_;
  std::int64_t left_stride_;
  Allocation wide_left_;
  int threads_ = 1;
  Extent task_;
  std::vector<std::int64_t> row_offsets_;
  Workspace::Buffer sums_ = 0;
  Workspace::Buffer widened_ = 0;
  Workspace::Buffer panels_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_widening_matmul(const Kernel& kernel, const Operands& operands,
                                                const Context& context) {
  if (is_integer(kernel.output().dtype)) return nullptr;
  const auto [left, right] = factor_layouts(kernel);
  LaunchInfo info = simd_matrix_info(fmt::format("{} x {} matmul that widens to f32",
                                                 to_string(left.dtype), to_string(right.dtype)),
                                     DType::f32);
  info.emulated = is_quantized(left.dtype) || is_float(right.dtype) ||
                  simd_matrix_info("", left.dtype).emulated;
  return make_launch_of<WideningWork>(info, kernel, operands, context);
}

}  // namespace benchc::cpu
