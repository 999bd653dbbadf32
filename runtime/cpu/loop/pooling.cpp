// Pooling has functions of its own, because its rows are tiny and overlap. They fold a whole window
// in registers, where tiles would fetch each of its taps into a buffer.

#include "runtime/cpu/simd/pooling.h"

#include "runtime/cpu/loop/pooled_loop.h"
#include "runtime/cpu/loop/schedules.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// With fewer channels, most of each vector would be empty.
constexpr std::int64_t fewest_channels = 8;
/// Two such buffers stay in the first-level cache.
constexpr std::int64_t band_elements = 512;

/// Row-major images count as channels-last ones of one channel each.
Shape as_channels_last(const Shape& shape, bool planar) {
  return planar ? Shape{shape[0] * shape[1], 1, shape[2], shape[3]} : shape;
}

class PoolWork {
 public:
  PoolWork(const PooledLoop& loop, Address input, Address output, const Context& context)
      : pool_(loop.pooling),
        scale_(1 / loop.divisor),
        functions_(pool_functions(pool_, loop.images.dtype, loop.pooled.dtype)),
        input_shape_(as_channels_last(loop.images.shape, loop.planar)),
        output_shape_(as_channels_last(loop.pooled.shape, loop.planar)),
        input_(input),
        output_(output),
        element_bytes_(size_of(loop.images.dtype)),
        result_bytes_(size_of(loop.pooled.dtype)) {
    const double reads = static_cast<double>(element_count(output_shape_)) *
                         static_cast<double>(pool_.window[0] * pool_.window[1]);
    threads_ = useful_threads(0.1 * reads, context.options.threads);

    by_bands_ = input_shape_[1] < fewest_channels;
    if (!by_bands_) return;
    padded_length_ = (pool_.padding[1] + input_shape_[3] + pool_.window[1]) * input_shape_[1];
    band_rows_ = even_part(output_shape_[2], divide_up(band_elements, padded_length_));
    const std::int64_t bytes = size_of(arithmetic_dtype(loop.images.dtype));
    scratch_ = workspace_.add(2 * (band_rows_ + 1) * padded_length_ * bytes + 4 * cache_line_bytes);
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    parallel_ranges(threads_, output_shape_[0] * output_shape_[2],
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      if (by_bands_) return pool_bands(begin, end, thread);
                      for (std::int64_t row = begin; row < end; ++row) pool_row(row);
                    });
  }

 private:
  /// The first input position of a window along `axis`, and how many it has inside the image.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> inside(std::size_t axis,
                                                             std::int64_t position) const {
    const std::int64_t start = position * pool_.stride[axis] - pool_.padding[axis];
    const std::int64_t first = std::max<std::int64_t>(start, 0);
    return {first, std::min(start + pool_.window[axis], input_shape_[2 + axis]) - first};
  }

  /// Rows are numbered through all images.
  void pool_bands(std::int64_t row, std::int64_t end, int thread) const {
    const std::int64_t channels = input_shape_[1];
    const Plane images{input_, input_shape_[3] * channels};
    PoolBand band{.extent = {input_shape_[2], input_shape_[3]},
                  .channels = channels,
                  .scratch = workspace_.at(scratch_, thread),
                  .padded_length = padded_length_,
                  .scale = scale_};
    for (; row < end; row += band.windows.rows) {
      band.image = images.from(row / output_shape_[2] * input_shape_[2], 0, element_bytes_);
      band.first_row = row % output_shape_[2];
      band.windows = {std::min({band_rows_, end - row, output_shape_[2] - band.first_row}),
                      output_shape_[3]};
      functions_.of_band(pool_, band, output_ + row * output_shape_[3] * channels * result_bytes_);
    }
  }

  void pool_row(std::int64_t row) const {
    const std::int64_t channels = input_shape_[1];
    const Plane pixels{input_, input_shape_[3] * channels, channels};
    const auto [top, height] = inside(0, row % output_shape_[2]);
    const std::int64_t input_row = row / output_shape_[2] * input_shape_[2] + top;
    Address output = output_ + row * output_shape_[3] * channels * result_bytes_;
    for (std::int64_t column = 0; column < output_shape_[3]; ++column) {
      const auto [left, width] = inside(1, column);
      functions_.of_window(
          {{height, width}, pixels.from(input_row, left, element_bytes_), channels, scale_},
          output + column * channels * result_bytes_);
    }
  }

  Pooling pool_;
  double scale_;
  PoolFunctions functions_;
  Shape input_shape_;
  Shape output_shape_;
  Address input_;
  Address output_;
  std::int64_t element_bytes_;
  std::int64_t result_bytes_;
  int threads_ = 1;
  bool by_bands_ = false;
  std::int64_t padded_length_ = 0;
  std::int64_t band_rows_ = 0;
  Workspace workspace_;
  Workspace::Buffer scratch_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_pooling(const Kernel& kernel, const Operands& operands,
                                        const Context& context) {
  const std::optional<PooledLoop> loop = find_pooling(kernel);
  if (!loop) return nullptr;
  Address images = operands.inputs[loop->input];
  if (!loop->rest) {
    return make_launch_of<PoolWork>(simd_info("pooling"), *loop, images, operands.output(),
                                    context);
  }

  Allocation pooled = context.scratch.reserve(extent(loop->pooled) * size_of(loop->pooled.dtype));
  Operands finishing{{}, operands.outputs};
  for (const std::uint32_t input : loop->rest_inputs) {
    finishing.inputs.push_back(input < operands.inputs.size() ? operands.inputs[input]
                                                              : pooled.get());
  }
  auto pool = make_launch_of<PoolWork>({}, *loop, images, pooled.get(), context.inner());
  auto finish = prepare_elementwise(*loop->rest, finishing, context.inner());
  return make_sequence(simd_info("pooling, then elementwise"), std::move(pooled), std::move(pool),
                       std::move(finish));
}

}  // namespace benchc::cpu
