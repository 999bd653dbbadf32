// The gradient of a convolution's filters is a product whose depth is all the windows. A task takes
// some filters and some channels, with all their taps, through the windows a block at a time.

#include <cstring>

#include "compiler/plan/filter_gradient_loop.h"
#include "runtime/cpu/machine/threads.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/matrix/scratch_matrix.h"

namespace benchc::cpu {
namespace {

/// With these, a task's three matrices fit the second-level cache together.
constexpr std::int64_t most_block_windows = 224;
constexpr std::int64_t most_task_filters = 256;
constexpr std::int64_t most_task_columns = 288;

class FilterGradientWork {
 public:
  FilterGradientWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : conv_(std::get<FilterGradientKernel>(kernel.operation)),
        operands_(operands),
        images_(kernel.inputs[0].shape),
        gradient_(kernel.inputs[1].shape),
        filters_(kernel.output().shape),
        taps_(filters_[2] * filters_[3]),
        windows_(element_count(gradient_) / gradient_[1]),
        arithmetic_(arithmetic_dtype(kernel.output().dtype)),
        stored_bytes_(size_of(kernel.output().dtype)),
        bytes_(size_of(arithmetic_)),
        products_(product_functions(arithmetic_)),
        widen_(block_copy(kernel.output().dtype, arithmetic_)),
        narrow_(block_copy(arithmetic_, kernel.output().dtype)),
        add_(block_function(&elementwise_function("add"), arithmetic_)),
        task_filters_(even_part(filters_[0] / conv_.groups, most_task_filters)),
        task_channels_(channels_for_task()),
        block_windows_(even_part(windows_, most_block_windows)),
        turned_({task_filters_, block_windows_}, arithmetic_, workspace_),
        taps_of_windows_({block_windows_, taps_ * task_channels_}, arithmetic_, workspace_),
        sums_({task_filters_, taps_ * task_channels_}, arithmetic_, workspace_) {
    threads_ = useful_threads(
        static_cast<double>(windows_) * static_cast<double>(element_count(filters_)) / 16,
        context.options.threads);
    // Too few tasks would leave threads idle, so the threads share out the windows of each instead.
    splits_windows_ = task_count() < 4 * threads_ && task_count() % threads_ != 0;
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    if (!splits_windows_) {
      return parallel_tasks(threads_, task_count(), [&](std::int64_t number, int thread) {
        const Task task = task_of(number);
        sum(task, 0, windows_, thread);
        store(task, 0, task.filters, thread);
      });
    }
    for (std::int64_t number = 0; number < task_count(); ++number) {
      const Task task = task_of(number);
      const auto parts = static_cast<int>(std::min<std::int64_t>(threads_, windows_));
      parallel_ranges(parts, windows_, [&](std::int64_t begin, std::int64_t end, int thread) {
        sum(task, begin, end, thread);
      });
      parallel_ranges(threads_, task.filters, [&](std::int64_t begin, std::int64_t end, int) {
        const Plane total = sums_.from(0, begin);
        for (int part = 1; part < parts; ++part) {
          const Plane more = sums_.from(part, begin);
          add_({end - begin, taps_ * task.channels}, total, {&total, &more});
        }
        store(task, begin, end, 0);
      });
    }
  }

 private:
  struct Task {
    /// These are counted over all groups.
    std::int64_t first_filter;
    std::int64_t first_channel;
    std::int64_t filters;
    std::int64_t channels;
  };

  [[nodiscard]] std::int64_t channels_for_task() const {
    const std::int64_t unit = cache_line_bytes / bytes_;
    const std::int64_t fitting = std::max(most_task_columns / taps_ / unit, std::int64_t{1}) * unit;
    return std::min(even_part(filters_[1], fitting, unit), filters_[1]);
  }
  [[nodiscard]] std::int64_t filter_blocks() const {
    return divide_up(filters_[0] / conv_.groups, task_filters_);
  }
  [[nodiscard]] std::int64_t channel_blocks() const {
    return divide_up(filters_[1], task_channels_);
  }
  [[nodiscard]] std::int64_t task_count() const {
    return conv_.groups * filter_blocks() * channel_blocks();
  }

  [[nodiscard]] Task task_of(std::int64_t number) const {
    const std::int64_t in_group = filters_[0] / conv_.groups;
    const std::int64_t channel = number % channel_blocks() * task_channels_;
    const std::int64_t filter = number / channel_blocks() % filter_blocks() * task_filters_;
    const std::int64_t group = number / channel_blocks() / filter_blocks();
    return {group * in_group + filter, group * filters_[1] + channel,
            std::min(task_filters_, in_group - filter),
            std::min(task_channels_, filters_[1] - channel)};
  }

  void sum(const Task& task, std::int64_t begin, std::int64_t end, int thread) const {
    for (std::int64_t first = begin; first < end; first += block_windows_) {
      const std::int64_t count = std::min(block_windows_, end - first);
      widen_({task.filters, count}, turned_.from(thread),
             Plane{operands_.inputs[1], 1, gradient_[1]}.from(task.first_filter, first,
                                                              stored_bytes_));
      for (std::int64_t done = 0, run = 0; done < count; done += run) {
        run = std::min(count - done, gradient_[3] - (first + done) % gradient_[3]);
        gather_row(task, first + done, run, taps_of_windows_.from(thread, done));
      }
      turned_.multiply(products_, {task.filters, taps_ * task.channels}, count,
                       turned_.from(thread), taps_of_windows_.from(thread), sums_.from(thread),
                       first > begin);
    }
  }

