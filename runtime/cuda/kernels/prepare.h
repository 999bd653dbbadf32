#pragma once

#include <memory>

#include "runtime/cuda/device/context.h"

namespace benchc::cuda {

/// The arguments of Backend::prepare. They last until it returns.
struct Request {
  Context& context;
  const Kernel& kernel;
  const Operands& operands;
  SetupCosts& costs;
  CandidateFilter filter;
};

std::unique_ptr<Launch> prepare_generated(const Request& request,
                                          const codegen::CudaProgram& program);
std::unique_ptr<Launch> prepare_matmul(const Request& request);
std::unique_ptr<Launch> prepare_quantized_matmul(const Request& request);
std::unique_ptr<Launch> prepare_convolution(const Request& request);
std::unique_ptr<Launch> prepare_conv_gradient(const Request& request);
/// Also takes its gradient.
std::unique_ptr<Launch> prepare_attention(const Request& request);
std::unique_ptr<Launch> prepare_own_kernel(const Request& request);
std::unique_ptr<Launch> prepare_transfer(const Request& request);

/// Follows `product`, which has applied `fused`, with a generated loop that applies the rest of the
/// epilogue in place. `fused` is the kernel's `library_part`, or a start of that.
std::unique_ptr<Launch> finish_epilogue(const Request& request, std::unique_ptr<Launch> product,
                                        const LibraryEpilogue& fused);

/// Throws DeviceError if the GPU has no matrix arithmetic in the kernel's dtype.
void require_matrix_dtype(const Request& request);

/// The largest power of two, up to `limit`, that divides the address.
std::int64_t alignment_of(Address address, std::int64_t limit);

/// Backend::evict_caches.
void enqueue_eviction(Context& context);

/// Backend::fill.
void enqueue_fill(Context& context, Address first, DType dtype, std::int64_t count,
                  const Initializer& initializer, RandomStream stream);

/// Backend::survey.
Survey run_survey(Context& context, Address first, DType dtype, std::int64_t count);

}  // namespace benchc::cuda
