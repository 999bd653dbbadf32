// Two neighbouring terms go to each place, and the places are spread over the whole range and one
// past it.

#include "runtime/verify/probes/product.h"

namespace benchc {

std::vector<Probe> probe_scatter(const Kernel& kernel) {
  constexpr std::int64_t longest_table = 1 << 25;
  const Shape& shape = kernel.inputs[0].shape;
  const Strides& strides = kernel.inputs[1].strides;
  const std::int64_t count = shape[1];
  const std::int64_t size = kernel.output().shape[1];
  const Shape classes{std::min(shape[0], batch_period), size, std::min(shape[2], column_period)};
  if (std::max(count, size) > longest_table / classes[0] / classes[2]) return {};

  const std::int64_t spacing = std::max<std::int64_t>(2 * size / count, 1);
  const auto place_at = [&](const Index& at) {
    const auto unless_repeated = [&](std::size_t dim) { return strides[dim] == 0 ? 0 : at[dim]; };
    return (unless_repeated(1) / 2 * spacing + unless_repeated(0) + unless_repeated(2)) %
           (size + 1);
  };
  const auto term_at = [](const Index& at) {
    return cycle(at[1], row_period) * cycle(2 * at[0] + at[2], column_period);
  };
  std::vector<Estimate> sums(element_count(classes));
  Index at(3);
  do {
    if (const std::int64_t place = place_at(at); place < size)
      sums[(at[0] * size + place) * classes[2] + at[2]].value += term_at(at);
  } while (advance_index(at, {classes[0], count, classes[2]}));
  for (Estimate& sum : sums) {
    if (sum.value >= f32_whole_limit)
      sum = after_roundings(kernel.output().dtype, sum.value, static_cast<double>(count));
  }
  return {{{PeriodicTensor(kernel.inputs[0], {{batch_period}, {row_period}, {column_period}},
                           [&](const Index& index) { return exactly(term_at(index)); }),
            PeriodicTensor(
                kernel.inputs[1], {{batch_period}, {count}, {column_period}},
                [&](const Index& index) { return exactly(static_cast<double>(place_at(index))); })},
           {PeriodicTensor(kernel.output(), {{batch_period}, {size}, {column_period}},
                           std::move(sums))}}};
}

}  // namespace benchc
