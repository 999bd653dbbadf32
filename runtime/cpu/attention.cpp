// Attention with a running softmax over blocks of keys, so that its memory does not grow with the
// sequence. The queries of all heads that share keys are the rows of one matrix, position by
// position, and a task takes some of those rows past every block.

#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "runtime/cpu/attention_parts.h"
#include "runtime/cpu/heads.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/matrix/panels.h"
#include "runtime/cpu/simd/running_softmax.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t most_task_rows = 384;
/// A block is then rounded up to whole panels.
constexpr std::int64_t most_block_keys = 256;
/// The scores of this many rows stay in the first-level cache.
constexpr std::int64_t score_rows = 24;
/// So few rows do not repay packing the keys and values.
constexpr std::int64_t most_unpacked_rows = 4;
/// Threads that shared so few rows would each spend their time on reading the same keys.
constexpr std::int64_t most_rows_with_split_keys = 24;
constexpr std::int64_t fewest_keys_in_part = 64;

class AttentionWork {
 public:
  AttentionWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : queries_(kernel.inputs[0], operands.inputs[0]),
        keys_(kernel.inputs[1], operands.inputs[1]),
        values_(kernel.inputs[2], operands.inputs[2]),
        output_(kernel.output(), operands.output()),
        causal_(std::get<AttentionKernel>(kernel.operation).causal),
        window_(
            std::get<AttentionKernel>(kernel.operation).window.value_or(kernel.inputs[1].shape[2])),
        scale_(attention_scale(kernel)),
        groups_(kernel.inputs[1].shape[1]),
        group_heads_(kernel.output().shape[1] / groups_),
        matrices_(kernel.output().shape[0] * groups_),
        query_count_(kernel.output().shape[2]),
        key_count_(kernel.inputs[1].shape[2]),
        key_size_(kernel.inputs[1].shape[3]),
        value_size_(kernel.output().shape[3]),
        arithmetic_(arithmetic_dtype(kernel.output().dtype)),
        bytes_(size_of(arithmetic_)),
        products_(product_functions(arithmetic_)),
        vector_products_(vector_product_functions(kernel.output().dtype)),
        softmax_(running_softmax_functions(arithmetic_)),
        packer_(kernel.output().dtype, arithmetic_),
        widen_(block_copy(kernel.output().dtype, arithmetic_)),
        narrow_(block_copy(arithmetic_, kernel.output().dtype)) {
    const std::int64_t rows = query_count_ * group_heads_;
    const double pairs = static_cast<double>(matrices_ * rows) * static_cast<double>(window_);
    threads_ = useful_threads(pairs * static_cast<double>(32 + key_size_ + value_size_) / 32,
                              context.options.threads);
    if (kernel.outputs.size() > 1) log_totals_.emplace(kernel.outputs[1], operands.outputs[1]);
    if (rows <= most_rows_with_split_keys && matrices_ < 4 * threads_ && !log_totals_) {
      key_parts_ = std::clamp<std::int64_t>(window_ / fewest_keys_in_part, 1,
                                            threads_ / std::gcd(matrices_, threads_));
    }
    const std::int64_t shared_rows =
        key_parts_ > 1 ? rows : divide_up(rows, divide_up(threads_, matrices_));
    task_rows_ = even_part(rows, std::min(shared_rows, most_task_rows), products_.tile_rows);
    block_keys_ = even_part(key_count_, most_block_keys, products_.panel_columns);
    sum_stride_ = round_up(value_size_, products_.lanes);
    query_offsets_ = evenly_spaced(score_rows, key_size_);
    score_offsets_ = evenly_spaced(score_rows, block_keys_);

    task_queries_ = workspace_.add(task_rows_ * key_size_ * bytes_);
    sums_ = workspace_.add(task_rows_ * sum_stride_ * bytes_);
    states_ = workspace_.add(task_rows_ * std::int64_t{sizeof(RunningSoftmax)});
    key_panels_ = workspace_.add(packer_.packed_bytes({key_size_, block_keys_}));
    value_panels_ = workspace_.add(packer_.packed_bytes({block_keys_, value_size_}));
    scores_ = workspace_.add(score_rows * block_keys_ * bytes_);
    if (kernel.inputs.size() > 3) {
      const DType dtype = kernel.inputs[3].dtype;
      mask_ = {Heads(kernel.inputs[3], operands.inputs[3]), is_float(dtype),
               storage_dtype(dtype) == arithmetic_ ? nullptr : block_copy(dtype, arithmetic_),
               workspace_.add(block_keys_ * bytes_)};
    }
    workspace_.commit(context.scratch, threads_);
    if (key_parts_ == 1) return;
    parts_.emplace(Extent{matrices_ * rows, value_size_}, key_parts_, arithmetic_,
                   mask_ && mask_->is_added ? 1 : scale_, context.scratch.inner());
  }

