#include <optional>

#include "runtime/cuda/cudnn/candidates.h"
#include "runtime/cuda/kernels/product.h"

namespace benchc::cuda {
namespace {

/// A 1 by 1 convolution is the pixels times the transposed filters if it is channels-last, and
/// otherwise the filters times each image's planes.
std::optional<ProductView> as_product(const Kernel& kernel) {
  const auto& conv = std::get<ConvKernel>(kernel.operation);
  const TensorRef& x = kernel.inputs[0];
  const Shape& filter = kernel.inputs[1].shape;
  if (filter[2] != 1 || filter[3] != 1 || conv.groups != 1 || conv.stride != Pair{1, 1} ||
      conv.padding != Pair{0, 0}) {
    return std::nullopt;
  }
  const auto matrices = [&](const Shape& shape, const Strides& strides) {
    return TensorRef{.dtype = x.dtype, .shape = shape, .strides = strides};
  };
  const std::int64_t images = x.shape[0];
  const std::int64_t channels = x.shape[1];
  const std::int64_t pixels = x.shape[2] * x.shape[3];
  if (is_channels_last(x) && is_channels_last(kernel.output())) {
    return ProductView{matrices({1, images * pixels, channels}, {0, channels, 1}),
                       matrices({1, channels, filter[0]}, {0, 1, channels})};
  }
  return ProductView{matrices({images, filter[0], channels}, {0, channels, 1}),
                     matrices({images, channels, pixels}, {channels * pixels, pixels, 1}), true};
}

}  // namespace

std::unique_ptr<Launch> prepare_convolution(const Request& request) {
  require_matrix_dtype(request);
  const auto& conv = std::get<ConvKernel>(request.kernel.operation);
  const LibraryEpilogue whole = library_part(request.kernel);

  std::vector<CandidateGroup> groups;
  if (const std::optional<ProductView> product = as_product(request.kernel)) {
    groups = product_groups(request, *product);
  } else {
    // A missing cuDNN is reported, rather than hidden behind the direct kernel.
    open_cudnn(request.context);
  }
  const auto add_engines = [&](const LibraryEpilogue& fused, Engines engines) {
    const auto list = [=] {
      open_cudnn(request.context);
      return cudnn_convolutions(request, fused, engines);
    };
    groups.push_back({list, engines == Engines::fallback});
  };

  // Fusing any other activation makes cuDNN compile for a second or two, and approximate it.
  const bool offered = whole.activation == Activation::relu && !whole.ceiling;
  const LibraryEpilogue fused = offered ? whole : LibraryEpilogue{whole.bias, whole.residual};
  // The engines that specialise in groups fuse nothing, and those that fuse are generic.
  if (fused != LibraryEpilogue{} && conv.groups == 1) add_engines(fused, Engines::ranked);
  add_engines({}, Engines::ranked);
  if (fused != LibraryEpilogue{} && conv.groups > 1) add_engines(fused, Engines::ranked);
  add_engines({}, Engines::fallback);

  const Candidate direct = [&] {
    return prepare_generated(request, codegen::generate_convolution(request.kernel));
  };
  groups.push_back({[&] { return std::vector{direct}; }, true});
  return choose_launch(request, groups, "no algorithm can run the convolution");
}

std::unique_ptr<Launch> prepare_conv_gradient(const Request& request) {
  require_matrix_dtype(request);
  open_cudnn(request.context);
  const Candidate direct = [&] {
    return prepare_generated(request, codegen::generate_conv_gradient(request.kernel));
  };
  return choose_launch(request,
                       {{[&] { return cudnn_conv_gradients(request, Engines::ranked); }},
                        {[&] { return cudnn_conv_gradients(request, Engines::fallback); }, true},
                        {[&] { return std::vector{direct}; }, true}},
                       "no algorithm can run the gradient of the convolution");
}

}  // namespace benchc::cuda
