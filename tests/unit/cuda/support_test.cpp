#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "compiler/codegen/source_writer.h"
#include "runtime/backend/module_cache.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/cuda/device/attributes.h"
#include "runtime/cuda/libraries/cublaslt_algorithm.h"
#include "runtime/cuda/libraries/nvrtc.h"

namespace benchc::cuda {
namespace {

double tera_peak(const Attributes& gpu, DType dtype) {
  return dense_peaks(gpu).at(dtype).rate / 1e12;
}

// The expected figures are those of NVIDIA's datasheets.
TEST(StatedPeaks, AreTheDenseFiguresOfTheDatasheets) {
  const Attributes h100{"NVIDIA H100 80GB HBM3", 90, 132, 1'980'000, 2'619'000, 5120};
  EXPECT_NEAR(tera_peak(h100, DType::bf16), 989.4, 0.1);
  EXPECT_NEAR(tera_peak(h100, DType::tf32), 494.7, 0.1);
  EXPECT_NEAR(tera_peak(h100, DType::f32), 66.9, 0.1);
  EXPECT_NEAR(tera_peak(h100, DType::f64), 66.9, 0.1);
  EXPECT_EQ(dense_peaks(h100).at(DType::bf16).basis, "dense bf16, 132 SMs at 1830 MHz");
  EXPECT_NEAR(bandwidth_peak(h100).value().rate / 1e9, 3352, 1);

  EXPECT_NEAR(tera_peak({"NVIDIA H100 PCIe", 90, 114, 1'755'000}, DType::f16), 756, 1);
  for (const char* name : {"NVIDIA H100 NVL", "NVIDIA H200 NVL"}) {
    EXPECT_NEAR(tera_peak({name, 90, 132, 1'785'000}, DType::bf16), 835.5, 0.5);
    EXPECT_NEAR(tera_peak({name, 90, 132, 1'785'000}, DType::f32), 60, 0.5);
  }
  EXPECT_NEAR(tera_peak({"NVIDIA B200", 100, 148, 1'965'000}, DType::bf16), 2250, 0.5);
  EXPECT_NEAR(tera_peak({"NVIDIA B200", 100, 148, 1'965'000}, DType::f32), 75, 1);
  EXPECT_NEAR(tera_peak({"NVIDIA A100-SXM4-80GB", 80, 108, 1'410'000}, DType::f16), 312, 1);
  EXPECT_NEAR(tera_peak({"Tesla T4", 75, 40, 1'590'000}, DType::f16), 65, 1);
  EXPECT_NEAR(tera_peak({"NVIDIA L40S", 89, 142, 2'520'000}, DType::f16), 366, 5);
  EXPECT_NEAR(tera_peak({"NVIDIA GeForce RTX 4090", 89, 128, 2'520'000}, DType::f16), 165.2, 0.1);
}

TEST(StatedPeaks, AreUnknownRatherThanGuessed) {
  EXPECT_TRUE(dense_peaks({"future", 150, 100, 2'000'000}).empty());
  EXPECT_TRUE(dense_peaks({"NVIDIA H100", 90, 132, 0}).empty());
  EXPECT_FALSE(bandwidth_peak({"NVIDIA H100", 90, 132, 1'980'000}));
  EXPECT_FALSE(dense_peaks({"Tesla T4", 75, 40, 1'590'000}).contains(DType::bf16));
  EXPECT_FALSE(dense_peaks({"NVIDIA GeForce GTX 1660", 75, 22, 1'785'000}).contains(DType::f16));
  EXPECT_FALSE(dense_peaks({"NVIDIA A10G", 86, 80, 1'710'000}).contains(DType::f16));
  EXPECT_FALSE(dense_peaks({"NVIDIA H20", 90, 78, 1'980'000}).contains(DType::f16));
  EXPECT_TRUE(dense_peaks({"NVIDIA H200", 90, 132, 1'980'000}).contains(DType::f16));
}

class ModuleCache : public testing::Test {
 protected:
  ~ModuleCache() override { remove_all(folder); }

