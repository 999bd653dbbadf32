#include "runtime/analysis/peak_basis.h"

#include <gtest/gtest.h>

namespace benchc {
namespace {

TEST(PeakBasis, OnlyAQuietLoopOfFloatsIsAFirmMeasurement) {
  Peak loop{1, register_loop_basis(DType::f32, 2)};
  // Caches of peaks that users have saved hold these words.
  EXPECT_EQ(loop.basis, "measured f32 FMA loop, 2 threads");
  EXPECT_TRUE(is_firm(loop));
  mark_as_disturbed(loop);
  EXPECT_FALSE(is_firm(loop));
  EXPECT_FALSE(is_firm({1, register_loop_basis(DType::i8, 2)}));
  EXPECT_FALSE(is_firm({1, measured_basis("bf16 matmul of size 1536")}));
  EXPECT_TRUE(is_firm({1, "given by --peak"}));
}

}  // namespace
}  // namespace benchc
