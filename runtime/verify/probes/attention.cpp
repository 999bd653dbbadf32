// A score depends only on the levels of the query, the key and the key's head, and a value is a
// factor of its key times one of its column. Nothing is negative, so no error grows by cancelling.
// A mask hides one level of keys, which moves on with each sequence, head and query that it has.

#include <array>

#include "runtime/verify/probes/probes.h"

namespace benchc {
namespace {

constexpr std::int64_t query_levels = 3;
constexpr std::int64_t key_levels = 5;
constexpr std::int64_t value_period = 7;
/// The period of both the sequences of a batch and the heads of the keys.
constexpr std::int64_t head_levels = 3;
static_assert(head_levels % query_levels == 0, "results repeat as the heads do");
constexpr Repetition along_keys{key_levels, 0, 1};

class AttentionProbe {
 public:
  explicit AttentionProbe(const Kernel& kernel)
      : kernel_(kernel),
        causal_(std::get<AttentionKernel>(kernel.operation).causal),
        window_(std::get<AttentionKernel>(kernel.operation).window),
        mask_(kernel.inputs.size() > 3 ? &kernel.inputs[3] : nullptr),
        queries_(kernel.inputs[0].shape[2]),
        keys_(kernel.inputs[1].shape[2]),
        heads_per_group_(kernel.inputs[0].shape[1] / kernel.inputs[1].shape[1]),
        depth_(static_cast<double>(kernel.inputs[0].shape[3])),
        gain_(depth_ * attention_scale(kernel)),
        key_unit_(std::ldexp(0.25, -std::clamp(std::ilogb(gain_), -12, 12))) {
    for (std::int64_t query = 0; query < query_levels; ++query) {
      for (std::int64_t head = 0; head < head_levels; ++head) {
        for (std::int64_t key = 0; key < key_levels; ++key) {
          weights_.at(query).at(head).at(key) =
              std::exp(query_value(query) * key_value(head, key) * gain_);
        }
      }
    }
  }

  [[nodiscard]] Probe make() const {
    const Repetition heads{head_levels};
    std::vector<PeriodicTensor> inputs;
    inputs.emplace_back(
        kernel_.inputs[0], std::vector<Repetition>{heads, {query_levels}, {query_levels}, {}},
        [&](const Index& index) { return exactly(query_value(query_level(index))); });
    inputs.emplace_back(
        kernel_.inputs[1], std::vector<Repetition>{heads, heads, along_keys, {}},
        [&](const Index& index) {
          return exactly(key_value(head_level(index[0], index[1]), key_level(index[2])));
        });
    inputs.emplace_back(kernel_.inputs[2],
                        std::vector<Repetition>{heads, heads, along_keys, {value_period}},
                        [&](const Index& index) {
                          return exactly(key_factor(index[2]) *
                                         column_factor(head_level(index[0], index[1]), index[3]));
                        });
    if (mask_ != nullptr) {
      inputs.emplace_back(*mask_, std::vector<Repetition>{heads, heads, {query_levels}, along_keys},
                          [&](const Index& index) {
                            const double added = mask_term(index, index[3]);
                            if (mask_->dtype != DType::boolean) return exactly(added);
                            return exactly(std::isinf(added) ? 0 : 1);
                          });
    }
    // Under a causal mask every query sees another number of keys.
    const Repetition down_queries{causal_ ? queries_ : query_levels};
    std::vector<PeriodicTensor> outputs;
    for (const TensorRef& output : kernel_.outputs) {
      const bool is_log_total = !outputs.empty();
      outputs.emplace_back(
          output,
          std::vector<Repetition>{
              heads, {heads_per_group_ * head_levels}, down_queries, {value_period}},
          [&](const Index& index) { return result(index, is_log_total); });
    }
    return {std::move(inputs), std::move(outputs)};
  }