  [[nodiscard]] std::int64_t key_parts() const { return key_parts_; }

  void operator()() const {
    const std::int64_t rows = query_count_ * group_heads_;
    if (parts_) return run_with_split_keys(rows);
    const std::int64_t parts = divide_up(rows, task_rows_);
    parallel_tasks(threads_, matrices_ * parts, [&](std::int64_t number, int thread) {
      // Under a causal mask later rows take longer. Late and early ones take turns, so that every
      // thread's share has as much work.
      const std::int64_t turn = number % parts;
      const std::int64_t first = (turn % 2 == 0 ? parts - 1 - turn / 2 : turn / 2) * task_rows_;
      const std::int64_t matrix = number / parts;
      Task task{matrix / groups_, matrix % groups_, first, std::min(task_rows_, rows - first),
                thread};
      task.keys = {first_key(task, 0), end_key(task, task.rows - 1)};
      run(task);
      store(task);
      if (log_totals_) store_log_totals(task);
    });
  }

 private:
  struct Task {
    std::int64_t batch;
    std::int64_t group;
    std::int64_t first_row;
    std::int64_t rows;
    int thread;
    /// The first that it takes, and the end of them.
    Pair keys;
  };

  struct Mask {
    Heads heads;
    bool is_added;
    /// Null if it has the arithmetic dtype.
    BlockCopy widen;
    Workspace::Buffer widened;
  };

  struct KeyBlock {
    std::int64_t first;
    Panels keys;
    Panels values;
  };

  /// Calls `copy` for each head with its rows of the task: how many, where they lie in `tensor`,
  /// and where in `buffer`.
  template <class Copy>
  void for_each_head(const Task& task, const Heads& tensor, const Plane& buffer,
                     const Copy& copy) const {
    for (std::int64_t row = 0; row < std::min(group_heads_, task.rows); ++row) {
      const std::int64_t at = task.first_row + row;
      copy(
          divide_up(task.rows - row, group_heads_),
          tensor.from(task.batch, task.group * group_heads_ + at % group_heads_, at / group_heads_),
          Plane{buffer.from(row, 0, bytes_).data, group_heads_ * buffer.row_stride});
    }
  }
  /// A row sees the keys from its first up to its end, as far as the mask lets it.
  [[nodiscard]] std::int64_t end_key(const Task& task, std::int64_t row) const {
    if (!causal_) return key_count_;
    return (task.first_row + row) / group_heads_ + key_count_ - query_count_ + 1;
  }
  [[nodiscard]] std::int64_t first_key(const Task& task, std::int64_t row) const {
    return std::max<std::int64_t>(end_key(task, row) - window_, 0);
  }
  [[nodiscard]] Plane query_row(const Task& task, std::int64_t row) const {
    return Plane{workspace_.at(task_queries_, task.thread), key_size_}.from(row, 0, bytes_);
  }
  [[nodiscard]] Plane sum_row(const Task& task, std::int64_t row) const {
    return Plane{workspace_.at(sums_, task.thread), sum_stride_}.from(row, 0, bytes_);
  }
  [[nodiscard]] Plane scores_of(const Task& task) const {
    return {workspace_.at(scores_, task.thread), block_keys_};
  }
  [[nodiscard]] RunningSoftmax& state_of(const Task& task, std::int64_t row) const {
    return reinterpret_cast<RunningSoftmax*>(workspace_.at(states_, task.thread))[row];
  }

  void run_with_split_keys(std::int64_t rows) const {
    parallel_ranges(threads_, matrices_ * key_parts_,
                    [&](std::int64_t number, std::int64_t end, int thread) {
                      for (; number < end; ++number) {
                        const std::int64_t matrix = number / key_parts_;
                        const std::int64_t part = number % key_parts_;
                        Task task{matrix / groups_, matrix % groups_, 0, rows, thread};
                        const std::int64_t first = first_key(task, 0);
                        task.keys = {first + share_start(key_count_ - first, key_parts_, part),
                                     first + share_start(key_count_ - first, key_parts_, part + 1)};
                        run(task);
                        parts_->keep(part, matrix * rows, sum_row(task, 0),
                                     std::span(&state_of(task, 0), rows));
                      }
                    });
    for (std::int64_t matrix = 0; matrix < matrices_; ++matrix) {
      const Task task{matrix / groups_, matrix % groups_, 0, rows, 0};
      parts_->join(matrix * rows, rows, sum_row(task, 0));
      store(task);
    }
  }

