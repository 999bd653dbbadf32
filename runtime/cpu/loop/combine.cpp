#include <algorithm>

#include "runtime/cpu/loop/operations.h"

namespace benchc::cpu {
namespace {

enum class Side : std::uint8_t { first, second, either };

/// `outer` of `inner` is `result`, whose operands are those of `inner` and then the other one.
struct Combination {
  Formula outer;
  Side side;
  Formula inner;
  Compound result;
};

struct Combiner {
  const Formula add = &elementwise_function("add");
  const Formula sub = &elementwise_function("sub");
  const Formula mul = &elementwise_function("mul");
  const Formula div = &elementwise_function("div");
  const Formula rsqrt = &elementwise_function("rsqrt");
  const Formula exp = &elementwise_function("exp");
  const Formula relu = &elementwise_function("relu");
  const Formula neg = &elementwise_function("neg");
  const Formula eq = &elementwise_function("eq");
  const Formula ne = &elementwise_function("ne");
  const Formula maximum = &elementwise_function("maximum");
  const Formula minimum = &elementwise_function("minimum");
  const std::vector<Combination> combinations{
      {add, Side::either, mul, Compound::mul_add},
      {sub, Side::first, mul, Compound::mul_sub},
      {sub, Side::second, mul, Compound::sub_mul},
      {relu, Side::first, add, Compound::add_relu},
      {relu, Side::first, Compound::mul_add, Compound::mul_add_relu},
      {add, Side::either, div, Compound::div_add},
      {rsqrt, Side::first, Compound::div_add, Compound::div_add_rsqrt},
      {maximum, Side::either, mul, Compound::mul_max},
      {minimum, Side::first, maximum, Compound::max_min},
      {minimum, Side::first, relu, Compound::relu_min},
      {minimum, Side::first, Compound::add_relu, Compound::ramp},
      {mul, Side::either, Compound::ramp, Compound::ramp_mul},
      {mul, Side::either, Compound::ramp_mul, Compound::ramp_mul_mul},
      {mul, Side::either, Compound::matches, Compound::matches_mul},
      {sub, Side::first, sub, Compound::centre_sub},
      {exp, Side::first, sub, Compound::centre_exp},
      {mul, Side::either, sub, Compound::centre_mul},
      {add, Side::either, Compound::centre_mul, Compound::centre_mul_add},
      {mul, Side::either, Compound::centre_mul, Compound::centre_mul_mul},
      {add, Side::either, Compound::centre_mul_mul, Compound::centre_mul_mul_add},
      {mul, Side::either, mul, Compound::mul_mul},
      {add, Side::either, Compound::mul_mul, Compound::mul_mul_add},
  };
  std::vector<Operation>& operations;

  /// Whether the operand on `side` is `inner`, and has no readers but `reads` of `operation`.
  [[nodiscard]] bool can_absorb(const Operation& operation, std::size_t side, Formula inner,
                                int reads = 1) const {
    const Operation& operand = operations[operation.operands[side]];
    return operand.formula == inner && operand.readers == reads && operand.runs_with(operation);
  }

  void absorb(Operation& operation, std::size_t side) const {
    const std::uint32_t inner = operation.operands[side];
    std::erase(operation.operands, inner);
    operation.operands.insert(operation.operands.begin(), operations[inner].operands.begin(),
                              operations[inner].operands.end());
    operations[inner].readers = 0;
  }

  void combine_sum(Operation& sum) const {
    if (can_absorb(sum, 0, mul)) sum.term = Term::product;
    if (can_absorb(sum, 0, Compound::centre_square)) sum.term = Term::centre_square;
    if (sum.term != Term::plain) absorb(sum, 0);
    if (sum.term == Term::product && sum.operands[0] == sum.operands[1]) sum.term = Term::square;
  }

  void combine_maximum(Operation& largest) const {
    if (can_absorb(largest, 0, neg)) largest.term = Term::negative;
    if (can_absorb(largest, 0, Compound::matches_mul)) largest.term = Term::matches_mul;
    if (largest.term != Term::plain) absorb(largest, 0);
  }

  /// `maximum(x == y, x != x)` finds the elements that equal an extreme, which may be NaN.
  void combine_match(Operation& either) const {
    if (either.formula != maximum || !can_absorb(either, 0, eq) || !can_absorb(either, 1, ne))
      return;
    const std::uint32_t x = operations[either.operands[0]].operands[0];
    Operation& is_nan = operations[either.operands[1]];
    if (is_nan.operands != std::vector{x, x}) return;
    is_nan.readers = 0;
    operations[x].readers -= 2;
    either.operands.pop_back();
    absorb(either, 0);
    either.formula = Compound::matches;
  }

  void combine_formula(Operation& operation) const {
    const auto become = [&](Compound result, std::size_t side) {
      absorb(operation, side);
      operation.formula = result;
    };
    if (operation.formula == mul && operation.operands[0] == operation.operands[1] &&
        can_absorb(operation, 0, sub, 2)) {
      become(Compound::centre_square, 0);
      return;
    }
    combine_match(operation);
    for (const auto& [outer, sides, inner, result] : combinations) {
      for (const std::size_t side : {0, 1}) {
        const bool allowed = sides != (side == 0 ? Side::second : Side::first);
        if (operation.formula == outer && allowed && can_absorb(operation, side, inner))
          become(result, side);
      }
    }
  }
};

}  // namespace

void count_readers(std::vector<Operation>& operations) {
  for (const Operation& operation : operations) {
    for (const std::uint32_t operand : operation.operands) ++operations[operand].readers;
  }
}

void combine_operations(std::vector<Operation>& operations) {
  const Combiner combiner{.operations = operations};
  for (Operation& operation : operations) {
    if (operation.formula) combiner.combine_formula(operation);
    if (!operation.is(Instruction::Kind::reduce)) continue;
    if (operation.instruction->reduction == Reduction::sum) {
      combiner.combine_sum(operation);
    } else {
      combiner.combine_maximum(operation);
    }
  }
}

}  // namespace benchc::cpu