 private:
  static std::int64_t query_level(const Index& index) {
    return (index[0] + index[1] + index[2]) % query_levels;
  }
  static std::int64_t head_level(std::int64_t sequence, std::int64_t group) {
    return (sequence + group) % head_levels;
  }
  static double query_value(std::int64_t level) { return cycle(level, query_levels) / 2; }
  static double column_factor(std::int64_t head, std::int64_t column) {
    return cycle(column + 2 * head, value_period);
  }
  [[nodiscard]] double key_value(std::int64_t head, std::int64_t level) const {
    return std::ldexp(key_unit_ * cycle(level, key_levels), -static_cast<int>(head));
  }
  [[nodiscard]] std::int64_t key_level(std::int64_t key) const {
    return key == keys_ - 1 ? key_levels - 1 : key % key_levels;
  }
  [[nodiscard]] double key_factor(std::int64_t key) const {
    return light_unit * cycle(key_level(key), key_levels) *
           (key == keys_ - 1 ? last_term_weight(keys_) : 1);
  }

  /// What is added to the score of a key, for the query that `index` starts with.
  [[nodiscard]] double mask_term(const Index& index, std::int64_t key) const {
    if (mask_ == nullptr) return 0;
    std::int64_t level = key_level(key);
    for (std::size_t dim = 0; dim < 3; ++dim) {
      if (mask_->strides[dim] != 0) level += (dim == 1 ? 2 : 1) * (index[dim] % head_levels);
    }
    if (level % key_levels == 2) return -unbounded;
    return mask_->dtype == DType::boolean ? 0 : -0.25 * static_cast<double>(level % key_levels);
  }

  [[nodiscard]] Estimate result(const Index& index, bool is_log_total) const {
    // No keys that f16 holds could keep the scores small.
    if (gain_ * key_unit_ >= 0.5) return {0, unbounded};
    const std::int64_t end = causal_ ? index[2] + keys_ - queries_ + 1 : keys_;
    const std::int64_t visible = std::min(end, window_.value_or(end));
    const std::int64_t head = head_level(index[0], index[1] / heads_per_group_);
    double total = 0;
    double mixed = 0;
    double magnitude = 0;
    const auto add = [&](std::int64_t key, std::int64_t times) {
      const double weight = weights_.at(query_level(index)).at(head).at(key_level(key)) *
                            std::exp(mask_term(index, key));
      const double values =
          key_factor(key) * column_factor(head, index[3]) * static_cast<double>(times);
      total += weight * static_cast<double>(times);
      mixed += weight * values;
      magnitude += values;
    };
    const std::int64_t begin = end - visible;
    const std::int64_t before_last = std::min(end, keys_ - 1);
    for (std::int64_t key = begin; key < std::min(begin + key_levels, before_last); ++key) {
      add(key, divide_up(before_last - key, key_levels));
    }
    if (end == keys_) add(keys_ - 1, 1);
    if (total == 0) return exactly(0);

    // Scaled queries and probabilities may be rounded to the dtype, the latter to subnormals.
    const DType dtype = kernel_.output().dtype;
    const double storage = dtype == DType::tf32 ? 0x1p-10 : unit_roundoff(dtype);
    const double roundings = static_cast<double>(visible) + 4 * depth_ + 256;
    if (is_log_total) {
      const double roundoff = unit_roundoff(arithmetic_dtype(dtype));
      return {std::log(total), (roundings + 8 * std::abs(std::log(total))) * roundoff +
                                   (dtype == DType::tf32 ? 8 * storage : 0)};
    }
    Estimate estimate = after_roundings(dtype, mixed / total, roundings);
    estimate.error += 6 * storage * estimate.value + underflow_error(dtype) * magnitude;
    return estimate;
  }

  const Kernel& kernel_;
  bool causal_;
  std::optional<std::int64_t> window_;
  const TensorRef* mask_;
  std::int64_t queries_;
  std::int64_t keys_;
  std::int64_t heads_per_group_;
  double depth_;
  /// A score over the product of one element of its query and one of its key.
  double gain_;
  /// Keeps every score under 4.
  double key_unit_;
  /// The exponential of the score, by the levels of the query, the head and the key.
  std::array<std::array<std::array<double, key_levels>, head_levels>, query_levels> weights_{};
};

}  // namespace

Probe probe_attention(const Kernel& kernel) { return AttentionProbe(kernel).make(); }

}  // namespace benchc
