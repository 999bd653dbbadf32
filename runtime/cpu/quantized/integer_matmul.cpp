// A quantised matmul in the CPU's integer instructions. The right factor is read where it lies, so
// it takes no more memory than its own size. `integer_product.h` explains the terms.

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "runtime/cpu/quantized/factor.h"
#include "runtime/cpu/simd/dequantize.h"
#include "runtime/cpu/simd/integer_product.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// So few rows do not repay turning the right factor.
constexpr std::int64_t most_rows_in_place = 2;
constexpr std::int64_t rows_read_together = 16;
/// A task's sums and its block of the left factor stay in the second cache together.
constexpr Extent largest_integer_task{132, 192};

std::int64_t elements_in_word(DType right) { return 32 / info_of(right).bits; }

class IntegerWork {
 public:
  IntegerWork(const Kernel& kernel, const Operands& operands, const Context& context,
              DotProduct dot)
      : shape_(kernel.output().shape),
        left_(factor_layouts(kernel)[0], 0, operands),
        right_(factor_layouts(kernel)[1], 1, operands),
        functions_(integer_functions(dot, right_.layout.dtype, is_integer(kernel.output().dtype))),
        word_elements_(elements_in_word(right_.layout.dtype)),
        words_(divide_up(left_.layout.depth, word_elements_)),
        blocks_(divide_up(words_, block_words)),
        output_{operands.output(), shape_[2]},
        output_bytes_(size_of(kernel.output().dtype)),
        store_(block_copy(is_integer(kernel.output().dtype) ? DType::i32 : DType::f32,
                          kernel.output().dtype)) {
    const std::int64_t group = group_words(right_);
    in_place_ = shape_[1] <= most_rows_in_place &&
                (group % functions_.lanes == 0 || functions_.lanes % group == 0);
    segment_words_ =
        in_place_ ? 1
                  : std::gcd(std::gcd(group_words(left_), group), functions_.most_segment_words);

    const double terms =
        static_cast<double>(element_count(shape_)) * static_cast<double>(left_.layout.depth);
    threads_ = useful_threads(terms / 16, context.options.threads);
    task_.rows = even_part(shape_[1], largest_integer_task.rows, functions_.tile_rows);
    const std::int64_t parts =
        round_up(divide_up(shape_[2], largest_integer_task.columns), threads_);
    task_.columns = in_place_ ? rows_read_together
                              : round_up(divide_up(shape_[2], parts), functions_.panel_columns);

    const std::int64_t most_groups =
        left_.layout.depth / std::min(left_.scales.depth(), right_.scales.depth());
    scales_ = workspace_.add(std::max(rows_read_together, functions_.panel_columns) *
                             (most_groups + functions_.lanes) * word_bytes);
    segment_scales_ = workspace_.add(block_words * functions_.panel_columns * word_bytes);
    panel_ = workspace_.add(block_words * functions_.units * functions_.panel_columns * word_bytes);
    sums_ = workspace_.add(task_.rows * task_.columns * word_bytes);
    workspace_.commit(context.scratch, threads_);
    prepared_left_ = context.scratch.inner().reserve(blocks_ * block_stride() * word_bytes);
  }

