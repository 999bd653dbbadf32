// The gradient of a convolution's filters is a product whose depth is all the windows. A task takes
// some filters and some channels through the windows, a block at a time.

#include <cstring>

#include "runtime/cpu/gradients/conv_windows.h"

namespace benchc::cpu {
namespace {

class FilterGradientWork {
 public:
  FilterGradientWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : windows_(kernel),
        operands_(operands),
        window_count_(windows_.shapes.images[0] * windows_.per_image()),
        arithmetic_(arithmetic_dtype(kernel.output().dtype)),
        stored_bytes_(size_of(kernel.output().dtype)),
        bytes_(size_of(arithmetic_)),
        products_(product_functions(arithmetic_)),
        widen_(block_copy(kernel.output().dtype, arithmetic_)),
        narrow_(block_copy(arithmetic_, kernel.output().dtype)),
        add_(block_function(&elementwise_function("add"), arithmetic_)),
        task_filters_(even_part(windows_.group_filters, most_task_filters)),
        block_windows_(even_part(window_count_, most_block_windows)),
        threads_(useful_threads(static_cast<double>(window_count_) *
                                    static_cast<double>(element_count(kernel.output().shape)) / 16,
                                context.options.threads)),
        turned_({task_filters_, block_windows_}, arithmetic_, workspace_),
        taps_({block_windows_, windows_.taps * windows_.task_channels}, arithmetic_, workspace_),
        sums_({task_filters_, windows_.taps * windows_.task_channels}, arithmetic_, workspace_) {
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    // Too few tasks would leave threads idle, so the threads share out the windows of each instead.
    if (task_count() < 4 * threads_ && task_count() % threads_ != 0) {
      for (std::int64_t number = 0; number < task_count(); ++number) run_together(task_of(number));
      return;
    }
    parallel_tasks(threads_, task_count(), [&](std::int64_t number, int thread) {
      const Task task = task_of(number);
      sum(task, 0, window_count_, thread);
      store(task, 0, task.filters, thread);
    });
  }

 private:
  static constexpr std::int64_t most_block_windows = 224;
  static constexpr std::int64_t most_task_filters = 256;

  struct Task {
    /// These two are counted over all groups.
    std::int64_t first_filter;
    std::int64_t first_channel;
    std::int64_t filters;
    std::int64_t channels;
  };

  [[nodiscard]] std::int64_t filter_blocks() const {
    return divide_up(windows_.group_filters, task_filters_);
  }
  [[nodiscard]] std::int64_t task_count() const {
    return windows_.conv.groups * filter_blocks() * windows_.channel_blocks();
  }

  [[nodiscard]] Task task_of(std::int64_t number) const {
    const std::int64_t channels = windows_.shapes.filters[1];
    const std::int64_t channel = number % windows_.channel_blocks() * windows_.task_channels;
    const std::int64_t filter =
        number / windows_.channel_blocks() % filter_blocks() * task_filters_;
    const std::int64_t group = number / windows_.channel_blocks() / filter_blocks();
    return {group * windows_.group_filters + filter, group * channels + channel,
            std::min(task_filters_, windows_.group_filters - filter),
            std::min(windows_.task_channels, channels - channel)};
  }

  void run_together(const Task& task) const {
    const auto parts = static_cast<int>(std::min<std::int64_t>(threads_, window_count_));
    parallel_ranges(parts, window_count_, [&](std::int64_t begin, std::int64_t end, int thread) {
      sum(task, begin, end, thread);
    });
    parallel_ranges(threads_, task.filters, [&](std::int64_t begin, std::int64_t end, int) {
      const Plane total = sums_.from(0, begin);
      for (int part = 1; part < parts; ++part) {
        const Plane more = sums_.from(part, begin);
        add_({end - begin, windows_.taps * task.channels}, total, {&total, &more});
      }
      store(task, begin, end, 0);
    });
  }

  void sum(const Task& task, std::int64_t begin, std::int64_t end, int thread) const {
    const Plane turned{operands_.inputs[1], 1, windows_.shapes.results[1]};
    for (std::int64_t first = begin; first < end; first += block_windows_) {
      const std::int64_t count = std::min(block_windows_, end - first);
      widen_({task.filters, count}, turned_.from(thread),
             turned.from(task.first_filter, first, stored_bytes_));
      for (std::int64_t done = 0, run = 0; done < count; done += run) {
        run = std::min(count - done, windows_.per_image() - (first + done) % windows_.per_image());
        gather(task, first + done, run, taps_.from(thread, done));
      }
      turned_.multiply(products_, {task.filters, windows_.taps * task.channels}, count,
                       turned_.from(thread), taps_.from(thread), sums_.from(thread), first > begin);
    }
  }

  /// The windows are in one image.
  void gather(const Task& task, std::int64_t first, std::int64_t count, const Plane& rows) const {
    const std::int64_t channels = windows_.shapes.images[1];
    const Plane image = Plane{operands_.inputs[0], channels}.from(
        first / windows_.per_image() * windows_.pixels(), task.first_channel, stored_bytes_);
    windows_.for_each_block(first % windows_.per_image(), count, task.channels,
                            task.channels == channels, [&](const ConvWindows::Block& block) {
                              const Plane taps = rows.from(block.row, block.column, bytes_);
                              if (block.pixel) {
                                return widen_(block.extent, taps,
                                              {image.from(*block.pixel, 0, stored_bytes_).data,
                                               windows_.conv.stride[1] * channels});
                              }
                              for (std::int64_t row = 0; row < block.extent.rows; ++row) {
                                std::memset(taps.from(row, 0, bytes_).data, 0,
                                            block.extent.columns * bytes_);
                              }
                            });
  }

  /// The sums are by tap and then channel, and the filters by channel and then tap.
  void store(const Task& task, std::int64_t begin, std::int64_t end, int thread) const {
    const std::int64_t taps = windows_.taps;
    const std::int64_t channels = windows_.shapes.filters[1];
    const Plane filters = Plane{operands_.output(), channels * taps}.from(
        task.first_filter, task.first_channel % channels * taps, stored_bytes_);
    if (taps == 1) {
      return narrow_({end - begin, task.channels}, filters.from(begin, 0, stored_bytes_),
                     sums_.from(thread, begin));
    }
    for (std::int64_t filter = begin; filter < end; ++filter) {
      narrow_({task.channels, taps}, {filters.from(filter, 0, stored_bytes_).data, taps},
              {sums_.from(thread, filter).data, 1, task.channels});
    }
  }

  ConvWindows windows_;
  Operands operands_;
  std::int64_t window_count_;

  DType arithmetic_;
  std::int64_t stored_bytes_;
  std::int64_t bytes_;
  ProductFunctions products_;
  BlockCopy widen_;
  BlockCopy narrow_;
  BlockFunction add_;

  std::int64_t task_filters_;
  std::int64_t block_windows_;
  int threads_;
  Workspace workspace_;
  /// A block of the gradient, with a row for each filter.
  ScratchMatrix turned_;
  ScratchMatrix taps_;
  ScratchMatrix sums_;
};

}  // namespace

std::unique_ptr<Launch> prepare_filter_products(const Kernel& kernel, const Operands& operands,
                                                const Context& context) {
  return make_launch_of<FilterGradientWork>(
      simd_matrix_info("filter gradient", kernel.output().dtype), kernel, operands, context);
}

}  // namespace benchc::cpu
