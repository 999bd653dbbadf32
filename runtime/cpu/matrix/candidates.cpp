#include "runtime/cpu/matrix/candidates.h"

#include "runtime/backend/tuner.h"
#include "runtime/cpu/libraries/libraries.h"

namespace benchc::cpu {

std::unique_ptr<Launch> choose_candidate(const std::vector<Prepare*>& candidates,
                                         const Kernel& kernel, const Operands& operands,
                                         const Context& context) {
  const auto list = [&] {
    std::vector<Candidate> bound;
    bound.reserve(candidates.size());
    for (Prepare* const prepare : candidates)
      bound.emplace_back([&, prepare] { return prepare(kernel, operands, context); });
    return bound;
  };
  const auto make_trial = [&](Launch& launch) -> Tuner::Trial {
    return [&] {
      if (context.options.cold_cache) context.evictor.evict();
      const Stopwatch stopwatch;
      launch.enqueue();
      return stopwatch.seconds();
    };
  };
  return Tuner{context.options.autotune, context.filter, context.costs, make_trial}.choose(
      {{list}}, "no CPU algorithm fits this op");
}

bool has_epilogue(const Kernel& kernel) { return !epilogue_program(kernel).results.empty(); }

bool has_narrow_instructions(DType dtype) {
  return is_narrow(dtype) && has_native_arithmetic(dtype);
}

LibraryEpilogue register_part(const Kernel& kernel) {
  LibraryEpilogue part = library_part(kernel);
  if (part.activation != Activation::relu) part.activation = Activation::none;
  return part;
}

Operands operands_of(const EpilogueRest& rest, Address stored, const Operands& operands) {
  Operands result{{stored}, operands.outputs};
  for (const std::size_t input : rest.inputs) result.inputs.push_back(operands.inputs[input]);
  return result;
}

std::unique_ptr<Launch> prepare_then_epilogue(Prepare* prepare_product, const Kernel& kernel,
                                              const Operands& operands, const Context& context,
                                              const LibraryEpilogue& part) {
  Kernel start = with_only(kernel, part);
  Operands start_operands = operands;
  start_operands.inputs.resize(start.inputs.size());
  if (!epilogue_rest(kernel, part, kernel.output()))
    return prepare_product(start, start_operands, context);

  TensorRef& stored = start.outputs[0];
  Allocation sums;
  if (is_narrow(stored.dtype) && part == LibraryEpilogue{}) {
    stored.dtype = product_types(kernel).accumulator;
    sums = context.scratch.reserve(extent(stored) * size_of(stored.dtype));
    start_operands.outputs[0] = sums.get();
  }
  // The scratch memory that all other launches use is the likeliest to be in the cache.
  const Context parts = sums ? context.inner() : context;
  std::unique_ptr<Launch> product = prepare_product(start, start_operands, parts);
  if (!product) return nullptr;

  const EpilogueRest rest = *epilogue_rest(kernel, part, stored);
  std::unique_ptr<Launch> finish =
      prepare_loop(rest.kernel, operands_of(rest, start_operands.output(), operands), parts);

  LaunchInfo info = product->info;
  info.implementation += " + epilogue";
  return make_sequence(std::move(info), std::move(sums), std::move(product), std::move(finish));
}

}  // namespace benchc::cpu
