#pragma once

// The one place that knows how oneDNN 2 and 3 differ.

#include <dnnl.hpp>
#include <optional>

#include "runtime/cpu/context.h"

namespace benchc::cpu::onednn {

/// The library's view of a matmul or a convolution. The weights may leave their layout open.
struct Tensors {
  dnnl::memory::desc source;
  dnnl::memory::desc weights;
  /// Empty without one.
  dnnl::memory::desc bias;
  dnnl::memory::desc output;
};

/// Absent for a dtype that the library does not compute in on a CPU.
std::optional<dnnl::memory::data_type> data_type(DType dtype);

/// Both give an empty descriptor where the library has no implementation.
dnnl::primitive_desc describe_matmul(const Tensors& tensors, const LibraryEpilogue& epilogue);
dnnl::primitive_desc describe_conv(const Tensors& tensors, const ConvKernel& conv,
                                   const LibraryEpilogue& epilogue);

/// The tensors are the forward convolution's.
dnnl::primitive_desc describe_conv_gradient(const Tensors& tensors, const ConvGradientKernel& conv);

/// Whether it is the library's last resort for a convolution, which copies every window out.
bool unfolds_windows(const dnnl::primitive_desc& descriptor, const Kernel& kernel);

/// `weights` is the layout that they are stored in. If the primitive wants another, they are
/// reordered: now if they are `frozen`, and otherwise in every launch.
std::unique_ptr<Launch> make_primitive_launch(const dnnl::primitive_desc& descriptor,
                                              const dnnl::memory::desc& weights, bool frozen,
                                              const Kernel& kernel, const Operands& operands,
                                              const Context& context);

/// `filters` is the layout that they, or their gradient, are stored in.
std::unique_ptr<Launch> make_gradient_launch(const dnnl::primitive_desc& descriptor,
                                             const dnnl::memory::desc& filters,
                                             const Kernel& kernel, const Operands& operands,
                                             const Context& context);

}  // namespace benchc::cpu::onednn
