// Random loop programs against the interpreter. Their values are whole numbers that f32 holds
// exactly, so the results must be equal, whatever the order of a sum and whatever is combined.

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/unit/cpu/interpreter.h"

namespace benchc::cpu {
namespace {

class RandomLoop : public CpuTest {
 protected:
  /// Returns the name of what ran.
  std::string check_random_loop(bool reduces, bool has_planes = false) {
    has_planes_ = has_planes;
    options_.threads = static_cast<int>(pick(1, 4));
    // With small caches, small loops stream, prefetch, cut their rows and compute values again.
    caches_ = coin() ? CacheSizes{1 << 20, 1 << 25}
                     : CacheSizes{1 << 10, std::int64_t{1} << pick(10, 18)};
    start_loop(reduces);
    for (std::int64_t count = pick(1, 3); count > 0; --count) values_.push_back(any_load());
    for (std::int64_t stages = reduces ? pick(1, 3) : 1; stages > 0; --stages) {
      add_values(pick(0, 5));
      for (std::int64_t count = reduces ? pick(1, 2) : 0; count > 0; --count)
        values_.push_back(any_reduction());
    }
    if (reduces && coin()) add_values(pick(1, 5));
    if (has_planes) values_.push_back(any_arithmetic(any_lookup(), any_value()));
    add_store(values_.back());
    for (std::int64_t count = coin() ? 0 : pick(1, 3); count > 0; --count) add_store(any_value());

    const Kernel kernel = std::move(*loop_).finish();
    const auto exact = interpret_loop(kernel, tensors_);
    std::string name = run_loop(kernel, tensors_);
    SCOPED_TRACE(name + " over " + to_string(std::get<LoopKernel>(kernel.operation).shape));
    for (std::size_t at = 0; at < exact.size(); ++at)
      expect_rounded(find_tensor(tensors_, kernel.outputs[at]), exact[at]);
    return name;
  }

 private:
  struct Value {
    Slot slot = 0;
    /// No element is larger in magnitude.
    double bound = 0;
    /// It is computed from reductions and constants alone.
    bool per_row = false;
    /// It depends on a reduction. A loop that stores no such value has no reduced dimensions.
    bool reduces = false;
    /// It is known to be 0 or 1.
    bool is_truth = false;
  };
  static constexpr double largest = 1 << 22;

  void start_loop(bool reduces) {
    Shape shape(pick(reduces ? 1 : 0, 4));
    const auto any_dim = [&] { return pick(0, std::ssize(shape) - 1); };
    for (std::int64_t& size : shape) size = pick(1, shape.size() > 2 ? 5 : coin() ? 17 : 90);
    std::vector<bool> reduced(shape.size());
    if (!shape.empty()) {
      const std::int64_t dim = any_dim();
      shape[dim] = 1;
      const std::int64_t most = pick(0, 3) == 0 ? 40'000 / element_count(shape) : 100;
      shape[dim] = pick(1, most);
    }
    if (has_planes_) {
      shape = {pick(1, 3), pick(16, 40), pick(2, 12), pick(2, 20)};
      reduced.assign(shape.size(), false);
    }
    if (reduces) {
      for (std::size_t dim = 0; dim < shape.size(); ++dim) reduced[dim] = pick(0, 2) == 0;
      const std::int64_t dim = any_dim();
      reduced[dim] = true;
      shape[dim] = std::max<std::int64_t>(shape[dim], 2);
    }
    loop_.emplace(shape, reduced);
    if (coin()) loop_->assume_small_integers();
    dtype_ = coin() ? DType::f32 : any_dtype();
    dense_ = has_planes_ || coin();
    tensors_.clear();
    overwritable_.clear();
    values_.clear();
  }

  HostTensor any_tensor(const Shape& shape) {
    return {pick(0, 5) > 0 ? dtype_ : any_dtype(), shape,
            dense_ ? row_major_strides(shape) : any_strides(shape)};
  }

  HostTensor any_input(const Shape& shape) {
    return tensors_.emplace_back(
        filled(any_tensor(shape), [&] { return static_cast<double>(pick(-7, 7)); }));
  }

  /// The latest values are the likeliest, so that most of a program leads to its result.
  Value any_value() {
    const std::int64_t last = std::ssize(values_) - 1;
    return values_[coin() ? last : pick(0, last)];
  }

  Value constant(double value) { return {loop_->constant(value), std::abs(value), true}; }

  Value any_load() {
    Shape shape = pick(0, 7) == 0 ? loop_->kept_shape() : loop_->shape();
    if (has_planes_ && pick(0, 3) > 0) {
      shape =
          coin() ? Shape{1, 1, coin() ? 1 : shape[2], shape[3]} : Shape{shape[0], shape[1], 1, 1};
    } else if (pick(0, 2) == 0) {
      for (std::int64_t& size : shape) size = coin() ? 1 : size;
    }
    const HostTensor input = any_input(shape);
    if (shape == loop_->shape()) overwritable_.push_back(input);
    return {
        .slot = loop_->load(input.ref), .bound = 7, .is_truth = input.ref.dtype == DType::boolean};
  }

