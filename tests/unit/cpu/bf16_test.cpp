// Block functions that read or write bf16 give what widening, the f32 function and rounding give.

#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/simd/reduction.h"
#include "tests/unit/cpu/interpreter.h"

namespace benchc::cpu {
namespace {

Plane plane_of(const HostTensor& tensor) {
  return {tensor.address(), tensor.ref.strides[0], tensor.ref.strides[1]};
}

class Bf16 : public CpuTest {
 protected:
  /// The same values, as a form takes them and in f32.
  struct BothOperands {
    std::vector<HostTensor> given;
    std::vector<HostTensor> wide;
  };

  BothOperands operands_for(Bf16Form form, const Shape& shape) {
    BothOperands both;
    for (std::size_t at = 0; at < most_block_operands; ++at) {
      const bool repeats = (form.repeated >> at & 1) != 0;
      const Strides strides{shape[1] + 3, repeats ? 0 : 1};
      const DType dtype = form.reads && !repeats ? DType::bf16 : DType::f32;
      both.given.push_back(randomized({dtype, shape, strides}, -2, 2));
      if (!repeats)
        both.given.back().set({0, pick(0, shape[1] - 1)}, coin() ? infinity : std::nan(""));
      both.wide.emplace_back(DType::f32, shape, strides);
      Index index(2);
      for (std::int64_t count = element_count(shape); count > 0;
           --count, advance_index(index, shape))
        both.wide.back().set(index, both.given.back().at(index));
    }
    return both;
  }

  static void call(BlockFunction function, const std::vector<HostTensor>& operands,
                   const HostTensor& output) {
    std::array<Plane, most_block_operands> planes;
    BlockOperands pointers;
    for (std::size_t at = 0; at < most_block_operands; ++at) {
      planes[at] = plane_of(operands[at]);
      pointers[at] = &planes[at];
    }
    const Shape& shape = operands[0].ref.shape;
    function({shape[0], shape[1]}, plane_of(output), pointers);
  }

  /// Returns whether the formula has that form.
  bool check_form(Formula formula, Bf16Form form) {
    const BlockFunction function = bf16_block_function(formula, form);
    if (function == nullptr) return false;
    for (const std::int64_t columns : {pick(1, 16), pick(17, 32), pick(33, 100)}) {
      const Shape shape{3, columns};
      const BothOperands both = operands_for(form, shape);
      const HostTensor exact(DType::f32, shape);
      const HostTensor output(form.writes ? DType::bf16 : DType::f32, shape, {columns + 1, 1});
      call(block_function(formula, DType::f32), both.wide, exact);
      call(function, both.given, output);
      expect_rounded(output, exact.values());
    }
    return true;
  }

  static bool has_vectors() { return product_functions(DType::f32).lanes > 1; }
};

TEST_P(Bf16, EveryFormOfEveryFormula) {
  std::vector<Formula> formulas;
  for (const ElementwiseFunction& function : elementwise_functions())
    formulas.emplace_back(&function);
  for (int compound = 0; compound <= static_cast<int>(Compound::centre_mul_mul_add); ++compound)
    formulas.emplace_back(static_cast<Compound>(compound));
  int forms = 0;
  for (const Formula formula : formulas) {
    for (unsigned bits = 0; bits < 4U << most_block_operands && !HasFailure(); ++bits) {
      SCOPED_TRACE(bits);
      forms += check_form(formula, {bits / 4, (bits & 1) != 0, (bits & 2) != 0}) ? 1 : 0;
    }
  }
  EXPECT_EQ(forms, has_vectors() ? 87 : 0);
}

TEST_P(Bf16, EveryFormOfEveryReduction) {
  int forms = 0;
  const auto check = [&](Reduction reduction, Term term, unsigned repeated, bool of_rows) {
    const auto way = of_rows ? &ReductionFunctions::of_rows : &ReductionFunctions::of_columns;
    const BlockFunction function = bf16_reduction_functions(reduction, term, repeated).*way;
    if (function == nullptr) return;
    ++forms;
    const Shape shape{pick(9, 30), pick(65, 200)};
    const BothOperands both = operands_for({repeated, true}, shape);
    const HostTensor exact(DType::f32, {1, shape[of_rows ? 0 : 1]});
    const HostTensor output(DType::f32, exact.ref.shape);
    call(reduction_functions(reduction, term, DType::f32).*way, both.wide, exact);
    call(function, both.given, output);
    expect_rounded(output, exact.values());
  };
  for (const bool of_rows : {true, false}) {
    check(Reduction::max, Term::plain, 0, of_rows);
    check(Reduction::sum, Term::plain, 0, of_rows);
    check(Reduction::sum, Term::square, 0, of_rows);
    check(Reduction::sum, Term::centre_square, 0, of_rows);
    check(Reduction::sum, Term::centre_square, 0b10, of_rows);
  }
  EXPECT_EQ(forms, has_vectors() ? 7 : 0);
}

TEST_P(Bf16, LoopsMixTheFormsWithAnyStridesInPlaceAndPastTheCaches) {
  for (int round = 0; round < 120 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    caches_.last_level_bytes = coin() ? 1024 : cache_sizes().last_level_bytes;
    const Shape shape{pick(1, 70), pick(1, 150)};
    const auto whole_numbers = [&](const Shape& own) {
      const DType dtype = pick(0, 4) == 0 ? DType::f32 : DType::bf16;
      return filled({dtype, own, coin() ? row_major_strides(own) : any_strides(own)},
                    [&] { return static_cast<double>(pick(-30, 30)); });
    };
    const HostTensor x = whole_numbers(shape);
    const HostTensor y = whole_numbers({coin() ? 1 : shape[0], coin() ? 1 : shape[1]});
    const HostTensor output = coin() ? x : HostTensor(DType::bf16, shape);
    LoopBuilder loop(shape);
    const std::array loads{loop.load(x.ref), loop.load(y.ref)};
    Slot value = loop.apply("add", loads[0], loads[1]);
    for (std::int64_t steps = pick(0, 3); steps > 0; --steps) {
      value = loop.apply(std::array{"mul", "sub", "maximum", "abs"}[pick(0, 3)], value,
                         loads[pick(0, 1)]);
    }
    const Kernel kernel = std::move(loop).finish(value, output.ref);
    const auto exact = interpret_loop(kernel, {x, y});
    run_loop(kernel, {x, y, output});
    expect_rounded(output, exact[0]);
  }
}

TEST_P(Bf16, SmallTransposedPlanesAreTurnedAfterTheWork) {
  const Shape shape{pick(2, 30), pick(9, 15), pick(17, 23)};
  const HostTensor x = randomized({DType::bf16, shape, {shape[1] * shape[2], 1, shape[1]}});
  const HostTensor output(DType::bf16, shape);
  LoopBuilder loop(shape);
  const Slot value = loop.apply("relu", loop.load(x.ref));
  const Kernel kernel = std::move(loop).finish(value, output.ref);
  EXPECT_EQ(run_loop(kernel, {x, output}),
            simd_info("elementwise in its input's order").implementation);
  expect_rounded(output, interpret_loop(kernel, {x})[0]);
}

BENCHC_CPU_SUITE(Bf16);

}  // namespace
}  // namespace benchc::cpu
