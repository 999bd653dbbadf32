// The gradient of a convolution's images. A task takes a few channels of one image: it multiplies a
// block of windows by the filters, and adds each tap to the pixel that it came from.

#include <cstring>

#include "runtime/cpu/gradients/conv_windows.h"

namespace benchc::cpu {
namespace {

class ImageGradientWork {
 public:
  ImageGradientWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : windows_(kernel),
        operands_(operands),
        arithmetic_(arithmetic_dtype(kernel.output().dtype)),
        stored_bytes_(size_of(kernel.output().dtype)),
        bytes_(size_of(arithmetic_)),
        products_(product_functions(arithmetic_)),
        widen_(block_copy(kernel.output().dtype, arithmetic_)),
        narrow_(block_copy(arithmetic_, kernel.output().dtype)),
        add_(block_function(&elementwise_function("add"), arithmetic_)),
        block_windows_(even_part(windows_.per_image(), most_block_windows, products_.tile_rows)),
        block_depth_(even_part(windows_.group_filters, most_block_depth)),
        filters_({windows_.group_filters, windows_.taps * windows_.task_channels}, arithmetic_,
                 workspace_),
        gradients_({block_windows_, block_depth_}, arithmetic_, workspace_),
        taps_({block_windows_, windows_.taps * windows_.task_channels}, arithmetic_, workspace_),
        pixels_(workspace_.add(windows_.pixels() * windows_.task_channels * bytes_)) {
    const auto windows = static_cast<double>(windows_.shapes.images[0] * windows_.per_image());
    threads_ =
        useful_threads(windows * static_cast<double>(element_count(windows_.shapes.filters)) / 16,
                       context.options.threads);
    workspace_.commit(context.scratch, threads_);
  }

  /// A thread's tasks are neighbours, which mostly share their filters.
  void operator()() const {
    const std::int64_t images = windows_.shapes.images[0];
    parallel_ranges(threads_, windows_.conv.groups * windows_.channel_blocks() * images,
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      for (std::int64_t number = begin; number < end; ++number) {
                        const std::int64_t channel =
                            number / images % windows_.channel_blocks() * windows_.task_channels;
                        const Task task{
                            number % images, number / images / windows_.channel_blocks(), channel,
                            std::min(windows_.task_channels, windows_.shapes.filters[1] - channel),
                            thread};
                        if (number == begin || task.image == 0) fetch_filters(task);
                        run(task);
                      }
                    });
  }

 private:
  static constexpr std::int64_t most_block_windows = 96;
  static constexpr std::int64_t most_block_depth = 256;

  struct Task {
    std::int64_t image;
    std::int64_t group;
    /// It counts from the start of its group.
    std::int64_t first_channel;
    std::int64_t channels;
    int thread;
  };

  /// The filters are by channel and then tap, and the columns by tap and then channel.
  void fetch_filters(const Task& task) const {
    const std::int64_t taps = windows_.taps;
    const Plane stored = Plane{operands_.inputs[1], windows_.shapes.filters[1] * taps}.from(
        task.group * windows_.group_filters, task.first_channel * taps, stored_bytes_);
    if (taps == 1)
      return widen_({windows_.group_filters, task.channels}, filters_.from(task.thread), stored);
    for (std::int64_t filter = 0; filter < windows_.group_filters; ++filter) {
      widen_({taps, task.channels}, {filters_.from(task.thread, filter).data, task.channels},
             {stored.from(filter, 0, stored_bytes_).data, 1, taps});
    }
  }

  void run(const Task& task) const {
    const int thread = task.thread;
    const Plane pixels{workspace_.at(pixels_, thread), task.channels};
    std::memset(pixels.data, 0, windows_.pixels() * task.channels * bytes_);
    const Plane stored = Plane{operands_.inputs[0], windows_.shapes.results[1]}.from(
        task.image * windows_.per_image(), task.group * windows_.group_filters, stored_bytes_);
    for (std::int64_t first = 0; first < windows_.per_image(); first += block_windows_) {
      const std::int64_t count = std::min(block_windows_, windows_.per_image() - first);
      for (std::int64_t filter = 0; filter < windows_.group_filters; filter += block_depth_) {
        const std::int64_t depth = std::min(block_depth_, windows_.group_filters - filter);
        widen_({count, depth}, gradients_.from(thread), stored.from(first, filter, stored_bytes_));
        gradients_.multiply(products_, {count, windows_.taps * task.channels}, depth,
                            gradients_.from(thread), filters_.from(thread, filter),
                            taps_.from(thread), filter > 0);
      }
      // Joined taps of neighbouring windows would overlap.
      windows_.for_each_block(first, count, task.channels, false,
                              [&](const ConvWindows::Block& block) {
                                if (!block.pixel) return;
                                const Plane sums{pixels.from(*block.pixel, 0, bytes_).data,
                                                 windows_.conv.stride[1] * task.channels};
                                const Plane terms = taps_.from(thread, block.row, block.column);
                                add_(block.extent, sums, {&sums, &terms});
                              });
    }
    narrow_({windows_.pixels(), task.channels},
            Plane{operands_.output(), windows_.shapes.images[1]}.from(
                task.image * windows_.pixels(),
                task.group * windows_.shapes.filters[1] + task.first_channel, stored_bytes_),
            pixels);
  }

  ConvWindows windows_;
  Operands operands_;

  DType arithmetic_;
  std::int64_t stored_bytes_;
  std::int64_t bytes_;
  ProductFunctions products_;
  BlockCopy widen_;
  BlockCopy narrow_;
  BlockFunction add_;

  std::int64_t block_windows_;
  std::int64_t block_depth_;
  int threads_ = 1;
  Workspace workspace_;
  ScratchMatrix filters_;
  ScratchMatrix gradients_;
  ScratchMatrix taps_;
  Workspace::Buffer pixels_;
};

}  // namespace

std::unique_ptr<Launch> prepare_image_products(const Kernel& kernel, const Operands& operands,
                                               const Context& context) {
  return make_launch_of<ImageGradientWork>(
      simd_matrix_info("image gradient", kernel.output().dtype), kernel, operands, context);
}

}  // namespace benchc::cpu