  /// Copies the taps of `count` windows that lie side by side, with zeros for the padding.
  void gather_row(const Task& task, std::int64_t window, std::int64_t count,
                  const Plane& rows) const {
    const std::int64_t image = window / gradient_[3] / gradient_[2];
    const std::int64_t top =
        window / gradient_[3] % gradient_[2] * conv_.stride[0] - conv_.padding[0];
    const std::int64_t left = window % gradient_[3] * conv_.stride[1] - conv_.padding[1];
    const std::int64_t step = conv_.stride[1];
    // The windows in which the pixels from `near` to `far` are inside the image.
    const auto inside = [&](std::int64_t near, std::int64_t far) {
      const std::int64_t first = std::min(divide_up(std::max<std::int64_t>(-near, 0), step), count);
      return Pair{first, std::clamp(divide_up(std::max<std::int64_t>(images_[3] - far, 0), step),
                                    first, count)};
    };
    // Where a row of taps is one run in memory, it is one copy.
    const bool are_runs = task.channels == images_[1] && conv_.dilation[1] == 1;
    const Pair whole = are_runs ? inside(left, left + filters_[3] - 1) : Pair{count, count};
    for (std::int64_t r = 0; r < filters_[2]; ++r) {
      const std::int64_t y = top + r * conv_.dilation[0];
      const Plane taps = rows.from(0, r * filters_[3] * task.channels, bytes_);
      if (y < 0 || y >= images_[2]) {
        clear(taps, {0, count}, filters_[3] * task.channels);
        continue;
      }
      const auto copy = [&](Pair range, std::int64_t s, std::int64_t width) {
        if (range[0] >= range[1]) return;
        const std::int64_t x = left + s * conv_.dilation[1] + range[0] * step;
        const std::int64_t at =
            ((image * images_[2] + y) * images_[3] + x) * images_[1] + task.first_channel;
        widen_({range[1] - range[0], width * task.channels},
               taps.from(range[0], s * task.channels, bytes_),
               {operands_.inputs[0] + at * stored_bytes_, step * images_[1]});
      };
      copy(whole, 0, filters_[3]);
      for (std::int64_t s = 0; s < filters_[3]; ++s) {
        const std::int64_t x = left + s * conv_.dilation[1];
        const auto [first, end] = inside(x, x);
        const Plane tap = taps.from(0, s * task.channels, bytes_);
        clear(tap, {0, first}, task.channels);
        copy({first, std::min(end, whole[0])}, s, 1);
        copy({std::max(first, whole[1]), end}, s, 1);
        clear(tap, {end, count}, task.channels);
      }
    }
  }

  void clear(const Plane& rows, Pair range, std::int64_t columns) const {
    for (std::int64_t row = range[0]; row < range[1]; ++row) {
      std::memset(rows.from(row, 0, bytes_).data, 0, columns * bytes_);
    }
  }

  /// The sums are by tap and then channel, and the filters by channel and then tap.
  void store(const Task& task, std::int64_t begin, std::int64_t end, int thread) const {
    const Plane filters = Plane{operands_.output(), filters_[1] * taps_}.from(
        task.first_filter, task.first_channel % filters_[1] * taps_, stored_bytes_);
    if (taps_ == 1) {
      return narrow_({end - begin, task.channels}, filters.from(begin, 0, stored_bytes_),
                     sums_.from(thread, begin));
    }
    for (std::int64_t filter = begin; filter < end; ++filter) {
      narrow_({task.channels, taps_}, {filters.from(filter, 0, stored_bytes_).data, taps_},
              {sums_.from(thread, filter).data, 1, task.channels});
    }
  }

  FilterGradientKernel conv_;
  Operands operands_;
  Shape images_;
  Shape gradient_;
  Shape filters_;
  std::int64_t taps_;
  std::int64_t windows_;

  DType arithmetic_;
  std::int64_t stored_bytes_;
  std::int64_t bytes_;
  ProductFunctions products_;
  BlockCopy widen_;
  BlockCopy narrow_;
  BlockFunction add_;

  std::int64_t task_filters_;
  std::int64_t task_channels_;
  std::int64_t block_windows_;
  int threads_ = 1;
  bool splits_windows_ = false;
  Workspace workspace_;
  /// A block of the gradient, with a row for each filter.
  ScratchMatrix turned_;
  ScratchMatrix taps_of_windows_;
  ScratchMatrix sums_;
};

std::unique_ptr<Launch> prepare_filter_products(const Kernel& kernel, const Operands& operands,
                                                const Context& context) {
  return make_launch_of<FilterGradientWork>(
      simd_matrix_info("filter gradient", kernel.output().dtype), kernel, operands, context);
}

std::unique_ptr<Launch> prepare_filter_loop(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  return prepare_loop(filter_gradient_loop(kernel), operands, context);
}

}  // namespace

std::unique_ptr<Launch> prepare_filter_gradient(const Kernel& kernel, const Operands& operands,
                                                const Context& context) {
  // With one channel in each group, no matrix is wide enough for a product.
  const bool is_depthwise = kernel.output().shape[1] == 1 && kernel.inputs[0].shape[1] > 1;
  std::vector<Prepare*> candidates{prepare_filter_products};
  if (is_depthwise) candidates.insert(candidates.begin(), prepare_filter_loop);
  return choose_candidate(candidates, kernel, operands, context);
}

}  // namespace benchc::cpu
