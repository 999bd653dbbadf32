// A convolution as a product whose left rows are the windows, read where they lie. Where the image
// needs padding or widening, a task first copies the band of it that its windows cover.

#include <cstring>

#include "runtime/cpu/matrix/blocked_product.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/matrix/conv_weights.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t most_task_pixels = 1024;

struct ConvGeometry {
  explicit ConvGeometry(const Kernel& kernel)
      : conv(std::get<ConvKernel>(kernel.operation)),
        images(kernel.output().shape[0]),
        input{kernel.inputs[0].shape[2], kernel.inputs[0].shape[3]},
        output{kernel.output().shape[2], kernel.output().shape[3]},
        window{kernel.inputs[1].shape[2], kernel.inputs[1].shape[3]},
        channels(kernel.inputs[0].shape[1]),
        filters(kernel.output().shape[1]),
        depthwise(conv.groups > 1 && channels == filters &&
                  (conv.groups == channels || has_thin_groups(kernel))),
        groups(depthwise ? 1 : conv.groups),
        copies(conv.padding != Pair{0, 0} || is_narrow(kernel.inputs[0].dtype)) {
    if (window == Pair{1, 1} && conv.stride == Pair{1, 1} && conv.padding == Pair{0, 0}) {
      input = output = {images * output[0] * output[1], 1};
      images = 1;
    }
    strip = even_part(output[1], most_task_pixels);
    pixel_pitch = copies ? channels / groups : channels;
    row_pitch = (copies ? span(1, strip) : input[1]) * pixel_pitch;
  }

  /// Input positions along `axis` under `count` neighbouring windows.
  [[nodiscard]] std::int64_t span(std::size_t axis, std::int64_t count) const {
    return (count - 1) * conv.stride[axis] + (window[axis] - 1) * conv.dilation[axis] + 1;
  }

  /// Whether the windows are the evenly spaced rows of a matrix, which lies in the image itself.
  [[nodiscard]] bool is_plain_product() const {
    return input[1] == 1 && window == Pair{1, 1} && conv.stride[0] == 1 && !copies && !depthwise;
  }

  ConvKernel conv;
  std::int64_t images;
  Pair input;
  Pair output;
  Pair window;
  std::int64_t channels;
  std::int64_t filters;
  /// A depthwise convolution runs as one group, whose columns each read their own few channels.
  bool depthwise;
  std::int64_t groups;
  bool copies;
  /// A task has whole rows of the output, or a strip of this width out of one very long row.
  std::int64_t strip = 0;
  /// The pitches describe the memory that the windows are read from.
  std::int64_t pixel_pitch = 0;
  std::int64_t row_pitch = 0;
};

ProductForm conv_form(const ConvGeometry& geometry) {
  const ConvKernel& conv = geometry.conv;
  const std::int64_t depth = geometry.channels / conv.groups;
  const bool taps_touch = conv.dilation[1] == 1 && geometry.pixel_pitch == depth;
  const std::int64_t run_taps = taps_touch ? geometry.window[1] : 1;
  ProductForm form{{}, run_taps * depth, geometry.depthwise};
  for (std::int64_t row = 0; row < geometry.window[0]; ++row) {
    for (std::int64_t column = 0; column < geometry.window[1]; column += run_taps) {
      form.run_offsets.push_back(row * conv.dilation[0] * geometry.row_pitch +
                                 column * conv.dilation[1] * geometry.pixel_pitch);
    }
  }
  return form;
}

ProductLoad conv_load(const ConvGeometry& geometry) {
  const std::int64_t strips = divide_up(geometry.output[1], geometry.strip);
  const auto taps = static_cast<double>(geometry.window[0] * geometry.window[1]);
  return {
      .count = geometry.images * geometry.groups * strips,
      .extent = {geometry.output[0] * geometry.strip, geometry.filters / geometry.groups},
      .row_unit = geometry.strip,
      .most_task_rows = strips > 1 ? geometry.strip : most_task_pixels,
      .left_cycles = geometry.copies ? cycles_to_copy / taps + cycles_in_place : cycles_in_place};
}

