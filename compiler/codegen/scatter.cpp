// Each sum belongs to one thread, which adds its terms in their order. So there are no atomics.

#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {
namespace {

/// A block owns this many rows, so that fewer blocks go through all the places.
constexpr std::int64_t scatter_block_rows = 32;
constexpr std::int64_t scatter_places_per_thread = 4;

// Whole rows go to one place. A block reads a tile of places, and skips it if none is its own.
constexpr std::string_view scatter_rows_body = R"(
  constexpr Index row_blocks = (size + block_rows - 1) / block_rows;
  __shared__ Index finds[threads];
  const Index outer = blockIdx.x / row_blocks, first = blockIdx.x % row_blocks * block_rows;
  const Index rows = min(size - first, block_rows);
  T* sums = out + (outer * size + first) * inner;
  const auto* places = in1 + outer * outer_stride;
  for (Index row = 0; row < rows; ++row) {
    for (Index column = threadIdx.x; column < inner; column += threads) sums[row * inner + column] = 0;
  }
  for (Index start = 0; start < count; start += threads * run) {
    T found = 0;
    EACH(i, run) {
      const Index term = start + threadIdx.x * run + i;
      if (term < count && places[term * term_stride] >= first && places[term * term_stride] < first + rows) found = 1;
    }
    const Prefix earlier = team_scan<threads, 1>(found);
    if (found != 0) finds[Index(earlier.before)] = threadIdx.x;
    __syncthreads();
    for (Index find = 0; find < Index(earlier.total) * run; ++find) {
      const Index term = start + finds[find / run] * run + find % run;
      const auto place = term < count ? places[term * term_stride] : -1;
      if (place < first || place >= first + rows) continue;
      for (Index column = threadIdx.x; column < inner; column += threads) {
        sums[(place - first) * inner + column] += widen(in0[(outer * count + term) * inner + column]);
      }
    }
    __syncthreads();
  }
)";

// A thread takes one line along the middle dimension.
constexpr std::string_view scatter_lines_body = R"(
  const Index line = blockIdx.x * threads + threadIdx.x, outer = line / inner, column = line % inner;
  if (line >= lines) return;
  T* sums = out + outer * size * inner + column;
  for (Index place = 0; place < size; ++place) sums[place * inner] = 0;
  for (Index term = 0; term < count; ++term) {
    const auto place = in1[outer * outer_stride + term * term_stride + column * column_stride];
    if (place >= 0 && place < size) sums[place * inner] += widen(in0[(outer * count + term) * inner + column]);
  }
)";

}  // namespace

CudaProgram generate_scatter(const Kernel& kernel) {
  const Shape& shape = kernel.output().shape;
  const Strides& strides = kernel.inputs[1].strides;
  SourceWriter writer(kernel, kernel.output().dtype, block_threads);
  writer.constant("count", kernel.inputs[0].shape[1]);
  writer.constant("size", shape[1]);
  writer.constant("inner", shape[2]);
  writer.constant("outer_stride", strides[0]);
  writer.constant("term_stride", strides[1]);
  const std::int64_t lines = shape[0] * shape[2];
  if (strides[2] == 0 && shape[2] >= warp_threads && lines < wanted_blocks * block_threads) {
    writer.constant("block_rows", scatter_block_rows);
    writer.constant("run", scatter_places_per_thread);
    writer.team_reduction();
    writer.team_scan();
    return {
        .functions = {writer.finish("scatter_rows", pointer_parameters(kernel), scatter_rows_body,
                                    shape[0] * divide_up(shape[1], scatter_block_rows))},
        .description = "scatter by rows"};
  }
  writer.constant("lines", lines);
  writer.constant("column_stride", strides[2]);
  return {.functions = {writer.finish("scatter_lines", pointer_parameters(kernel),
                                      scatter_lines_body, divide_up(lines, block_threads))},
          .description = "scatter by lines"};
}

}  // namespace benchc::codegen
