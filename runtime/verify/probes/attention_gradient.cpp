// Each element of an input is a factor of its row times one of its column. The forward results are
// made up, and are negative, so that every term of every gradient is positive and no error grows by
// cancelling. The last query and the last key outweigh the others.

#include "runtime/verify/probes/probes.h"

namespace benchc {
namespace {

class AttentionGradientProbe {
  using Input = AttentionGradientKernel::Input;

 public:
  explicit AttentionGradientProbe(const Kernel& kernel)
      : kernel_(kernel),
        attention_(attention_of(kernel)),
        mask_(attention_mask(kernel)),
        dtype_(kernel.output().dtype),
        queries_(kernel.inputs[Input::queries].shape[2]),
        keys_(kernel.inputs[Input::keys].shape[2]),
        group_heads_(kernel.output().shape[1] / kernel.inputs[Input::keys].shape[1]),
        scale_(attention_scale(kernel)),
        score_gain_(scale_ * column_products(Input::queries)),
        value_gain_(scale_ * column_products(Input::values)),
        key_unit_(unit_under(0.25 / score_gain_)),
        value_unit_(unit_under(0x1p-4 / value_gain_)),
        // This keeps both the probabilities and their sums within the range of f16.
        least_log_total_(
            std::ceil(std::log(static_cast<double>(std::max(queries_ * group_heads_, keys_))) / 2) +
            2) {}

  [[nodiscard]] Probe make() const {
    Probe probe;
    for (std::size_t input = 0; input < kernel_.inputs.size(); ++input) {
      const bool is_by_key = input == Input::keys || input == Input::values;
      probe.inputs.emplace_back(
          kernel_.inputs[input],
          std::vector<Repetition>{{levels},
                                  {levels},
                                  {is_by_key ? key_period : levels, 0, 1},
                                  {input == Input::mask ? key_period : width_period}},
          [&](const Index& at) { return exactly(input_value(static_cast<Input>(input), at)); });
    }
    for (const Input of : {Input::queries, Input::keys, Input::values}) {
      const TensorRef& output = kernel_.outputs[of];
      const bool is_by_key = of != Input::queries;
      const std::int64_t period = is_by_key ? key_period : levels;
      probe.outputs.emplace_back(
          output,
          std::vector<Repetition>{{levels},
                                  {is_by_key ? levels : levels * group_heads_},
                                  {attention_.causal ? output.shape[2] : period, 0, 1},
                                  {width_period}},
          [&](const Index& at) { return gradient(of, at); });
    }
    return probe;
  }

 private:
  /// The period of the sequences, of the heads and of the queries.
  static constexpr std::int64_t levels = 3;
  static constexpr std::int64_t key_period = 5;
  static constexpr std::int64_t width_period = 7;

  static double unit_under(double value) {
    return std::ldexp(1, std::clamp(std::ilogb(value), -12, 8));
  }

  /// Keys and values start their columns at another level than the queries and gradients do.
  static double column_factor(Input input, std::int64_t column) {
    return cycle(column + (input == Input::keys || input == Input::values ? 2 : 0), width_period) /
           4;
  }
  [[nodiscard]] double column_products(Input input) const {
    double sum = 0;
    for (std::int64_t column = 0; column < kernel_.inputs[input].shape[3]; ++column) {
      sum += column_factor(Input::queries, column) * column_factor(Input::keys, column);
    }
    return sum;
  }

  [[nodiscard]] double weight_of(std::int64_t position, std::int64_t count) const {
    if (position != count - 1) return 1;
    return std::min(last_term_weight(count), dtype_ == DType::f16 ? 16 : heaviest_term);
  }

  [[nodiscard]] double row_factor(Input input, std::int64_t sequence, std::int64_t head,
                                  std::int64_t row) const {
    const std::int64_t level = sequence % levels + head % levels;
    if (input == Input::queries) return cycle(level + row, levels) / 2;
    if (input == Input::keys) return key_unit_ * cycle(level + row, key_period);
    if (input == Input::values)
      return value_unit_ * cycle(level + 2 * row, key_period) * weight_of(row, keys_);
    if (input == Input::result) return -value_unit_ * cycle(level + 2 * row, levels);
    if (input == Input::gradient)
      return cycle(level + row + 1, levels) / 2 * weight_of(row, queries_);
    return least_log_total_ + cycle(level + 2 * row, levels) / 4;
  }

  [[nodiscard]] double mask_term(const Index& at) const {
    if (mask_ == nullptr) return 0;
    std::int64_t level = at[3];
    for (std::size_t dim = 0; dim < 3; ++dim) {
      if (mask_->strides[dim] != 0) level += (dim == 1 ? 2 : 1) * (at[dim] % levels);
    }
    if (level % key_period == 2) return -unbounded;
    return mask_->dtype == DType::boolean ? 0 : -0.25 * static_cast<double>(level % key_period);
  }

