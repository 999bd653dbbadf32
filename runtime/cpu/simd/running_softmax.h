#pragma once

// The softmax of attention, which meets its scores one block of keys at a time.

#include <cstddef>
#include <cstdint>
#include <span>

#include "compiler/ir/dtype.h"

namespace benchc::cpu {

/// What a softmax over one row of attention scores has gathered from earlier blocks of keys.
struct RunningSoftmax {
  double largest = 0;
  double total = 0;
};

/// One query's scores for a block of keys, and its weighted sum of the values so far.
struct ScoreRow {
  std::byte* scores = nullptr;
  std::int64_t keys = 0;
  /// The keys outside this range are hidden.
  std::int64_t first_visible = 0;
  std::int64_t end_visible = 0;
  double scale = 1;
  std::byte* sums = nullptr;
  std::int64_t sum_count = 0;
  /// Null, or an element for each key in the arithmetic dtype.
  std::byte* mask = nullptr;
  /// The mask is added to the scaled scores. Otherwise it hides the keys where it is 0.
  bool adds_mask = false;
};

/// What the gradient of one query's scores follows from, besides those scores.
struct ScoreGains {
  /// For each key, the product of its value and the gradient of the query's result.
  std::byte* gains = nullptr;
  /// The product of that gradient and the result itself.
  double mean = 0;
  double log_total = 0;
};

struct RunningSoftmaxFunctions {
  /// Turns the scores into weights, and rescales the sums to match them.
  void (*advance)(const ScoreRow& row, RunningSoftmax& state) = nullptr;
  /// The same for a first block whose keys are all visible, in rows that lie `stride` apart and
  /// are padded to whole vectors. The work on short rows overlaps.
  void (*start)(const ScoreRow& first, std::int64_t stride,
                std::span<RunningSoftmax> states) = nullptr;
  /// Divides the sums by the total weight, and makes them 0 if there is none.
  void (*finish)(const ScoreRow& row, const RunningSoftmax& state) = nullptr;
  /// Turns the scores into probabilities, and the gains into the gradients of the scores.
  void (*differentiate)(const ScoreRow& row, const ScoreGains& gains) = nullptr;
  double (*dot)(std::byte* left, std::byte* right, std::int64_t count) = nullptr;
};

RunningSoftmaxFunctions running_softmax_functions(DType arithmetic);

}  // namespace benchc::cpu