class DirectConvWork {
 public:
  DirectConvWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : geometry_(kernel),
        operands_(operands),
        stored_bytes_(size_of(kernel.output().dtype)),
        band_bytes_(size_of(arithmetic_dtype(kernel.output().dtype))),
        widen_(block_copy(kernel.output().dtype, arithmetic_dtype(kernel.output().dtype))),
        product_(kernel, operands, conv_form(geometry_), conv_load(geometry_), workspace_,
                 context.inner()),
        weights_(kernel.inputs[1], operands.inputs[1], geometry_.groups, product_.panel_width(),
                 geometry_.conv.frozen_weights, context),
        task_rows_(product_.task_extent().rows / geometry_.strip) {
    const Pair& stride = geometry_.conv.stride;
    for (std::int64_t row = 0; row < task_rows_; ++row) {
      for (std::int64_t column = 0; column < geometry_.strip; ++column) {
        window_offsets_.push_back(row * stride[0] * geometry_.row_pitch +
                                  column * stride[1] * geometry_.pixel_pitch);
      }
    }
    if (geometry_.copies) {
      band_ = workspace_.add(geometry_.span(0, task_rows_) * geometry_.row_pitch * band_bytes_);
    }
    workspace_.commit(context.scratch.inner(), product_.threads());
  }

  void operator()() const {
    weights_.refresh();
    const std::int64_t width = product_.task_extent().columns;
    const std::int64_t bands = divide_up(geometry_.output[0], task_rows_);
    const std::int64_t strips = divide_up(geometry_.output[1], geometry_.strip);
    const std::int64_t blocks = divide_up(geometry_.filters / geometry_.groups, width);
    const std::int64_t count = geometry_.images * geometry_.groups * blocks * strips * bands;
    parallel_tasks(product_.threads(), count, [&](std::int64_t number, int thread) {
      const auto next = [&](std::int64_t size) {
        return std::exchange(number, number / size) % size;
      };
      const bool by_rows = product_.keeps_rows_together();
      const std::int64_t inner_block = by_rows ? next(blocks) : 0;
      const Pair corner{next(bands) * task_rows_, next(strips) * geometry_.strip};
      const Pair size{std::min(task_rows_, geometry_.output[0] - corner[0]),
                      std::min(geometry_.strip, geometry_.output[1] - corner[1])};
      run({corner, size, (by_rows ? inner_block : next(blocks)) * width, next(geometry_.groups),
           number},
          thread);
    });
  }

 private:
  struct Region {
    /// The region's first row and column in the output.
    Pair corner;
    Pair size;
    /// The region's first filter, counted within its group.
    std::int64_t filter;
    std::int64_t group;
    std::int64_t image;
  };

  /// The band's corner may lie in the padding.
  void copy_band(const Region& region, const Plane& image, std::int64_t channels,
                 std::byte* band) const {
    const ConvGeometry& geometry = geometry_;
    const std::int64_t top = region.corner[0] * geometry.conv.stride[0] - geometry.conv.padding[0];
    const std::int64_t left = region.corner[1] * geometry.conv.stride[1] - geometry.conv.padding[1];
    const std::int64_t height = geometry.span(0, region.size[0]);
    const std::int64_t width = geometry.span(1, region.size[1]);
    const std::int64_t begin = std::clamp<std::int64_t>(-left, 0, width);
    const std::int64_t end = std::clamp(geometry.input[1] - left, begin, width);
    const std::int64_t pixel_bytes = geometry.pixel_pitch * band_bytes_;
    if (geometry.input[1] == 1 && geometry.conv.padding == Pair{0, 0}) {
      widen_({height, channels}, {band, geometry.row_pitch}, image.from(top, 0, stored_bytes_));
      return;
    }
    const Extent inside = channels == geometry.channels ? Extent{1, (end - begin) * channels}
                                                        : Extent{end - begin, channels};
    for (std::int64_t row = top; row < top + height;
         ++row, band += geometry.row_pitch * band_bytes_) {
      if (row < 0 || row >= geometry.input[0] || begin == end) {
        std::memset(band, 0, width * pixel_bytes);
        continue;
      }
      std::memset(band, 0, begin * pixel_bytes);
      widen_(inside, {band + begin * pixel_bytes, geometry.pixel_pitch},
             image.from(row * geometry.input[1] + left + begin, 0, stored_bytes_));
      std::memset(band + end * pixel_bytes, 0, (width - end) * pixel_bytes);
    }
  }

