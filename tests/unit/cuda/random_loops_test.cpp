// Random loops agree with the reference. BENCHC_SEEDS=FIRST:COUNT runs other seeds.

#include <fmt/format.h>

#include <cstdlib>

#include "compiler/plan/print.h"
#include "compiler/plan/views.h"
#include "tests/unit/cuda/loop_harness.h"

namespace benchc::cuda {
namespace {

class RandomGpuLoop : public GpuLoop {
 protected:
  Kernel random_kernel(std::uint64_t seed) {
    reseed(seed);
    const Shape shape = random_shape();
    std::vector<bool> reduced(shape.size());
    for (std::int64_t left = one_in(4) ? 0 : pick(1, 2); left > 0; --left) {
      const auto longest = std::ranges::max_element(shape) - shape.begin();
      reduced[one_in(3) ? longest : pick(0, std::ssize(shape) - 1)] = true;
    }
    usual_dtype_ = random_dtype();
    usual_order_ = random_order(shape.size());
    loop_ = LoopBuilder(shape, reduced);
    values_ = {};
    row_values_ = {};
    overwritable_ = {};

    values_.push_back(random_read());
    for (std::int64_t left = pick(0, 7); left > 0; --left) values_.push_back(random_value());
    if (one_in(2)) values_.push_back(random_reduction());
    store_somewhere(values_.back());
    while (one_in(3)) store_somewhere(one_of(values_));
    return std::move(loop_).finish();
  }

 private:
  template <class Item>
  Item one_of(const std::vector<Item>& items) {
    return items[pick(0, std::ssize(items) - 1)];
  }

  DType random_dtype() { return one_of<DType>({DType::f32, DType::f16, DType::bf16, DType::f64}); }

  Shape random_shape() {
    constexpr std::int64_t most_points = 100'000;
    while (true) {
      Shape shape(pick(1, 4));
      for (std::int64_t& size : shape) {
        size = one_in(3) ? one_of<std::int64_t>({64, 131, 256, 1030, 4104, 20001, 40000, 70001})
                         : one_of<std::int64_t>({1, 2, 3, 4, 5, 8, 12, 16, 17, 24, 33});
      }
      if (element_count(shape) <= most_points) return shape;
    }
  }

  DimOrder random_order(std::size_t rank) {
    DimOrder order = row_major_order(rank);
    for (std::int64_t at = std::ssize(order) - 1; at > 0; --at) {
      std::swap(order[at], order[pick(0, at)]);
    }
    return order;
  }

  /// Most tensors of a loop are alike and dense, as in a script, so that vectors are used.
  TensorRef random_tensor(const Shape& shape) {
    const DimOrder order = one_in(5) || shape.size() != usual_order_.size()
                               ? random_order(shape.size())
                               : usual_order_;
    Shape padded = shape;
    for (std::int64_t& size : padded) size += one_in(8) ? one_of<std::int64_t>({1, 4, 8}) : 0;
    Strides strides = strides_in_order(padded, order);
    if (one_in(16)) {
      for (std::int64_t& stride : strides) stride *= 2;
    }
    const DType dtype = one_in(6) ? random_dtype() : usual_dtype_;
    return tensor(dtype, shape, strides, one_in(5) ? pick(1, 8) : 0);
  }

  Shape broadcast_shape() {
    Shape shape = loop_.shape();
    for (std::int64_t& size : shape) size = one_in(2) ? 1 : size;
    return shape;
  }

  /// Each dimension of the loop moves one subscript, or none if a value takes its place.
  Slot random_lookup() {
    const Shape& shape = loop_.shape();
    Shape sizes(pick(1, std::ssize(shape)), 1);
    std::vector subscripts(sizes.size(), Subscript{.steps = Strides(shape.size())});
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      if (one_in(4)) continue;
      const std::size_t moved = dim % sizes.size();
      subscripts[moved].steps[dim] = one_in(5) ? 2 : 1;
      sizes[moved] += subscripts[moved].steps[dim] * (shape[dim] - 1);
    }
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      if (one_in(3)) subscripts[dim].offset = pick(-4, 4);
      if (!one_in(4)) continue;
      sizes[dim] += 3;
      subscripts[dim].value =
          loop_.load(with_whole_numbers(random_tensor(broadcast_shape()), -1, 4));
    }
    return loop_.lookup(random_tensor(sizes), subscripts, 0.5);
  }

  /// It takes 64-bit indices to see that this is out of range, and the whole loop then uses them.
  Slot distant_lookup() {
    const Subscript beyond{std::int64_t{1} << 32, Strides(loop_.shape().size())};
    return loop_.lookup(tensor(usual_dtype_, {1}), {beyond}, 0.5);
  }

  Slot random_read() {
    if (one_in(5)) return random_lookup();
    if (!values_.empty() && one_in(8)) return distant_lookup();
    if (!values_.empty() && one_in(2)) return loop_.load(random_tensor(broadcast_shape()));
    return loop_.load(overwritable_.emplace_back(random_tensor(loop_.shape())));
  }

  Slot random_reduction() {
    const Slot terms = values_.back();
    return row_values_.emplace_back(one_in(3) ? loop_.reduce(Reduction::max, terms)
                                              : loop_.mean(terms));
  }

  /// It uses the latest value, so that the last one needs them all.
  Slot random_value() {
    const Slot latest = values_.back();
    const auto binary = one_of<std::string_view>({"add", "sub", "mul", "maximum"});
    switch (pick(0, 7)) {
      case 0:
        return loop_.apply(one_of<std::string_view>({"tanh", "sigmoid", "abs", "neg"}), latest);
      case 1:
        return loop_.round(latest, random_dtype());
      case 2: {
        const Slot condition = random_read();
        return loop_.select(condition, latest, one_in(2) ? one_of(values_) : loop_.constant(-0.1));
      }
      case 3:
        return loop_.apply(binary, latest, one_of(values_));
      case 4:
      case 5:
        return loop_.apply(binary, latest, random_read());
      default:
        break;
    }
    const Slot total = random_reduction();
    if (one_in(4)) return total;
    values_.push_back(total);
    return loop_.apply(binary, one_in(2) ? latest : values_.front(), total);
  }

  void store_somewhere(Slot value) {
    if (std::ranges::count(row_values_, value) > 0 && !one_in(6)) {
      loop_.store(value, random_tensor(loop_.kept_shape()));
    } else if (!overwritable_.empty() && one_in(3)) {
      loop_.store(value, overwritable_.back());
      overwritable_.pop_back();
    } else {
      loop_.store(value, random_tensor(loop_.shape()));
    }
  }

  DType usual_dtype_ = DType::f32;
  DimOrder usual_order_;
  LoopBuilder loop_{{}};
  std::vector<Slot> values_;
  std::vector<Slot> row_values_;
  std::vector<TensorRef> overwritable_;
};

TEST_F(RandomGpuLoop, AgreesWithTheReference) {
  std::uint64_t first = 0;
  std::uint64_t count = 24;
  if (const char* seeds = std::getenv("BENCHC_SEEDS")) {
    char* colon = nullptr;
    first = std::strtoull(seeds, &colon, 10);
    count = *colon == ':' ? std::strtoull(colon + 1, nullptr, 10) : 1;
  }
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Kernel kernel = random_kernel(seed);
    SCOPED_TRACE(
        fmt::format("seed {}: {}", seed, loop_text(std::get<LoopKernel>(kernel.operation))));
    EXPECT_NO_THROW(RecordProperty(fmt::format("seed{}", seed), run_and_compare(kernel)));
  }
  EXPECT_GT(telling_, compared_ * 3 / 4);
}

}  // namespace
}  // namespace benchc::cuda
