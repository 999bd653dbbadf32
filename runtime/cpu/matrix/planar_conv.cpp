// A convolution of row-major images, whose vectors run along the rows. It needs no reorder, and
// fills its vectors however few filters there are. A task copies a padded band of each plane, split
// into phases by the stride or by the tap, so that every tap is a plain offset into that copy.

#include <cstring>

#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/matrix/panels.h"
#include "runtime/cpu/matrix/plane_axis.h"
#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/simd/stencil.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t most_band_pixels = 1024;
constexpr std::int64_t fewest_band_pixels = 128;
/// The bands of so many channels are copied at once that they stay in the second-level cache.
constexpr std::int64_t most_band_bytes = std::int64_t{96} << 10;
/// More planes than this, read side by side, could push each other out of the cache.
constexpr std::int64_t most_channels_in_place = 8;

class PlanarConvWork {
 public:
  PlanarConvWork(const Kernel& kernel, Operands operands, const Context& context)
      : down_(kernel, 0),
        across_(kernel, 1),
        operands_(std::move(operands)),
        has_bias_(library_part(kernel).bias),
        relu_ceiling_(relu_ceiling(library_part(kernel))),
        groups_(std::get<ConvKernel>(kernel.operation).groups),
        all_groups_(kernel.output().shape[0] * groups_),
        channels_(kernel.inputs[1].shape[1]),
        filters_(kernel.output().shape[1] / groups_),
        filters_at_once_(even_part(filters_, most_stencil_filters)),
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
    parallel_ranges(
        threads_, across_.parts() * all_groups_ * bands_,
        [&](std::int64_t begin, std::int64_t end, int thread) { run(begin, end, thread); });
  }

 private:
  struct Task {
    std::int64_t strip;
    /// The first counts through all images, and the second within one.
    std::int64_t group;
    std::int64_t group_in_image;
    std::int64_t band;
    int thread;
  };

  void choose_parts() {
    const std::int64_t share =
        divide_up(down_.output * across_.output, divide_up(threads_, all_groups_));
    const std::int64_t pixels = std::clamp(share, fewest_band_pixels, most_band_pixels);
    across_.cut(std::min(even_part(across_.output, pixels, lanes_), across_.output));
    down_.cut(even_part(down_.output, divide_up(pixels, across_.part())));
    // The threads stay equally busy if they get equally many parts.
    if (all_groups_ % threads_ != 0 && across_.parts() == 1)
      down_.cut(divide_up(down_.output, round_up(down_.parts(), threads_)));
    bands_ = down_.parts();
    channel_size_ = down_.phases() * across_.phases() * phase_size();
    copied_channels_ =
        even_part(channels_, std::max<std::int64_t>(most_band_bytes / bytes_ / channel_size_, 1));
  }

  void list_offsets() {
    const std::int64_t pitch = across_.band_size();
    // Either each row starts a new vector, or vectors run on through the margins between rows.
    sum_pitch_ = std::min(round_up(across_.part(), lanes_), pitch);
    for (std::int64_t at = 0; at < (down_.part() - 1) * sum_pitch_ + across_.part(); at += lanes_)
      places_.push_back(at / sum_pitch_ * pitch + at % sum_pitch_);
    const bool is_one_run =
        down_.part() == 1 || (across_.parts() == 1 && sum_pitch_ == across_.output);
    sums_in_output_ = is_one_run && result_bytes_ == bytes_ && copied_channels_ == channels_;
    const bool needs_no_copy =
        window_ == 1 && down_.is_plain() && across_.is_plain() && input_bytes_ == bytes_;
    if (needs_no_copy && channels_ <= most_channels_in_place)
      taps_in_place_ = evenly_spaced(channels_, across_.input);
    for (std::int64_t channel = 0; channel < copied_channels_; ++channel) {
      for (const PlaneAxis::Tap row : down_.taps) {
        for (const PlaneAxis::Tap column : across_.taps) {
          const std::int64_t phase = row.phase * across_.phases() + column.phase;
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
    for (const PlaneAxis::Inside& rows : down_.insides(task.band)) {
      const std::int64_t end = rows.begin + rows.count;
      // Only another band can have written to the padding above and below.
      const bool clears = bands_ > 1 && rows.count < down_.band_size();
      for (const PlaneAxis::Inside& columns : across_.insides(task.strip)) {
        for (std::int64_t channel = 0; channel < channels && columns.count > 0; ++channel) {
          Address band = phase + channel * channel_size_ * bytes_;
          if (clears) {
            std::memset(band, 0, rows.begin * row_bytes);
            std::memset(band + end * row_bytes, 0, (down_.band_size() - end) * row_bytes);
          }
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

  /// The task's vectors reach `end` in each plane, and must not pass the end of the last.
  [[nodiscard]] bool reads_in_place(const Task& task, std::int64_t end) const {
    const std::int64_t later_planes = (all_groups_ - 1 - task.group) * channels_;
    return !taps_in_place_.empty() && end <= (later_planes + 1) * across_.input;
  }

  [[nodiscard]] Plane widened(Extent extent, const Plane& stored, Address room) const {
    if (input_bytes_ == bytes_) return stored;
    widen_(extent, {room, extent.columns}, stored);
    return {room, extent.columns};
  }

  /// A task on a small plane is so short that divisions would be much of it.
  void run(std::int64_t number, std::int64_t end, int thread) const {
    Task task{number / bands_ / all_groups_, number / bands_ % all_groups_,
              number / bands_ % groups_, number % bands_, thread};
    for (std::int64_t cleared_strip = -1; number < end; ++number) {
      // Within a strip, the padding at the sides is never written.
      if (std::exchange(cleared_strip, task.strip) != task.strip)
        std::memset(workspace_.at(band_, thread), 0, band_bytes());
      run(task);
      if (++task.band < bands_) continue;
      task.band = 0;
      if (++task.group_in_image == groups_) task.group_in_image = 0;
      if (++task.group == all_groups_) task = {task.strip + 1, 0, 0, 0, thread};
    }
  }

  void run(const Task& task) const {
    const std::int64_t top = task.band * down_.part();
    const std::int64_t left = task.strip * across_.part();
    const Extent size{std::min(down_.part(), down_.output - top),
                      std::min(across_.part(), across_.output - left)};
    const std::int64_t span = (size.rows - 1) * sum_pitch_ + size.columns;
    const std::int64_t places = divide_up(span, lanes_);
    const Plane weights{operands_.inputs[1], channels_ * window_};
    const Plane outputs = Plane{operands_.output(), down_.output * across_.output}.from(
        task.group * filters_, top * across_.output + left, result_bytes_);
    const Plane sums = sums_in_output_
                           ? outputs
                           : Plane{workspace_.at(sums_, task.thread), std::ssize(places_) * lanes_};
    Stencil stencil{.source = workspace_.at(band_, task.thread),
                    .places = std::span(places_).first(places),
                    .last_lanes = sums_in_output_ ? span - (places - 1) * lanes_ : lanes_};
    for (std::int64_t channel = 0; channel < channels_; channel += copied_channels_) {
      const std::int64_t channels = std::min(copied_channels_, channels_ - channel);
      const bool is_last = channel + channels == channels_;
      if (reads_in_place(task, left + places * lanes_)) {
        stencil.source =
            operands_.inputs[0] + (task.group * channels_ * across_.input + left) * bytes_;
        stencil.taps = std::span(taps_in_place_).subspan(channel, channels);
      } else {
        copy_bands(task, channel, channels);
        stencil.taps = std::span(taps_).first(channels * window_);
      }
      stencil.continues = channel > 0;
      stencil.relu_ceiling = is_last ? relu_ceiling_ : std::nullopt;
      for (std::int64_t first = 0; first < filters_; first += filters_at_once_) {
        const std::int64_t filter = task.group_in_image * filters_ + first;
        stencil.filters = std::min(filters_at_once_, filters_ - first);
        stencil.weights = widened({stencil.filters, channels * window_},
                                  weights.from(filter, channel * window_, input_bytes_),
                                  workspace_.at(weights_, task.thread));
        stencil.sums = sums.from(sums_in_output_ || channels < channels_ ? first : 0, 0, bytes_);
        if (has_bias_) {
          const Plane bias{operands_.inputs[bias_input] + filter * input_bytes_};
          stencil.bias =
              widened({1, stencil.filters}, bias, workspace_.at(bias_, task.thread)).data;
        }
        sum_(stencil);
        if (is_last && !sums_in_output_)
          store(size, outputs.from(first, 0, result_bytes_), stencil);
      }
    }
  }

  /// `outputs` has a row for each filter, as the sums do.
  void store(Extent size, const Plane& outputs, const Stencil& stencil) const {
    for (std::int64_t filter = 0; filter < stencil.filters; ++filter) {
      store_(size, {outputs.from(filter, 0, result_bytes_).data, across_.output},
             {stencil.sums.from(filter, 0, bytes_).data, sum_pitch_});
    }
  }

  PlaneAxis down_;
  PlaneAxis across_;
  Operands operands_;
  bool has_bias_;
  std::optional<double> relu_ceiling_;
  std::int64_t groups_;
  std::int64_t all_groups_;
  /// The channels and the filters are those of one group.
  std::int64_t channels_;
  std::int64_t filters_;
  std::int64_t filters_at_once_;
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

  std::int64_t bands_ = 1;
  /// Otherwise they pass through a buffer, which has room for margins and for wider numbers.
  bool sums_in_output_ = false;
  std::int64_t channel_size_ = 0;
  std::int64_t copied_channels_ = 0;
  std::int64_t sum_pitch_ = 0;
  std::vector<std::int64_t> places_;
  std::vector<std::int64_t> taps_;
  /// It is empty unless the planes can be read where they lie.
  std::vector<std::int64_t> taps_in_place_;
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
