#include "runtime/verify/whole_product.h"

#include <algorithm>
#include <cmath>

#include "compiler/ops/product.h"
#include "runtime/host/threads.h"

namespace benchc {
namespace {

Shape batches_of(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<std::ptrdiff_t>(std::ssize(shape), 2)};
}

struct Factors {
  const Estimates& left;
  const Estimates& right;
  Shape left_batches;
  Shape right_batches;
  std::int64_t rows = 0;
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  /// The right one has a row for each column of the result.
  bool is_turned = false;
};

/// Adds the product of what `of_left` and `of_right` take from the elements to `sums`.
template <class Number>
void add_product(const Factors& factors, const HostWorkers& workers, double (*of_left)(Estimate),
                 double (*of_right)(Estimate), std::vector<double>& sums) {
  constexpr DType dtype = std::is_same_v<Number, double> ? DType::f64 : DType::f32;
  const std::int64_t left_size = factors.rows * factors.depth;
  const std::int64_t right_size = factors.depth * factors.columns;
  const std::int64_t size = factors.rows * factors.columns;
  const Allocation left = workers.cpu.allocate(left_size * size_of(dtype));
  const Allocation right = workers.cpu.allocate(right_size * size_of(dtype));
  const Allocation result = workers.cpu.allocate(size * size_of(dtype));
  const Kernel kernel{
      MatmulKernel{},
      {{0, 0, dtype, {1, factors.rows, factors.depth}, {0, factors.depth, 1}},
       {1,
        0,
        dtype,
        {1, factors.depth, factors.columns},
        factors.is_turned ? Strides{0, 1, factors.depth} : Strides{0, factors.columns, 1}}},
      {row_major_ref(2, {dtype, {1, factors.rows, factors.columns}})}};
  SetupCosts ignored;
  const std::unique_ptr<Launch> product =
      workers.cpu.prepare(kernel, {{left.get(), right.get()}, {result.get()}}, ignored, {});
  const auto for_each = [&](std::int64_t count, const auto& body) {
    parallel_ranges(useful_threads(static_cast<double>(count), workers.threads), count,
                    [&](std::int64_t first, std::int64_t end, int) {
                      for (std::int64_t at = first; at < end; ++at) body(at);
                    });
  };
  const Shape batches = *broadcast_shapes(factors.left_batches, factors.right_batches);
  for (std::int64_t batch = 0; batch < element_count(batches); ++batch) {
    const Estimate* const a =
        &factors.left[broadcast_position(batch, batches, factors.left_batches) * left_size];
    const Estimate* const b =
        &factors.right[broadcast_position(batch, batches, factors.right_batches) * right_size];
    for_each(left_size, [&](std::int64_t at) {
      reinterpret_cast<Number*>(left.get())[at] = static_cast<Number>(of_left(a[at]));
    });
    for_each(right_size, [&](std::int64_t at) {
      reinterpret_cast<Number*>(right.get())[at] = static_cast<Number>(of_right(b[at]));
    });
    product->enqueue();
    for_each(size, [&](std::int64_t at) {
      sums[batch * size + at] += reinterpret_cast<const Number*>(result.get())[at];
    });
  }
}

bool is_exact(const Estimates& values) {
  return std::ranges::all_of(values, [](Estimate x) { return x.error == 0; });
}

}  // namespace

WholeProduct::WholeProduct(const Graph& graph, const Node& node, const Estimates& left,
                           const Estimates& right, const HostWorkers& workers)
    : totals_(element_count(node.type.shape)), magnitudes_(totals_.size()) {
  const Shape& a = graph[node.inputs[0]].type.shape;
  const Shape& b = graph[node.inputs[1]].type.shape;
  const bool is_turned = traits_of(node).turns_weights;
  depth_ = a.back();
  columns_ = is_turned ? b.front() : b.size() > 1 ? b.back() : 1;
  // All batches that meet the same matrix are one tall one.
  const bool is_tall = b.size() <= 2;
  const Factors factors{left,
                        right,
                        is_tall ? Shape{} : batches_of(a),
                        batches_of(b),
                        is_tall        ? std::ssize(left) / depth_
                        : a.size() > 1 ? a.end()[-2]
                                       : 1,
                        depth_,
                        columns_,
                        is_turned};
  const auto value = [](Estimate x) { return x.value; };
  const auto size = [](Estimate x) { return std::abs(x.value); };
  const auto error = [](Estimate x) { return x.error; };
  // A bound needs few digits, and f32 is twice as fast.
  const auto add_bound =
      arithmetic_dtype(node.type.dtype) == DType::f64 ? add_product<double> : add_product<float>;
  add_product<double>(factors, workers, value, value, totals_);
  add_bound(factors, workers, size, size, magnitudes_);
  if (is_exact(left) && is_exact(right)) return;
  inherited_.resize(totals_.size());
  if (!is_exact(right)) add_bound(factors, workers, size, error, inherited_);
  if (!is_exact(left))
    add_bound(
        factors, workers, error, [](Estimate x) { return std::abs(x.value) + x.error; },
        inherited_);
}

Estimate WholeProduct::at(Reference& reference, std::int64_t position) const {
  const auto count = static_cast<double>(depth_);
  Estimate total{totals_[position], inherited_.empty() ? 0 : inherited_[position]};
  // This total was itself added up in f64, which matters only beside an f64 kernel.
  if (reference.dtype() == DType::f64)
    total.error += Sum(DType::f64, count, {total.value}, magnitudes_[position]).as_product().error;
  return finish_product(reference, Sum(reference.dtype(), count, total, magnitudes_[position]),
                        position % columns_);
}

}  // namespace benchc
