// A task is the heads that share their keys. It computes the scores again a block at a time, so its
// memory grows only with the sequence. The gradients of the keys and values are kept transposed,
// since a product then takes each block of scores as it lies.

#include <cstring>

#include "runtime/cpu/gradients/scratch_matrix.h"
#include "runtime/cpu/heads.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/simd/running_softmax.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

class AttentionGradientWork {
  using Input = AttentionGradientKernel::Input;

 public:
  AttentionGradientWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : causal_(attention_of(kernel).causal),
        scale_(attention_scale(kernel)),
        query_count_(kernel.inputs[Input::queries].shape[2]),
        key_count_(kernel.inputs[Input::keys].shape[2]),
        window_(attention_of(kernel).window.value_or(key_count_)),
        key_size_(kernel.inputs[Input::keys].shape[3]),
        value_size_(kernel.inputs[Input::values].shape[3]),
        groups_(kernel.inputs[Input::keys].shape[1]),
        group_heads_(kernel.output().shape[1] / groups_),
        tasks_(kernel.output().shape[0] * groups_),
        arithmetic_(arithmetic_dtype(kernel.output().dtype)),
        products_(product_functions(arithmetic_)),
        softmax_(running_softmax_functions(arithmetic_)),
        widen_(block_copy(kernel.output().dtype, arithmetic_)),
        narrow_(block_copy(arithmetic_, kernel.output().dtype)) {
    for (std::size_t i = 0; i < kernel.inputs.size(); ++i)
      inputs_.emplace_back(kernel.inputs[i], operands.inputs[i]);
    for (std::size_t i = 0; i < kernel.outputs.size(); ++i)
      outputs_.emplace_back(kernel.outputs[i], operands.outputs[i]);
    if (const TensorRef* const mask = attention_mask(kernel)) {
      widen_mask_ = block_copy(mask->dtype, arithmetic_);
      adds_mask_ = is_float(mask->dtype);
    }
    const double pairs =
        static_cast<double>(tasks_ * group_heads_ * query_count_) * static_cast<double>(window_);
    threads_ =
        useful_threads(pairs * static_cast<double>(16 + key_size_ + value_size_) / 8,
                       static_cast<int>(std::min<std::int64_t>(context.options.threads, tasks_)));
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    parallel_tasks(threads_, tasks_, [&](std::int64_t task, int thread) {
      run({task / groups_, task % groups_, thread});
    });
  }

 private:
  static constexpr std::int64_t block_queries = 48;
  static constexpr std::int64_t block_keys = 256;

  struct Place {
    std::int64_t batch;
    std::int64_t head;
    int thread;
  };

  void run(const Place& group) const {
    const int thread = group.thread;
    const Plane keys = inputs_[Input::keys].from(group.batch, group.head);
    widen_({key_count_, key_size_}, keys_.from(thread), keys);
    widen_({key_size_, key_count_}, turned_keys_.from(thread), keys.transposed());
    widen_({value_size_, key_count_}, turned_values_.from(thread),
           inputs_[Input::values].from(group.batch, group.head).transposed());
    for (const ScratchMatrix* const sums : {&key_sums_, &value_sums_}) {
      std::memset(sums->from(thread).data, 0, sums->size_in_bytes());
    }
    for (std::int64_t head = 0; head < group_heads_; ++head) {
      for (std::int64_t top = 0; top < query_count_; top += block_queries) {
        run_queries({group.batch, group.head * group_heads_ + head, thread}, top,
                    std::min(block_queries, query_count_ - top));
      }
    }
    narrow_({key_count_, key_size_}, outputs_[Input::keys].from(group.batch, group.head),
            key_sums_.from(thread).transposed());
    narrow_({key_count_, value_size_}, outputs_[Input::values].from(group.batch, group.head),
            value_sums_.from(thread).transposed());
  }

  [[nodiscard]] std::int64_t end_key(std::int64_t query) const {
    return causal_ ? query + key_count_ - query_count_ + 1 : key_count_;
  }

