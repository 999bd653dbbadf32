#include "runtime/cuda/libraries/cublaslt_algorithm.h"

#include <fmt/format.h>

namespace benchc::cuda {
namespace {

/// The terms that a kernel takes at a time, or a divisor of that.
std::int64_t stage_terms(std::int32_t stages) {
  // These are 8xAUTO and 256xAUTO, which early headers lack. The sizes between them double.
  constexpr std::int32_t smallest = 32;
  constexpr std::int32_t largest = 37;
  return stages >= smallest && stages <= largest ? 8 << (stages - smallest) : 8;
}

}  // namespace

MatmulAlgorithm describe_algorithm(const cublasLtMatmulAlgo_t& algorithm) {
  const auto get = [&](cublasLtMatmulAlgoConfigAttributes_t attribute) {
    std::int32_t value = 0;
    std::size_t written = 0;
    cublaslt().cublasLtMatmulAlgoConfigGetAttribute(&algorithm, attribute, &value, sizeof value,
                                                    &written);
    return value;
  };
  return {get(CUBLASLT_ALGO_CONFIG_ID), get(CUBLASLT_ALGO_CONFIG_TILE_ID),
          get(CUBLASLT_ALGO_CONFIG_SPLITK_NUM), get(CUBLASLT_ALGO_CONFIG_STAGES_ID)};
}

std::string algorithm_name(const MatmulAlgorithm& algorithm) {
  return fmt::format("cuBLASLt algorithm {} tile {}{}", algorithm.id, algorithm.tile,
                     algorithm.splits > 1 ? fmt::format(" split-K {}", algorithm.splits) : "");
}

bool is_known_faulty(const MatmulAlgorithm& algorithm, std::int64_t depth,
                     std::int64_t leading_bytes) {
  if (algorithm.id != 66) return false;
  // Where each split is a whole number of stages, it drops the terms that are left over.
  const bool drops_terms = algorithm.splits > 1 && depth % algorithm.splits != 0 &&
                           depth / algorithm.splits % stage_terms(algorithm.stages) == 0;
  return drops_terms || leading_bytes >= std::int64_t{1} << 31;
}

}  // namespace benchc::cuda