  /// Where the region's first window starts.
  [[nodiscard]] std::byte* windows_of(const Region& region, std::int64_t filters,
                                      int thread) const {
    const ConvGeometry& geometry = geometry_;
    const std::int64_t channels =
        geometry.depthwise ? filters : geometry.channels / geometry.groups;
    const Plane image = Plane{operands_.inputs[0], geometry.channels}.from(
        region.image * geometry.input[0] * geometry.input[1],
        geometry.depthwise ? region.filter : region.group * channels, stored_bytes_);
    if (geometry.copies) {
      copy_band(region, image, channels, workspace_.at(band_, thread));
      return workspace_.at(band_, thread);
    }
    const std::int64_t pixel = region.corner[0] * geometry.conv.stride[0] * geometry.input[1] +
                               region.corner[1] * geometry.conv.stride[1];
    return image.from(pixel, 0, stored_bytes_).data;
  }

  void run(const Region& region, int thread) const {
    const Panels weights = weights_.of_group(region.group);
    const std::int64_t filters =
        std::min(product_.task_extent().columns, weights.extent.columns - region.filter);
    const std::int64_t filter = region.group * weights.extent.columns + region.filter;
    const std::int64_t pixel =
        (region.image * geometry_.output[0] + region.corner[0]) * geometry_.output[1] +
        region.corner[1];
    ProductTask task{.extent = {region.size[0] * region.size[1], filters},
                     .left = {windows_of(region, filters, thread)},
                     .row_offsets = window_offsets_.data(),
                     .packed = weights.part(0, region.filter, {weights.extent.rows, filters}),
                     .row = pixel,
                     .column = filter};
    if (geometry_.is_plain_product() &&
        are_better_copied(geometry_.row_pitch * band_bytes_, filters)) {
      task.left.row_stride = geometry_.row_pitch;
      task.row_offsets = nullptr;
    }
    product_.run(task, thread);
  }

  ConvGeometry geometry_;
  Operands operands_;
  std::int64_t stored_bytes_;
  std::int64_t band_bytes_;
  BlockCopy widen_;
  Workspace workspace_;
  BlockedProduct product_;
  ConvWeights weights_;
  std::int64_t task_rows_;
  std::vector<std::int64_t> window_offsets_;
  Workspace::Buffer band_ = 0;
};

}  // namespace

bool has_thin_groups(const Kernel& kernel) {
  const Shape& filters = kernel.inputs[1].shape;
  const ProductFunctions functions = product_functions(arithmetic_dtype(kernel.output().dtype));
  return std::get<ConvKernel>(kernel.operation).groups > 1 &&
         filters[0] == kernel.inputs[0].shape[1] && filters[0] % functions.lanes == 0 &&
         functions.takes_groups_of(filters[1]);
}

std::unique_ptr<Launch> prepare_direct_conv(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  const char* const name = has_thin_groups(kernel)          ? "grouped conv"
                           : ConvGeometry(kernel).depthwise ? "depthwise conv"
                                                            : "direct conv";
  return make_launch_of<DirectConvWork>(simd_matrix_info(name, kernel.output().dtype), kernel,
                                        operands, context);
}

}  // namespace benchc::cpu