  void run_queries(const Place& place, std::int64_t top, std::int64_t rows) const {
    const int thread = place.thread;
    const auto stored = [&](Input input) {
      return inputs_[input].from(place.batch, place.head, top);
    };
    widen_({rows, key_size_}, queries_.from(thread), stored(Input::queries));
    widen_({key_size_, rows}, turned_queries_.from(thread), stored(Input::queries).transposed());
    widen_({rows, value_size_}, gradients_.from(thread), stored(Input::gradient));
    widen_({value_size_, rows}, turned_gradients_.from(thread),
           stored(Input::gradient).transposed());
    widen_({rows, value_size_}, results_.from(thread), stored(Input::result));
    std::array<ScoreGains, block_queries> gains;
    for (std::int64_t row = 0; row < rows; ++row) {
      gains.at(row) = {
          gains_.from(thread, row).data,
          softmax_.dot(gradients_.from(thread, row).data, results_.from(thread, row).data,
                       value_size_),
          load_element(arithmetic_,
                       inputs_[Input::log_totals].from(place.batch, place.head, top + row).data)};
    }
    const std::int64_t begin = std::max<std::int64_t>(end_key(top) - window_, 0);
    const std::int64_t end = end_key(top + rows - 1);
    for (std::int64_t first = begin; first < end; first += block_keys) {
      const std::int64_t keys = std::min(block_keys, end - first);
      queries_.multiply(products_, {rows, keys}, key_size_, queries_.from(thread),
                        turned_keys_.from(thread, 0, first), scores_.from(thread), false);
      gradients_.multiply(products_, {rows, keys}, value_size_, gradients_.from(thread),
                          turned_values_.from(thread, 0, first), gains_.from(thread), false);
      for (std::int64_t row = 0; row < rows; ++row) {
        softmax_.differentiate(score_row(place, top, row, {first, keys}), gains.at(row));
      }
      gains_.multiply(products_, {rows, key_size_}, keys, gains_.from(thread),
                      keys_.from(thread, first), query_sums_.from(thread), first > begin);
      turned_queries_.multiply(products_, {key_size_, keys}, rows, turned_queries_.from(thread),
                               gains_.from(thread), key_sums_.from(thread, 0, first), true);
      turned_gradients_.multiply(products_, {value_size_, keys}, rows,
                                 turned_gradients_.from(thread), scores_.from(thread),
                                 value_sums_.from(thread, 0, first), true);
    }
    narrow_({rows, key_size_}, outputs_[Input::queries].from(place.batch, place.head, top),
            query_sums_.from(thread));
  }

  /// `block` is its first key and how many there are.
  [[nodiscard]] ScoreRow score_row(const Place& place, std::int64_t top, std::int64_t row,
                                   Pair block) const {
    const auto [first, keys] = block;
    const std::int64_t end = end_key(top + row) - first;
    ScoreRow scores{.scores = scores_.from(place.thread, row).data,
                    .keys = keys,
                    .first_visible = std::clamp<std::int64_t>(end - window_, 0, keys),
                    .end_visible = std::clamp<std::int64_t>(end, 0, keys),
                    .scale = scale_,
                    .adds_mask = adds_mask_};
    if (widen_mask_ == nullptr) return scores;
    const Heads& mask = inputs_[Input::mask];
    widen_mask_({1, keys}, mask_row_.from(place.thread),
                mask.from(place.batch, place.head, top + row).from(0, first, mask.element_bytes));
    scores.mask = mask_row_.from(place.thread).data;
    return scores;
  }

  ScratchMatrix matrix(std::int64_t rows, std::int64_t columns) {
    return {{rows, columns}, arithmetic_, workspace_};
  }

  std::vector<Heads> inputs_;
  std::vector<Heads> outputs_;
  bool causal_;
  double scale_;
  std::int64_t query_count_;
  std::int64_t key_count_;
  std::int64_t window_;
  std::int64_t key_size_;
  std::int64_t value_size_;
  std::int64_t groups_;
  std::int64_t group_heads_;
  std::int64_t tasks_;

  DType arithmetic_;
  ProductFunctions products_;
  RunningSoftmaxFunctions softmax_;
  BlockCopy widen_;
  BlockCopy narrow_;
  /// Null without a mask.
  BlockCopy widen_mask_ = nullptr;
  bool adds_mask_ = false;

  int threads_ = 1;
  Workspace workspace_;
  ScratchMatrix keys_ = matrix(key_count_, key_size_);
  ScratchMatrix turned_keys_ = matrix(key_size_, key_count_);
  ScratchMatrix turned_values_ = matrix(value_size_, key_count_);
  ScratchMatrix key_sums_ = matrix(key_size_, key_count_);
  ScratchMatrix value_sums_ = matrix(value_size_, key_count_);
  ScratchMatrix queries_ = matrix(block_queries, key_size_);
  ScratchMatrix turned_queries_ = matrix(key_size_, block_queries);
  ScratchMatrix query_sums_ = matrix(block_queries, key_size_);
  ScratchMatrix results_ = matrix(block_queries, value_size_);
  ScratchMatrix gradients_ = matrix(block_queries, value_size_);
  ScratchMatrix turned_gradients_ = matrix(value_size_, block_queries);
  ScratchMatrix scores_ = matrix(block_queries, block_keys);
  ScratchMatrix gains_ = matrix(block_queries, block_keys);
  ScratchMatrix mask_row_ = matrix(1, block_keys);
};

}  // namespace

std::unique_ptr<Launch> prepare_attention_gradient(const Kernel& kernel, const Operands& operands,
                                                   const Context& context) {
  return make_launch_of<AttentionGradientWork>(
      simd_matrix_info("attention gradient", kernel.output().dtype), kernel, operands, context);
}

}  // namespace benchc::cpu