  void run(const Task& task) const {
    for_each_head(task, queries_, query_row(task, 0),
                  [&](std::int64_t rows, const Plane& stored, const Plane& wide) {
                    widen_({rows, key_size_}, wide, stored);
                  });
    std::fill_n(&state_of(task, 0), task.rows, RunningSoftmax{});
    for (std::int64_t first = task.keys[0]; first < task.keys[1]; first += block_keys_) {
      const std::int64_t count = std::min(block_keys_, task.keys[1] - first);
      if (task.rows <= most_unpacked_rows) {
        attend_in_place(task, first, count);
        continue;
      }
      const KeyBlock block{
          first,
          packer_.pack({key_size_, count}, keys_.from(task.batch, task.group, first).transposed(),
                       workspace_.at(key_panels_, task.thread)),
          value_panels(task, first, count)};
      for (std::int64_t top = 0; top < task.rows; top += score_rows) {
        attend(task, top, std::min(score_rows, task.rows - top), block);
      }
    }
    for (std::int64_t row = 0; row < task.rows; ++row) {
      softmax_.finish({.sums = sum_row(task, row).data, .sum_count = value_size_},
                      state_of(task, row));
    }
  }

  /// A small, dense block of values stays in the first-level cache as it lies.
  [[nodiscard]] Panels value_panels(const Task& task, std::int64_t first,
                                    std::int64_t count) const {
    const Plane values = values_.from(task.batch, task.group, first);
    if (values_.element_bytes == bytes_ && values.row_stride == sum_stride_ &&
        value_size_ == sum_stride_ && values.column_stride == 1 &&
        count * value_size_ * bytes_ <= 16 << 10) {
      return Panels::in_place({count, value_size_}, values, products_.panel_columns, bytes_);
    }
    return packer_.pack({count, value_size_}, values, workspace_.at(value_panels_, task.thread));
  }

  void store(const Task& task) const {
    for_each_head(task, output_, sum_row(task, 0),
                  [&](std::int64_t rows, const Plane& stored, const Plane& wide) {
                    narrow_({rows, value_size_}, stored, wide);
                  });
  }

  void store_log_totals(const Task& task) const {
    for (std::int64_t row = 0; row < task.rows; ++row) {
      const auto [largest, total] = state_of(task, row);
      const double shift = mask_ && mask_->is_added ? largest : largest * scale_;
      const std::int64_t at = task.first_row + row;
      store_element(
          arithmetic_, total == 0 ? 0 : shift + std::log(total),
          log_totals_
              ->from(task.batch, task.group * group_heads_ + at % group_heads_, at / group_heads_)
              .data);
    }
  }

  /// Turns the scores of the rows from `top`, for the keys from `first`, into weights.
  void weigh_scores(const Task& task, std::int64_t top, Extent extent, std::int64_t first) const {
    if (!mask_ && !causal_ && window_ >= key_count_ && first == task.keys[0]) {
      const ScoreRow row{.scores = scores_of(task).data, .keys = extent.columns, .scale = scale_};
      return softmax_.start(row, block_keys_, std::span(&state_of(task, top), extent.rows));
    }
    ScoreRow scores{.keys = extent.columns,
                    .scale = scale_,
                    .sum_count = value_size_,
                    .adds_mask = mask_ && mask_->is_added};
    Address last_mask = nullptr;
    for (std::int64_t row = top; row < top + extent.rows; ++row) {
      const std::int64_t end = end_key(task, row) - first;
      scores.first_visible = std::clamp<std::int64_t>(end - window_, 0, extent.columns);
      scores.end_visible = std::clamp<std::int64_t>(end, 0, extent.columns);
      scores.scores = scores_of(task).from(row - top, 0, bytes_).data;
      scores.sums = sum_row(task, row).data;
      if (Address mask = mask_ ? mask_row(task, row, first) : nullptr; mask != last_mask) {
        scores.mask = widen_mask(task, mask, extent.columns);
        last_mask = mask;
      }
      softmax_.advance(scores, state_of(task, row));
    }
  }