  void operator()() const {
    parallel_ranges(in_place_ && shape_[0] == 1 ? 1 : threads_, shape_[0] * shape_[1],
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      for (; begin < end; ++begin)
                        prepare_left(begin / shape_[1], begin % shape_[1], thread);
                    });
    const std::int64_t row_parts = divide_up(shape_[1], task_.rows);
    const std::int64_t column_parts = divide_up(shape_[2], task_.columns);
    const auto run_task = [&](std::int64_t number, int thread) {
      const std::int64_t row = number / column_parts % row_parts * task_.rows;
      const std::int64_t column = number % column_parts * task_.columns;
      run({number / column_parts / row_parts,
           row,
           column,
           {std::min(task_.rows, shape_[1] - row), std::min(task_.columns, shape_[2] - column)},
           thread});
    };
    const std::int64_t tasks = shape_[0] * row_parts * column_parts;
    if (!in_place_) return parallel_tasks(threads_, tasks, run_task);
    // Each thread then reads one long run of memory.
    parallel_ranges(threads_, tasks, [&](std::int64_t begin, std::int64_t end, int thread) {
      for (; begin < end; ++begin) run_task(begin, thread);
    });
  }

 private:
  struct Task {
    std::int64_t batch;
    std::int64_t row;
    std::int64_t column;
    Extent extent;
    int thread;
  };

  /// A group that is the whole row also takes in the padding after it.
  [[nodiscard]] std::int64_t group_words(const Factor& factor) const {
    const std::int64_t depth = factor.scales.depth();
    return depth == factor.layout.depth ? blocks_ * block_words : depth / word_elements_;
  }
  [[nodiscard]] std::int64_t block_stride() const {
    return shape_[0] * shape_[1] * left_block_words(functions_.units);
  }
  [[nodiscard]] std::int32_t* left_block(std::int64_t batch, std::int64_t row,
                                         std::int64_t block) const {
    return reinterpret_cast<std::int32_t*>(prepared_left_.get()) + block * block_stride() +
           (batch * shape_[1] + row) * left_block_words(functions_.units);
  }
  [[nodiscard]] float* floats(Workspace::Buffer buffer, int thread) const {
    return reinterpret_cast<float*>(workspace_.at(buffer, thread));
  }

  void prepare_left(std::int64_t batch, std::int64_t row, int thread) const {
    const DType dtype = left_.layout.dtype;
    const std::int64_t depth = left_.layout.depth;
    const std::int64_t groups = depth / left_.scales.depth();
    float* const scales = floats(scales_, thread);
    left_.scales.read(batch, row, 0, {1, groups}, plane_of(scales));
    const std::int64_t length = block_words * word_elements_;
    const std::int64_t segments = block_words / segment_words_;
    const std::int64_t group_segments = group_words(left_) / segment_words_;
    for (std::int64_t block = 0; block < blocks_; ++block) {
      const std::int64_t count = std::min(length, depth - block * length);
      const std::byte* elements = left_.row(batch, row) + byte_offset(dtype, block * length);
      std::array<std::int8_t, block_words * 8> padded;
      if (count < length || is_packed(dtype)) {
        std::fill(padded.begin() + count, padded.end(), 0);
        if (is_packed(dtype)) {
          expand_halves(dtype, elements, count, padded.data());
        } else {
          std::memcpy(padded.data(), elements, count);
        }
        elements = reinterpret_cast<const std::byte*>(padded.data());
      }
      std::int32_t* const prepared = left_block(batch, row, block);
      functions_.prepare_left(elements, dtype != DType::u8, segment_words_, prepared);

      std::int32_t* const own = prepared + (functions_.units + 1) * block_words;
      std::int64_t group = block * segments / group_segments;
      for (std::int64_t at = 0, end = (group + 1) * group_segments - block * segments;
           at < segments; end += group_segments, ++group) {
        const auto bits = std::bit_cast<std::int32_t>(group < groups ? scales[group] : 0.0F);
        for (; at < std::min(end, segments); ++at) own[at] = bits;
      }
    }
  }

  void run(const Task& task) const {
    const Plane sums{workspace_.at(sums_, task.thread), task_.columns};
    if (in_place_) {
      multiply_in_place(task, sums);
    } else {
      std::memset(sums.data, 0, task.extent.rows * task_.columns * word_bytes);
      for (std::int64_t block = 0; block < blocks_; ++block) {
        for (std::int64_t at = 0; at < task.extent.columns; at += functions_.panel_columns)
          multiply_panel(task, block, at, sums.from(0, at, word_bytes));
      }
    }
    store_(task.extent, output_.from(task.batch * shape_[1] + task.row, task.column, output_bytes_),
           sums);
  }

  [[nodiscard]] std::int64_t right_row_bytes() const { return right_.layout.values.shape[2]; }

  void multiply_in_place(const Task& task, const Plane& sums) const {
    const Extent groups{task.extent.columns, right_.layout.depth / right_.scales.depth()};
    float* const scales = floats(scales_, task.thread);
    right_.scales.read(task.batch, task.column, 0, groups, plane_of(scales, groups.columns));
    std::fill_n(scales + groups.rows * groups.columns, functions_.lanes, 0);
    for (std::int64_t row = 0; row < task.extent.rows; ++row) {
      functions_.multiply_vector(
          {left_block(task.batch, row, 0),
           block_stride(),
           {right_.row(task.batch, task.column), right_.row_bytes, groups.rows, right_row_bytes()},
           plane_of(scales, groups.columns),
           group_words(right_),
           sums.from(row, 0, word_bytes).data});
    }
  }

  void multiply_panel(const Task& task, std::int64_t block, std::int64_t at,
                      const Plane& sums) const {
    const std::int64_t width = functions_.panel_columns;
    const std::int64_t columns = std::min(width, task.extent.columns - at);
    const std::int64_t first = block * block_words;
    const std::int64_t words = std::min(block_words, words_ - first);
    const std::int64_t length = std::min(segment_words_, words);
    const std::int64_t segments = divide_up(words, length);
    auto* const panel = reinterpret_cast<std::int32_t*>(workspace_.at(panel_, task.thread));
    functions_.pack(
        {right_.row(task.batch, task.column + at) + first * word_bytes, right_.row_bytes, columns,
         std::min(block_words * word_bytes, right_row_bytes() - first * word_bytes)},
        panel);

    const std::int64_t size = group_words(right_);
    const std::int64_t group = first / size;
    const std::int64_t groups = (first + words - 1) / size - group + 1;
    float* const by_group = floats(scales_, task.thread);
    float* const by_segment = floats(segment_scales_, task.thread);
    if (columns < width) std::fill_n(by_group, groups * width, 0);
    right_.scales.read(task.batch, task.column + at, group, {columns, groups},
                       plane_of(by_group, 1, width));
    if (groups != segments) {
      for (std::int64_t segment = 0; segment < segments; ++segment)
        std::copy_n(by_group + ((first + segment * length) / size - group) * width, width,
                    by_segment + segment * width);
    }
    functions_.multiply_tile({left_block(task.batch, task.row, block), task.extent.rows, panel,
                              groups == segments ? by_group : by_segment, segments, length, sums});
  }

  Shape shape_;
  Factor left_;
  Factor right_;
  IntegerFunctions functions_;
  std::int64_t word_elements_;
  std::int64_t words_;
  std::int64_t blocks_;
  Plane output_;
  std::int64_t output_bytes_;
  BlockCopy store_;

  bool in_place_ = false;
  std::int64_t segment_words_ = 1;
  int threads_ = 1;
  Extent task_;
  /// Block by block, so that the rows of a tile are neighbours.
  Allocation prepared_left_;
  Workspace workspace_;
  Workspace::Buffer scales_ = 0;
  Workspace::Buffer segment_scales_ = 0;
  Workspace::Buffer panel_ = 0;
  Workspace::Buffer sums_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_integer_matmul(const Kernel& kernel, const Operands& operands,
                                               const Context& context) {
  if (!multiplies_integers(kernel)) return nullptr;
  const std::array layouts = factor_layouts(kernel);
  const DType left = layouts[0].dtype;
  const DType right = layouts[1].dtype;
  for (const FactorLayout& layout : layouts) {
    if (layout.group() != layout.depth && layout.group() % elements_in_word(right) != 0)
      return nullptr;
  }
  const DotProduct dot = dot_products_for(left, right).front();
  constexpr std::array names{"16-bit dot products", "8-bit pairs", "8-bit dot products"};
  const std::string name = fmt::format("{} x {} matmul by {}", to_string(left), to_string(right),
                                       names.at(static_cast<std::size_t>(dot)));
  return make_launch_of<IntegerWork>(simd_matrix_info(name, DType::f32), kernel, operands, context,
                                     dot);
}

}  // namespace benchc::cpu
