#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/import/patterns.h"
#include "compiler/ops/op.h"

namespace benchc::importer {
namespace {

/// A model in 16 bits may take its softmax in f32, as the fused op does anyway.
Tensor without_casts(Tensor x) {
  while (x.made_by("cast") != nullptr && is_float(x.call().tensor(0)->dtype()))
    x = *x.call().tensor(0);
  return x;
}

/// PyTorch gives zeros to a query that sees no key, and so does the fused op.
Tensor without_nan_guard(const Tensor& x) {
  const Call* const choice = x.made_by("where");
  const Call* const test = choice != nullptr ? choice->tensor(0)->made_by("isnan") : nullptr;
  const bool guards = test != nullptr && choice->number(1) && choice->number(1)->is(0) &&
                      test->tensor(0) == choice->tensor(2);
  return guards ? *test->tensor(0) : x;
}

bool is_product_of_heads(const Tensor& x) {
  return without_factors(without_casts(x)).tensor.made_by("matmul") != nullptr;
}

/// Scores, and what hides some of them.
struct Masked {
  Tensor scores;
  std::optional<Tensor> mask;
};

/// The bools that an additive mask was made from, if it holds only 0 and minus infinity.
Tensor plainest_mask(const Tensor& mask) {
  const Call* const choice = mask.made_by("where");
  const auto is = [&](std::size_t place, double value) {
    const std::optional<Term> number = choice->tensor(place)
                                           ? choice->tensor(place)->or_number(max_rank).number
                                           : choice->number(place);
    return number && number->is(value);
  };
  return choice != nullptr && is(1, 0) && is(2, -std::numeric_limits<double>::infinity())
             ? *choice->tensor(0)
             : mask;
}

Masked without_mask(const Tensor& x, DType dtype) {
  const Call& call = x.call();
  for (const std::size_t side : {0, 1}) {
    const std::optional<Tensor> scores = call.tensor(call.op == "where" ? side + 1 : side);
    if (!scores || scores->example_shape() != x.example_shape() || !is_product_of_heads(*scores))
      continue;
    if (call.op == "add" && call.tensor(1 - side) && x.dtype() == dtype)
      return {*scores, call.tensor(1 - side)};
    const std::optional<Term> fill = call.op == "where" ? call.number(2 - side) : std::nullopt;
    // Adding a score to so low a number leaves it as it is.
    if (!fill || !fill->is_fixed() || !(fill->value < -1e30)) continue;
    const Tensor zero = x.draft().filled(dtype, {}, 0);
    return {*scores, side == 0 ? call.tensor(0)->op("where", zero, *fill)
                               : call.tensor(0)->op("where", *fill, zero)};
  }
  return {x};
}

/// The keys from their transpose, which PyTorch may take with all heads in one dimension.
Tensor untransposed(const Tensor& x) {
  const auto ends_of = [](const Shape& shape) { return Shape(shape.end() - 2, shape.end()); };
  const Call* const turned =
      x.made_by("reshape") != nullptr ? x.call().tensor(0)->made_by("permute") : nullptr;
  const Call* const flat = turned != nullptr && turned->arguments[1].text == "[0, 2, 1]"
                               ? turned->tensor(0)->made_by("reshape")
                               : nullptr;
  if (flat != nullptr && ends_of(turned->type.shape) == ends_of(x.example_shape())) {
    Terms sizes = x.sizes();
    std::swap(sizes.end()[-2], sizes.back());
    const Tensor keys = *flat->tensor(0);
    return keys.example_shape() == examples_of(sizes) ? keys : keys.reshaped(sizes);
  }
  const Call* const permute = x.made_by("permute");
  if (permute == nullptr) return x.op("transpose", -2, -1);
  Shape dims;
  for (const Value& dim : **permute->arguments[1].example.get_if<List>())
    dims.push_back(as_integer(dim).value());
  std::swap(dims.end()[-2], dims.back());
  return std::ranges::is_sorted(dims) ? *permute->tensor(0)
                                      : permute->tensor(0)->op("permute", dims);
}

/// The heads before each was repeated for the queries that share it.
Tensor unrepeated(const Tensor& x) {
  const Call* const expand =
      x.made_by("reshape") != nullptr ? x.call().tensor(0)->made_by("expand") : nullptr;
  const Call* const unsqueeze =
      expand != nullptr ? expand->tensor(0)->made_by("unsqueeze") : nullptr;
  if (unsqueeze == nullptr || unsqueeze->type.shape.size() != 5 || !unsqueeze->number(1)->is(2) ||
      expand->type.shape.size() != 5)
    return x;
  const Tensor heads = *unsqueeze->tensor(0);
  Shape repeated = heads.example_shape();
  repeated[1] *= expand->type.shape[2];
  return repeated == x.example_shape() && expand->type.shape[0] == repeated[0] ? heads : x;
}

bool have_same_heads(const Tensor& first, const Tensor& second) {
  const Shape& shape = first.example_shape();
  return first.dtype() == second.dtype() && first.rank() == second.rank() &&
         std::equal(shape.begin(), shape.end() - 2, second.example_shape().begin());
}

}  // namespace

std::optional<Tensor> recognise_attention(const Call& product) {
  const Tensor values = *product.tensor(1);
  const Call* const softmax =
      without_casts(without_nan_guard(without_casts(*product.tensor(0)))).made_by("softmax");
  if (softmax == nullptr || values.rank() < 2 || values.rank() > 4 || is_quantized(values.dtype()))
    return std::nullopt;
  const Tensor input = *softmax->tensor(0);
  if (input.dim(softmax->number(1)->integer()) != input.rank() - 1) return std::nullopt;
  const auto [masked, mask] = without_mask(without_casts(input), values.dtype());
  const Scaled scores = without_factors(without_casts(masked));
  const Call* const pairs = scores.tensor.made_by("matmul");
  if (pairs == nullptr) return std::nullopt;
  const Scaled queries = without_factors(*pairs->tensor(0));
  const Scaled transposed = without_factors(*pairs->tensor(1));
  if (!have_same_heads(values, queries.tensor) || !have_same_heads(values, transposed.tensor))
    return std::nullopt;
  const Scaled keys = without_factors(untransposed(transposed.tensor));
  const Term scale = scores.factor * queries.factor * transposed.factor * keys.factor;
  if (!(scale.value > 1e-30 && scale.value < 1e30)) return std::nullopt;

  const bool are_grouped = unrepeated(keys.tensor) != keys.tensor &&
                           have_same_heads(unrepeated(keys.tensor), unrepeated(values));
  const Tensor attention =
      queries.tensor.op("attention", are_grouped ? unrepeated(keys.tensor) : keys.tensor,
                        are_grouped ? unrepeated(values) : values, false,
                        mask ? std::optional(plainest_mask(*mask)) : mask, scale);
  attention.draft().note_absorbed(attention, scores.tensor, product);
  return attention;
}

}  // namespace benchc::importer