  [[nodiscard]] Address mask_row(const Task& task, std::int64_t row, std::int64_t first) const {
    const std::int64_t at = task.first_row + row;
    return mask_->heads
               .from(task.batch, task.group * group_heads_ + at % group_heads_, at / group_heads_)
               .data +
           first * mask_->heads.element_bytes;
  }

  [[nodiscard]] Address widen_mask(const Task& task, Address mask, std::int64_t keys) const {
    if (mask_->widen == nullptr) return mask;
    Address widened = workspace_.at(mask_->widened, task.thread);
    mask_->widen({1, keys}, {widened}, {mask});
    return widened;
  }

  void attend_in_place(const Task& task, std::int64_t first, std::int64_t keys) const {
    const Plane sums = sum_row(task, 0);
    if (first == task.keys[0]) std::memset(sums.data, 0, task.rows * sum_stride_ * bytes_);
    vector_products_.matrix_times_vectors({{keys, key_size_},
                                           keys_.from(task.batch, task.group, first),
                                           task.rows,
                                           query_row(task, 0),
                                           scores_of(task)});
    weigh_scores(task, 0, {task.rows, keys}, first);
    vector_products_.add_vectors_times_matrix({{keys, value_size_},
                                               values_.from(task.batch, task.group, first),
                                               task.rows,
                                               scores_of(task),
                                               sums});
  }

  void attend(const Task& task, std::int64_t top, std::int64_t rows, const KeyBlock& block) const {
    const std::int64_t begin = first_key(task, top) - block.first;
    const std::int64_t end =
        std::min(end_key(task, top + rows - 1) - block.first, block.keys.extent.columns);
    if (end <= std::max<std::int64_t>(begin, 0)) return;
    // Only whole panels can be left out.
    const std::int64_t skipped = begin > 0 ? begin - begin % block.keys.panel_columns : 0;
    const std::int64_t keys = end - skipped;
    const Plane scores = scores_of(task);
    multiply_panels(products_,
                    {.extent = {rows, keys},
                     .left = query_row(task, top).data,
                     .row_offsets = query_offsets_.data(),
                     .run_offsets = single_run,
                     .run_length = key_size_,
                     .output = scores},
                    block.keys.part(0, skipped, {key_size_, keys}));

    weigh_scores(task, top, {rows, keys}, block.first + skipped);
    multiply_panels(
        products_,
        {.extent = {rows, value_size_},
         .left = scores.data,
         .row_offsets = score_offsets_.data(),
         .run_offsets = single_run,
         .run_length = keys,
         .output = sum_row(task, top),
         .addend = begin < 0 && block.first > task.keys[0] ? sum_row(task, top) : Plane{}},
        block.values.part(skipped, 0, {keys, value_size_}));
  }

  Heads queries_;
  Heads keys_;
  Heads values_;
  Heads output_;
  std::optional<Heads> log_totals_;
  bool causal_;
  std::int64_t window_;
  double scale_;
  std::int64_t groups_;
  std::int64_t group_heads_;
  std::int64_t matrices_;
  std::int64_t query_count_;
  std::int64_t key_count_;
  std::int64_t key_size_;
  std::int64_t value_size_;

  DType arithmetic_;
  std::int64_t bytes_;
  ProductFunctions products_;
  VectorProductFunctions vector_products_;
  RunningSoftmaxFunctions softmax_;
  PanelPacker packer_;
  BlockCopy widen_;
  BlockCopy narrow_;

  int threads_ = 1;
  std::int64_t task_rows_ = 0;
  std::int64_t block_keys_ = 0;
  std::int64_t sum_stride_ = 0;
  std::vector<std::int64_t> query_offsets_;
  std::vector<std::int64_t> score_offsets_;
  Workspace workspace_;
  Workspace::Buffer task_queries_ = 0;
  Workspace::Buffer sums_ = 0;
  Workspace::Buffer states_ = 0;
  Workspace::Buffer key_panels_ = 0;
  Workspace::Buffer value_panels_ = 0;
  Workspace::Buffer scores_ = 0;
  std::optional<Mask> mask_;
  std::int64_t key_parts_ = 1;
  std::optional<AttentionParts> parts_;
};

}  // namespace

std::unique_ptr<Launch> prepare_attention(const Kernel& kernel, const Operands& operands,
                                          const Context& context) {
  auto work = std::make_unique<AttentionWork>(kernel, operands, context);
  const char* const name =
      work->key_parts() > 1 ? "attention with split keys" : "blocked attention";
  return make_launch(simd_matrix_info(name, kernel.output().dtype),
                     [held = std::move(work)] { (*held)(); });
}

}  // namespace benchc::cpu