  [[nodiscard]] double input_value(Input input, const Index& at) const {
    if (input == Input::mask)
      return is_float(mask_->dtype) ? mask_term(at) : std::isinf(mask_term(at)) ? 0 : 1;
    const double row = row_factor(input, at[0], at[1], at[2]);
    if (input == Input::log_totals) return row;
    return row * column_factor(input == Input::result ? Input::values : input, at[3]);
  }

  /// What the pair `at`, which is a sequence, a head, a query and a key, adds to the gradient `of`:
  /// the factor that may be rounded, and the row factor that it multiplies.
  [[nodiscard]] std::pair<double, double> term(Input of, const Index& at) const {
    const auto by_query = [&](Input input) { return row_factor(input, at[0], at[1], at[2]); };
    const auto by_key = [&](Input input) {
      return row_factor(input, at[0], at[1] / group_heads_, at[3]);
    };
    const double probability =
        std::exp(by_query(Input::queries) * by_key(Input::keys) * score_gain_ + mask_term(at) -
                 by_query(Input::log_totals));
    if (of == Input::values) return {probability, by_query(Input::gradient)};
    return {probability * by_query(Input::gradient) *
                (by_key(Input::values) - by_query(Input::result)) * value_gain_,
            of == Input::keys ? by_query(Input::queries) : by_key(Input::keys)};
  }

  /// The keys that a query sees, or the queries that see a key.
  [[nodiscard]] Pair partners(Input of, std::int64_t row) const {
    const std::int64_t count = of == Input::queries ? keys_ : queries_;
    if (!attention_.causal) return {0, count};
    const std::int64_t window = attention_.window.value_or(keys_);
    const std::int64_t first =
        of == Input::queries ? row + keys_ - queries_ + 1 - window : row - keys_ + queries_;
    return {std::clamp<std::int64_t>(first, 0, count),
            std::clamp<std::int64_t>(first + window, 0, count)};
  }

  [[nodiscard]] Estimate gradient(Input of, const Index& at) const {
    // No keys that f16 holds could keep the scores small.
    if (score_gain_ * key_unit_ >= 0.5) return {0, unbounded};
    const bool is_query = of == Input::queries;
    const std::int64_t last = (is_query ? keys_ : queries_) - 1;
    const std::int64_t period = is_query ? key_period : levels;
    const std::int64_t heads = is_query ? 1 : group_heads_;
    const auto [begin, end] = partners(of, at[2]);
    double total = 0;
    double factors = 0;
    Index pair = at;
    pair[3] = at[2];
    for (std::int64_t member = 0; member < heads; ++member) {
      pair[1] = at[1] * heads + member;
      const auto add = [&](std::int64_t partner, std::int64_t times) {
        pair[is_query ? 3 : 2] = partner;
        const auto [rounded, factor] = term(of, pair);
        total += rounded * factor * static_cast<double>(times);
        if (rounded != 0) factors += factor * static_cast<double>(times);
      };
      const std::int64_t before_last = std::min(end, last);
      for (std::int64_t partner = begin; partner < std::min(begin + period, before_last);
           ++partner) {
        add(partner, divide_up(before_last - partner, period));
      }
      if (begin <= last && end > last) add(last, 1);
    }
    if (total == 0) return exactly(0);
    const double column = column_factor(is_query ? Input::keys : Input::queries, at[3]);
    const std::int64_t widths =
        kernel_.inputs[Input::keys].shape[3] + kernel_.inputs[Input::values].shape[3];
    Estimate estimate = after_roundings(
        dtype_, total * column, static_cast<double>(heads * (end - begin) + 4 * widths + 256));
    const double storage = dtype_ == DType::tf32 ? 0x1p-10 : unit_roundoff(dtype_);
    estimate.error += 4 * storage * estimate.value +
                      underflow_error(dtype_) * (factors * column + static_cast<double>(heads));
    return estimate;
  }

  const Kernel& kernel_;
  AttentionKernel attention_;
  const TensorRef* mask_;
  DType dtype_;
  std::int64_t queries_;
  std::int64_t keys_;
  std::int64_t group_heads_;
  double scale_;
  /// A scaled product of two rows over the product of their row factors.
  double score_gain_;
  double value_gain_;
  double key_unit_;
  double value_unit_;
  double least_log_total_;
};

}  // namespace

Probe probe_attention_gradient(const Kernel& kernel) {
  return AttentionGradientProbe(kernel).make();
}

}  // namespace benchc