  Value any_lookup() {
    Shape shape(pick(1, 3));
    std::vector<Subscript> subscripts;
    for (std::int64_t& size : shape) {
      Subscript& subscript = subscripts.emplace_back(Subscript{.offset = coin() ? 0 : pick(-3, 3)});
      size = std::max<std::int64_t>(subscript.offset, 0) + 1;
      const bool moves_in_plane = has_planes_ && coin();
      for (const std::int64_t length : loop_->shape()) {
        const bool may_move = !has_planes_ || moves_in_plane == (subscript.steps.size() >= 2);
        subscript.steps.push_back(may_move && pick(0, has_planes_ ? 1 : 2) == 0 ? pick(1, 2) : 0);
        size += (length - 1) * subscript.steps.back();
      }
      if (pick(0, 2) == 0) subscript.value = any_value().slot;
      size = std::clamp<std::int64_t>(size + (coin() ? 0 : pick(-3, 9)), 1,
                                      shape.size() == 1 ? 50'000 : 40);
    }
    const HostTensor input = any_input(shape);
    const double outside = std::array{0, 1, 5}[pick(0, 2)];
    return {.slot = loop_->lookup(input.ref, subscripts, outside),
            .bound = 7,
            .is_truth = input.ref.dtype == DType::boolean && outside <= 1};
  }

  Value apply(std::string_view function, const Value& x, const Value& y, double bound) {
    return {loop_->apply(function, x.slot, y.slot), bound, x.per_row && y.per_row,
            x.reduces || y.reduces};
  }

  /// Makes `x` no larger in magnitude than `bound`.
  Value limited(const Value& x, double bound) {
    if (x.bound <= bound) return x;
    return apply("maximum", apply("minimum", x, constant(bound), x.bound), constant(-bound), bound);
  }

  Value any_operand() {
    const std::int64_t kind = pick(0, 9);
    if (kind == 0) return constant(static_cast<double>(pick(-3, 3)));
    return kind == 1 ? any_load() : values_[pick(0, std::ssize(values_) - 1)];
  }

  Value any_arithmetic(Value x, Value y) {
    if (coin()) std::swap(x, y);
    if (pick(0, 2) == 0) {
      x = limited(x, 2048);
      y = coin() ? x : limited(y, 2048);
      return apply("mul", x, y, x.bound * y.bound);
    }
    x = limited(x, largest / 2);
    y = limited(y, largest / 2);
    return apply(coin() ? "add" : "sub", x, y, x.bound + y.bound);
  }

  Value any_operation() {
    const Value x = any_value();
    const Value y = any_operand();
    switch (pick(0, 18)) {
      case 0:
        return apply(std::array{"relu", "neg", "abs"}[pick(0, 2)], x, x, x.bound);
      case 1:
        return apply(coin() ? "maximum" : "minimum", x, y, std::max(x.bound, y.bound));
      case 2:
      case 3:
        // A division is costly, so later passes keep its result.
        return apply("div", x, constant(-1), x.bound);
      case 4:
        return {loop_->select(any_operand().slot, x.slot, y.slot), std::max(x.bound, y.bound)};
      case 5:
        return {loop_->round(limited(x, 1 << 15).slot, coin() ? DType::bf16 : DType::f16), 1 << 15,
                x.per_row, x.reduces};
      case 6:
      case 7:
        return any_lookup();
      case 8:
        return apply(std::array{"lt", "le", "gt", "ge", "eq", "ne"}[pick(0, 5)], x, y, 1);
      case 9: {
        const Value quarter = apply("mul", x, constant(0.25), x.bound);
        return apply(std::array{"floor", "ceil", "trunc", "round"}[pick(0, 3)], quarter, quarter,
                     x.bound);
      }
      case 10:
        return apply("hash", apply("abs", x, x, x.bound), apply("abs", y, y, y.bound),
                     f32_whole_limit);
      default:
        return any_arithmetic(x, y);
    }
  }

  void add_values(std::int64_t count) {
    for (; count > 0; --count) values_.push_back(any_operation());
  }

  Value any_reduction() {
    const Value x = any_value();
    if (pick(0, 2) == 0) return {loop_->reduce(Reduction::max, x.slot), x.bound, true, true};
    const double length = static_cast<double>(element_count(loop_->shape())) /
                          static_cast<double>(element_count(loop_->kept_shape()));
    const Value term = limited(x, std::floor(largest / length));
    return {loop_->reduce(Reduction::sum, term.slot), term.bound * length, true, true};
  }

  void store(const Value& value, const TensorRef& output) {
    const bool fits = value.is_truth || output.dtype != DType::boolean;
    loop_->store(fits ? value.slot : apply("gt", value, constant(0), 1).slot, output);
  }

  void add_store(const Value& value) {
    if (!overwritable_.empty() && !value.per_row && pick(0, 2) == 0) {
      store(value, overwritable_.back().ref);
      overwritable_.pop_back();
      return;
    }
    const bool kept = value.per_row && value.reduces && pick(0, 4) > 0;
    store(value,
          tensors_.emplace_back(any_tensor(kept ? loop_->kept_shape() : loop_->shape())).ref);
  }

  std::optional<LoopBuilder> loop_;
  DType dtype_ = DType::f32;
  bool dense_ = false;
  /// Most tensors and subscripts then move either in the first two dimensions or in the last two.
  bool has_planes_ = false;
  std::vector<HostTensor> tensors_;
  /// The inputs that an output may be.
  std::vector<HostTensor> overwritable_;
  std::vector<Value> values_;
};

TEST_P(RandomLoop, WithoutReductions) {
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    check_random_loop(false);
  }
}

TEST_P(RandomLoop, OverSmallPlanes) {
  int by_planes = 0;
  for (int round = 0; round < 500 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    if (check_random_loop(false, true) == simd_info("elementwise by planes").implementation)
      ++by_planes;
  }
  EXPECT_GE(by_planes, 20);
}

TEST_P(RandomLoop, WithReductions) {
  std::set<std::string> schedules;
  for (int round = 0; round < 700 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    schedules.insert(check_random_loop(true));
  }
  for (const char* const schedule :
       {"along rows", "across rows", "along split rows", "across split rows"}) {
    EXPECT_TRUE(schedules.contains(simd_info(std::string("reduction ") + schedule).implementation))
        << schedule;
  }
}

BENCHC_CPU_SUITE(RandomLoop);

}  // namespace
}  // namespace benchc::cpu