  std::string fetch(const std::string& key, const std::string& module) const {
    return cached_module(folder, key, [&] { return module; });
  }
  [[nodiscard]] std::filesystem::path only_entry() const {
    return *std::filesystem::directory_iterator(folder);
  }

  std::filesystem::path folder = testing::TempDir() + "benchc-modules-" + std::to_string(getpid());
};

TEST_F(ModuleCache, CompilesEachKeyOnce) {
  const std::string binary("a\0b", 3);
  EXPECT_EQ(fetch("one", binary), binary);
  EXPECT_EQ(fetch("one", "again"), binary);
  EXPECT_EQ(fetch("two", "other"), "other");
}

TEST_F(ModuleCache, ReplacesADamagedEntry) {
  fetch("key", "first");
  resize_file(only_entry(), file_size(only_entry()) - 1);
  EXPECT_EQ(fetch("key", "second"), "second");
  std::fstream(only_entry()).seekp(-1, std::ios::end) << 'X';
  EXPECT_EQ(fetch("key", "third"), "third");
  EXPECT_EQ(fetch("key", "fourth"), "third");
}

TEST_F(ModuleCache, WorksWhereItCannotWrite) {
  std::ofstream(folder) << "a file in the way";
  EXPECT_EQ(fetch("key", "first"), "first");
  EXPECT_EQ(fetch("key", "second"), "second");
}

TEST_F(ModuleCache, ConcurrentRunsSeeWholeEntries) {
  const std::string module(1 << 18, 'm');
  std::vector<std::thread> runs(4);
  for (std::thread& run : runs) {
    run = std::thread([&] {
      for (int key = 0; key < 8; ++key) EXPECT_TRUE(fetch(std::to_string(key), module) == module);
    });
  }
  for (std::thread& run : runs) run.join();
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 8);
}

TEST(LibrarySearch, FindsAWheelOfTheActiveEnvironmentOrSaysWhereItLooked) {
  const std::filesystem::path environment =
      testing::TempDir() + "benchc-venv-" + std::to_string(getpid());
  const std::filesystem::path wheel =
      environment / "lib/python3.12/site-packages/nvidia/cublas/lib";
  create_directories(wheel);
  setenv("VIRTUAL_ENV", environment.c_str(), 1);
  const auto open = [] {
    try {
      return SharedLibrary::open(
                 {{"libmade_up.so.13", "libmade_up.so.12"}, nvidia_folders("cublas"), "install it"})
          .path()
          .string();
    } catch (const DeviceError& error) {
      return std::string(error.what());
    }
  };

  EXPECT_TRUE(
      open().starts_with("libmade_up.so.13 or libmade_up.so.12 was not found on the loader path"))
      << open();
  EXPECT_NE(open().find(" or in " + wheel.string()), std::string::npos) << open();
  std::ofstream(wheel / "libmade_up.so.13") << "not a library";
  EXPECT_NE(open().find("cannot be loaded: " + wheel.string()), std::string::npos) << open();
  copy_file(SharedLibrary::open({{"libm.so.6"}}).path(), wheel / "libmade_up.so.12");
  EXPECT_EQ(open(), wheel / "libmade_up.so.12");
  remove_all(environment);
}

TEST(LibrarySearch, TakesTheBestNameAnywhereAndPassesOverWhatIsUnusable) {
  const std::filesystem::path root = testing::TempDir() + "benchc-libs-" + std::to_string(getpid());
  const LibrarySearch search{{"libmade_up.so.13", "libmade_up.so.12"}, {root / "a", root / "b"}};
  for (const char* file : {"a/libmade_up.so.12", "b/libmade_up.so.12", "b/libmade_up.so.13"}) {
    create_directories((root / file).parent_path());
    copy_file(SharedLibrary::open({{"libm.so.6"}}).path(), root / file);
  }
  const auto open_after = [&](int refusals) -> std::string {
    try {
      return SharedLibrary::open(search,
                                 [&](const SharedLibrary& library) {
                                   if (refusals-- > 0) std::ignore = library.require({"made_up"});
                                 })
          .path();
    } catch (const DeviceError& error) {
      return error.what();
    }
  };

  EXPECT_EQ(open_after(3),
            (root / "b/libmade_up.so.13").string() + " is too old: it has no made_up");
  EXPECT_EQ(open_after(2), root / "b/libmade_up.so.12");
  EXPECT_EQ(open_after(1), root / "a/libmade_up.so.12");
  EXPECT_EQ(open_after(0), root / "b/libmade_up.so.13");
  remove_all(root);
}

TEST(KnownFaults, AreThoseOfAlgorithm66) {
  const MatmulAlgorithm split{.id = 66, .splits = 9, .stages = 35};
  EXPECT_TRUE(is_known_faulty(split, 11528, 23056));
  EXPECT_FALSE(is_known_faulty(split, 11520, 23040));
  EXPECT_FALSE(is_known_faulty(split, 11528 + 9 * 32, 23632));
  EXPECT_TRUE(is_known_faulty({.id = 66, .splits = 9, .stages = 34}, 11528 + 9 * 32, 23632));
  EXPECT_FALSE(is_known_faulty({.id = 21, .splits = 9, .stages = 35}, 11528, 23056));

  const std::int64_t two_gibibytes = std::int64_t{1} << 31;
  EXPECT_TRUE(is_known_faulty({.id = 66}, 64, two_gibibytes));
  EXPECT_FALSE(is_known_faulty({.id = 66}, 64, two_gibibytes - 16));
  EXPECT_FALSE(is_known_faulty({.id = 21}, 64, two_gibibytes));
}

TEST(OffsetExpression, DividesOnlyWhereTheStridesBreak) {
  using codegen::offset_expression;
  EXPECT_EQ(offset_expression("i", {2, 3, 4}, {12, 4, 1}), "i");
  EXPECT_EQ(offset_expression("i", {2, 3, 4}, {0, 0, 0}), "0");
  EXPECT_EQ(offset_expression("i", {2, 3, 4}, {0, 1, 0}), "i / 4u % 3u");
  EXPECT_EQ(offset_expression("i", {2, 3, 4}, {100, 8, 2}), "i % 12u * 2u + i / 12u * 100u");
}

class RealNvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      nvrtc_version();
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

// The lit tests cover the kernels that `plan --emit ptx` prints; these are the others.
TEST_F(RealNvrtc, CompilesTheOtherKernelsForEveryArchitecture) {
  const Kernel conv{ConvKernel{{2, 1}, {1, 0}, {1, 2}, 2},
                    {{0, 0, DType::f16, {2, 6, 9, 11}, channels_last_strides({2, 6, 9, 11})},
                     {0, 0, DType::f16, {4, 3, 3, 2}, channels_last_strides({4, 3, 3, 2})}},
                    {{0, 0, DType::f16, {2, 4, 5, 9}, channels_last_strides({2, 4, 5, 9})}}};
  for (const codegen::CudaFunction& function :
       {codegen::generate_fill(DType::bf16, 9, NormalFill{}),
        codegen::generate_fill(DType::f64, 9, NormalFill{}),
        codegen::generate_fill(DType::f32, 9, UniformFill{}),
        codegen::generate_fill(DType::f16, 9, ConstantFill{}), codegen::generate_hold(),
        codegen::generate_convolution(conv).functions.at(0)}) {
    for (const char* architecture : {"sm_75", "sm_80", "sm_90", "sm_120"}) {
      EXPECT_NE(compile_to_ptx(function.source, architecture).find(".entry " + function.name),
                std::string::npos);
    }
  }
}

TEST_F(RealNvrtc, MakesACubinUnlessTheDeviceIsNewerThanItself) {
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  const std::string source = codegen::generate_fill(DType::f32, 1, ConstantFill{}).source;
  EXPECT_TRUE(compile_module(source, 90).starts_with("\177ELF"));
  EXPECT_NE(compile_module(source, 990).find(".entry fill"), std::string::npos);
  EXPECT_THROW(compile_module(source, 20), DeviceError);
}

}  // namespace
}  // namespace benchc::cuda
