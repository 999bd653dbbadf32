#pragma once

// Exporters take some ops apart. These put them together again, each time a call is added.

#include <optional>

#include "compiler/import/draft.h"

namespace benchc::importer {

/// The one op that gives the same as the calls which end in `written`, if there is one.
std::optional<Tensor> recognise(const Tensor& written);

/// The part of that for a `matmul`.
std::optional<Tensor> recognise_attention(const Call& product);

/// A tensor times a number.
struct Scaled {
  Tensor tensor;
  Term factor = 1;
};

/// Takes every factor that is a number out of `x`.
Scaled without_factors(Tensor x);

}  // namespace benchc::importer
