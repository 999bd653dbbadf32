// A convolution of row-major images, whose vectors run along the rows. It needs no reorder, and
// fills its vectors however few filters there are. A task copies a padded band of each plane, split
// into phases by the stride or by the tap, so that every tap is a plain offset into that copy.

#include <cstring>

#include "runtime/cpu/machine/threads.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/simd/stencil.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t most_band_pixels = 1024;
constexpr std::int64_t fewest_band_pixels = 128;
/// The bands of so many channels are copied at once that they stay in the second-level cache.
constexpr std::int64_t most_band_bytes = std::int64_t{96} << 10;

/// The height or the width.
struct PlaneAxis {
  PlaneAxis(const Kernel& kernel, std::size_t axis)
      : input(kernel.inputs[0].shape[2 + axis]), output(kernel.output().shape[2 + axis]) {
    const auto& conv = std::get<ConvKernel>(kernel.operation);
    stride = conv.stride[axis];
    padding = conv.padding[axis];
    const Shape& filters = kernel.inputs[1].shape;
    // With a phase for each tap, short rows have no margins, and so are stored as one long row.
    // Many filters repay the further copies.
    const bool copies_each_tap =
        axis == 1 && output <= 32 && filters[0] / conv.groups >= 8 * filters[3];
    for (std::int64_t tap = 0; tap < filters[2 + axis]; ++tap) {
      const std::int64_t place = tap * conv.dilation[axis];
      const std::int64_t start = copies_each_tap ? place : place % stride;
      const std::int64_t phase = std::ranges::find(phases, start) - phases.begin();
      if (phase == std::ssize(phases)) phases.push_back(start);
      taps.push_back({phase, (place - start) / stride});
    }
  }

  /// The part of a phase of a band that lies inside the image.
  struct Inside {
    std::int64_t begin;
    std::int64_t count;
    /// This is where `begin` is in the image.
    std::int64_t source;
  };

  [[nodiscard]] Inside inside(std::int64_t first_output, std::int64_t phase) const {
    const std::int64_t start = first_output * stride + phase - padding;
    const auto count_before = [&](std::int64_t place) {
      return std::min(divide_up(std::max<std::int64_t>(place - start, 0), stride), band_size());
    };
    const std::int64_t begin = count_before(0);
    return {begin, count_before(input) - begin, start + begin * stride};
  }
  [[nodiscard]] std::int64_t band_size() const { return part + taps.back().shift; }
  [[nodiscard]] std::int64_t parts() const { return divide_up(output, part); }

  struct Tap {
    std::int64_t phase;
    std::int64_t shift;
  };

  std::int64_t input;
  std::int64_t output;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  /// Each is where a copy starts, which takes every `stride`-th place from there.
  std::vector<std::int64_t> phases;
  std::vector<Tap> taps;
  /// A task has this many outputs.
  std::int64_t part = 1;
};

class PlanarConvWork {
 public:
  PlanarConvWork(const Kernel& kernel, Operands operands, const Context& context)
      : down_(kernel, 0),
        across_(kernel, 1),
        operands_(std::move(operands)),
        epilogue_(library_part(kernel)),
        groups_(std::get<ConvKernel>(kernel.operation).groups),
        all_groups_(kernel.output().shape[0] * groups_),
        channels_(kernel.inputs[1].shape[1]),
        filters_(kernel.output().shape[1] / groups_),
        window_(std::ssize(down_.taps) * std::ssize(across_.taps)),
        types_(product_types(kernel)),
        bytes_(size_of(types_.accumulator)),
        input_bytes_(size_of(types_.operand)),
        result_bytes_(size_of(types_.result)),
        lanes_(product_functions(types_.accumulator).lanes),
        widen_(block_copy(types_.operand, types_.accumulator)),
        store_(block_copy(types_.accumulator, types_.result)),
        sum_(stencil_function(types_.accumulator)),
        threads_(useful_threads(static_cast<double>(element_count(kernel.output().shape)) *
                                    static_cast<double>(8 + channels_ * window_) / 16,
                                context.options.threads)) {
    choose_parts();
    list_offsets();
    band_ = workspace_.add(band_bytes());
    const std::int64_t rows = copied_channels_ < channels_ ? filters_ : most_stencil_filters;
    sums_ = workspace_.add(rows * std::ssize(places_) * lanes_ * bytes_);
    weights_ = workspace_.add(most_stencil_filters * std::ssize(taps_) * bytes_);
    bias_ = workspace_.add(most_stencil_filters * bytes_);
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    const std::int64_t bands = down_.parts();
    const auto run_tasks = [&](std::int64_t number, std::int64_t end, int thread) {
      for (std::int64_t strip = -1; number < end; ++number) {
        // Within a strip, the padding at the sides is never written.
        const std::int64_t previous = std::exchange(strip, number / bands / all_groups_);
        if (strip != previous) std::memset(workspace_.at(band_, thread), 0, band_bytes());
        run({number / bands % all_groups_, number % bands * down_.part, strip * across_.part,
             thread});
      }
    };
    parallel_ranges(threads_, across_.parts() * all_groups_ * bands, run_tasks);
  }

