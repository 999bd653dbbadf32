// OpenBLAS is loaded on first use: that takes longer than all the rest of a small run, and reserves
// address space for every core.

#include "runtime/cpu/libraries/libraries.h"
#include "runtime/cpu/matrix/candidates.h"

#ifdef BENCHC_OPENBLAS_PATH

#include <cblas.h>
#include <dlfcn.h>

#include <atomic>
#include <limits>
#include <sstream>

#include "runtime/cpu/libraries/blas_operand.h"

namespace benchc::cpu {
namespace {

struct OpenBlas {
  decltype(&cblas_sgemm) sgemm = nullptr;
  decltype(&cblas_dgemm) dgemm = nullptr;
  std::string version;
  /// The CPU that it chose kernels for.
  std::string core;
};

std::atomic<bool> openblas_was_asked_for = false;

template <class Function>
Function* blas_symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

std::optional<OpenBlas> load_openblas() {
  void* library = dlopen(BENCHC_OPENBLAS_PATH, RTLD_LAZY);
  if (library == nullptr) library = dlopen("libopenblas.so.0", RTLD_LAZY);
  if (library == nullptr) return std::nullopt;
  // A build with threads of its own would ignore the thread count, and compete with ours.
  const auto threading = blas_symbol<int()>(library, "openblas_get_parallel");
  if (threading == nullptr || threading() != OPENBLAS_OPENMP) return std::nullopt;

  OpenBlas blas{blas_symbol<decltype(cblas_sgemm)>(library, "cblas_sgemm"),
                blas_symbol<decltype(cblas_dgemm)>(library, "cblas_dgemm")};
  if (blas.sgemm == nullptr || blas.dgemm == nullptr) return std::nullopt;
  std::string product;
  std::istringstream(blas_symbol<char*()>(library, "openblas_get_config")()) >> product >>
      blas.version;
  blas.core = blas_symbol<char*()>(library, "openblas_get_corename")();
  return blas;
}

const std::optional<OpenBlas>& openblas() {
  static const std::optional<OpenBlas> blas = load_openblas();
  openblas_was_asked_for = true;
  return blas;
}

template <class T, class Gemm>
std::unique_ptr<Launch> make_cblas_launch(Gemm gemm, const std::string& name, const Kernel& kernel,
                                          const Operands& operands) {
  const std::string implementation = "OpenBLAS " + name + " (" + openblas()->core + ")";
  return make_gemm_launch<T, blasint>(implementation, kernel, operands, [gemm](const auto& call) {
    gemm(CblasRowMajor, call.transpose_a ? CblasTrans : CblasNoTrans,
         call.transpose_b ? CblasTrans : CblasNoTrans, call.m, call.n, call.k, 1, call.a, call.lda,
         call.b, call.ldb, 0, call.c, call.n);
  });
}

std::unique_ptr<Launch> prepare_gemm(const Kernel& kernel, const Operands& operands,
                                     const Context& /*context*/) {
  if (kernel.output().dtype == DType::f64) {
    return make_cblas_launch<double>(openblas()->dgemm, "dgemm", kernel, operands);
  }
  return make_cblas_launch<float>(openblas()->sgemm, "sgemm", kernel, operands);
}

}  // namespace

std::unique_ptr<Launch> prepare_openblas_matmul(const Kernel& kernel, const Operands& operands,
                                                const Context& context) {
  const auto fits = [](const TensorRef& tensor) {
    return std::max({tensor.shape[1], tensor.shape[2], tensor.strides[1], tensor.strides[2]}) <=
           std::numeric_limits<blasint>::max();
  };
  if (size_of(kernel.output().dtype) < size_of(DType::f32) || !fits(kernel.inputs[0]) ||
      !fits(kernel.inputs[1]) || !openblas()) {
    return nullptr;
  }
  return prepare_then_epilogue(prepare_gemm, kernel, operands, context);
}

std::string openblas_version() {
  return openblas_was_asked_for && openblas() ? openblas()->version : "";
}

}  // namespace benchc::cpu

#else

namespace benchc::cpu {

std::unique_ptr<Launch> prepare_openblas_matmul(const Kernel& /*kernel*/,
                                                const Operands& /*operands*/,
                                                const Context& /*context*/) {
  return nullptr;
}

std::string openblas_version() { return ""; }

}  // namespace benchc::cpu

#endif
