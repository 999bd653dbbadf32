// Prints the random graph with gradients that a seed gives, so that PyTorch can run it too.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "tests/unit/selftest/random_script.h"

int main(int count, char** arguments) {
  if (count != 2) return EXIT_FAILURE;
  const std::uint64_t seed = std::strtoull(arguments[1], nullptr, 10);
  fmt::print("{}\n",
             fmt::join(benchc::random_training_script(seed, {"cpu"}, benchc::Scale::small), "\n"));
}