 private:
  struct Task {
    /// It counts through all images.
    std::int64_t group;
    std::int64_t top;
    std::int64_t left;
    int thread;
  };

  void choose_parts() {
    const std::int64_t share =
        divide_up(down_.output * across_.output, divide_up(threads_, all_groups_));
    const std::int64_t pixels = std::clamp(share, fewest_band_pixels, most_band_pixels);
    across_.part = std::min(even_part(across_.output, pixels, lanes_), across_.output);
    down_.part = even_part(down_.output, divide_up(pixels, across_.part));
    // The threads stay equally busy if they get equally many parts.
    if (all_groups_ % threads_ != 0 && across_.parts() == 1)
      down_.part = divide_up(down_.output, round_up(down_.parts(), threads_));
    channel_size_ = std::ssize(down_.phases) * std::ssize(across_.phases) * phase_size();
    copied_channels_ =
        even_part(channels_, std::max<std::int64_t>(most_band_bytes / bytes_ / channel_size_, 1));
  }

  void list_offsets() {
    const std::int64_t pitch = across_.band_size();
    // Either each row starts a new vector, or vectors run on through the margins between rows.
    sum_pitch_ = std::min(round_up(across_.part, lanes_), pitch);
    for (std::int64_t at = 0; at < (down_.part - 1) * sum_pitch_ + across_.part; at += lanes_)
      places_.push_back(at / sum_pitch_ * pitch + at % sum_pitch_);
    for (std::int64_t channel = 0; channel < copied_channels_; ++channel) {
      for (const PlaneAxis::Tap row : down_.taps) {
        for (const PlaneAxis::Tap column : across_.taps) {
          const std::int64_t phase = row.phase * std::ssize(across_.phases) + column.phase;
          taps_.push_back(channel * channel_size_ + phase * phase_size() + row.shift * pitch +
                          column.shift);
        }
      }
    }
  }

  [[nodiscard]] std::int64_t phase_size() const { return down_.band_size() * across_.band_size(); }
  [[nodiscard]] std::int64_t band_bytes() const {
    return (copied_channels_ * channel_size_ + lanes_) * bytes_;
  }

  void copy_bands(const Task& task, std::int64_t first_channel, std::int64_t channels) const {
    const std::int64_t plane_bytes = down_.input * across_.input * input_bytes_;
    const std::int64_t row_bytes = across_.band_size() * bytes_;
    Address planes = operands_.inputs[0] + (task.group * channels_ + first_channel) * plane_bytes;
    Address phase = workspace_.at(band_, task.thread);
    for (const std::int64_t row_phase : down_.phases) {
      const PlaneAxis::Inside rows = down_.inside(task.top, row_phase);
      const std::int64_t end = rows.begin + rows.count;
      for (const std::int64_t column_phase : across_.phases) {
        const PlaneAxis::Inside columns = across_.inside(task.left, column_phase);
        for (std::int64_t channel = 0; channel < channels && columns.count > 0; ++channel) {
          Address band = phase + channel * channel_size_ * bytes_;
          std::memset(band, 0, rows.begin * row_bytes);
          std::memset(band + end * row_bytes, 0, (down_.band_size() - end) * row_bytes);
          if (rows.count == 0) continue;
          Address corner = planes + channel * plane_bytes +
                           (rows.source * across_.input + columns.source) * input_bytes_;
          widen_({rows.count, columns.count},
                 Plane{band, across_.band_size()}.from(rows.begin, columns.begin, bytes_),
                 {corner, down_.stride * across_.input, across_.stride});
        }
        phase += phase_size() * bytes_;
      }
    }
  }

  [[nodiscard]] Plane widened(Extent extent, const Plane& stored, Address room) const {
    if (input_bytes_ == bytes_) return stored;
    widen_(extent, {room, extent.columns}, stored);
    return {room, extent.columns};
  }

  void run(const Task& task) const {
    const Extent size{std::min(down_.part, down_.output - task.top),
                      std::min(across_.part, across_.output - task.left)};
    const std::int64_t places = divide_up((size.rows - 1) * sum_pitch_ + size.columns, lanes_);
    const Plane weights{operands_.inputs[1], channels_ * window_};
    const Plane sums{workspace_.at(sums_, task.thread), std::ssize(places_) * lanes_};
    const std::int64_t block = even_part(filters_, most_stencil_filters);
    for (std::int64_t channel = 0; channel < channels_; channel += copied_channels_) {
      const std::int64_t channels = std::min(copied_channels_, channels_ - channel);
      const bool is_last = channel + channels == channels_;
      copy_bands(task, channel, channels);
      for (std::int64_t first = 0; first < filters_; first += block) {
        const std::int64_t filter = task.group % groups_ * filters_ + first;
        const Extent factors{std::min(block, filters_ - first), channels * window_};
        Stencil stencil{
            .source = workspace_.at(band_, task.thread),
            .places = std::span(places_).first(places),
            .taps = std::span(taps_).first(factors.columns),
            .filters = factors.rows,
            .weights = widened(factors, weights.from(filter, channel * window_, input_bytes_),
                               workspace_.at(weights_, task.thread)),
            .sums = sums.from(channels < channels_ ? first : 0, 0, bytes_),
            .continues = channel > 0,
            .relu_ceiling = is_last ? relu_ceiling(epilogue_) : std::nullopt};
        if (epilogue_.bias) {
          const Plane bias{operands_.inputs[bias_input] + filter * input_bytes_};
          stencil.bias = widened({1, factors.rows}, bias, workspace_.at(bias_, task.thread)).data;
        }
        sum_(stencil);
        if (is_last) store(task, size, first, stencil);
      }
    }
  }

  void store(const Task& task, Extent size, std::int64_t first, const Stencil& stencil) const {
    const Plane output{operands_.output(), across_.output};
    for (std::int64_t filter = 0; filter < stencil.filters; ++filter) {
      const std::int64_t plane = task.group * filters_ + first + filter;
      store_(size, output.from(plane * down_.output + task.top, task.left, result_bytes_),
             {stencil.sums.from(filter, 0, bytes_).data, sum_pitch_});
    }
  }

  PlaneAxis down_;
  PlaneAxis across_;
  Operands operands_;
  LibraryEpilogue epilogue_;
  std::int64_t groups_;
  std::int64_t all_groups_;
  /// Both count those of one group.
  std::int64_t channels_;
  std::int64_t filters_;
  std::int64_t window_;
  ProductTypes types_;
  std::int64_t bytes_;
  std::int64_t input_bytes_;
  std::int64_t result_bytes_;
  std::int64_t lanes_;
  BlockCopy widen_;
  BlockCopy store_;
  StencilFunction sum_;
  int threads_;

  std::int64_t channel_size_ = 0;
  std::int64_t copied_channels_ = 0;
  std::int64_t sum_pitch_ = 0;
  std::vector<std::int64_t> places_;
  std::vector<std::int64_t> taps_;
  Workspace workspace_;
  Workspace::Buffer band_ = 0;
  Workspace::Buffer sums_ = 0;
  Workspace::Buffer weights_ = 0;
  Workspace::Buffer bias_ = 0;
};

std::unique_ptr<Launch> prepare_stencils(const Kernel& kernel, const Operands& operands,
                                         const Context& context) {
  return make_launch_of<PlanarConvWork>(simd_matrix_info("planar conv", kernel.inputs[0].dtype),
                                        kernel, operands, context);
}

}  // namespace

std::unique_ptr<Launch> prepare_planar_conv(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  if (!is_row_major(kernel.inputs[0]) || !is_row_major(kernel.output())) return nullptr;
  LibraryEpilogue part = register_part(kernel);
  if (part.residual) part = {.bias = part.bias};
  // A narrow result must not be rounded before the rest of its epilogue.
  if (is_narrow(kernel.output().dtype) && epilogue_rest(kernel, part, kernel.output())) part = {};
  return prepare_then_epilogue(prepare_stencils, kernel, operands, context, part);
}

}  // namespace benchc::cpu
