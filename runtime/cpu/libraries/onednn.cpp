#include "runtime/cpu/libraries/onednn.h"

#include <fmt/format.h>

#include "runtime/cpu/libraries/libraries.h"
#include "runtime/cpu/matrix/candidates.h"

namespace benchc::cpu {
namespace onednn {
namespace {

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::algorithm algorithm_of(Activation activation) {
  switch (activation) {
    case Activation::relu:
      return dnnl::algorithm::eltwise_relu;
    case Activation::gelu:
      return dnnl::algorithm::eltwise_gelu_erf;
    case Activation::gelu_tanh:
      return dnnl::algorithm::eltwise_gelu_tanh;
    case Activation::sigmoid:
      return dnnl::algorithm::eltwise_logistic;
    case Activation::tanh:
      return dnnl::algorithm::eltwise_tanh;
    case Activation::silu:
      return dnnl::algorithm::eltwise_swish;
    case Activation::none:
      break;
  }
  return dnnl::algorithm::undef;
}

dnnl::primitive_attr attributes(const LibraryEpilogue& epilogue, const dnnl::memory::desc& output) {
  dnnl::post_ops post_ops;
  if (epilogue.residual) post_ops.append_binary(dnnl::algorithm::binary_add, output);
  if (epilogue.activation != Activation::none) {
    const dnnl::algorithm algorithm =
        epilogue.ceiling ? dnnl::algorithm::eltwise_clip : algorithm_of(epilogue.activation);
    const float alpha = epilogue.activation == Activation::silu ? 1 : 0;
    const auto beta = static_cast<float>(epilogue.ceiling.value_or(0));
#if DNNL_VERSION_MAJOR >= 3
    post_ops.append_eltwise(algorithm, alpha, beta);
#else
    post_ops.append_eltwise(1, algorithm, alpha, beta);
#endif
  }
  dnnl::primitive_attr result;
  result.set_post_ops(post_ops);
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // An environment variable could otherwise let f32 be computed in fewer bits.
  result.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return result;
}

/// A primitive with its arguments in the form of the C interface, which builds no map to run it.
class BoundPrimitive {
 public:
  explicit BoundPrimitive(const dnnl::primitive_desc_base& descriptor)
      : primitive_(descriptor.get()), stream_(engine()) {}

  void bind(int role, const dnnl::memory::desc& layout, Address address) {
    arguments_.push_back({role, memories_.emplace_back(layout, engine(), address).get()});
  }

  void run() const {
    const dnnl_status_t status = dnnl_primitive_execute(
        primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()), arguments_.data());
    if (status != dnnl_success) {
      throw DeviceError(
          DeviceError::Kind::failed,
          fmt::format("dnnl_primitive_execute failed with status {}", static_cast<int>(status)));
    }
  }

 private:
  dnnl::primitive primitive_;
  dnnl::stream stream_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

BoundPrimitive compile(const dnnl::primitive_desc_base& descriptor, const Context& context) {
  const CostTimer timer(context.costs.jit);
  return BoundPrimitive(descriptor);
}

std::int64_t bytes_of(const dnnl::memory::desc& layout) {
  return static_cast<std::int64_t>(layout.get_size());
}

class PrimitiveWork {
 public:
  PrimitiveWork(const dnnl::primitive_desc& descriptor, const dnnl::memory::desc& stored,
                bool frozen, const Kernel& kernel, const Operands& operands, const Context& context)
      : primitive_(compile(descriptor, context)),
        scratchpad_(context.scratch.reserve(bytes_of(descriptor.scratchpad_desc()))) {
    const dnnl::memory::desc wanted = descriptor.weights_desc(0);
    const auto reorder_into = [&](const Allocation& memory) {
      BoundPrimitive reorder =
          compile(dnnl::reorder::primitive_desc(engine(), stored, engine(), wanted), context);
      reorder.bind(DNNL_ARG_FROM, stored, operands.inputs[1]);
      reorder.bind(DNNL_ARG_TO, wanted, memory.get());
      return reorder;
    };
    if (wanted != stored && frozen) {
      packed_ = context.packings.share(kernel.inputs[1], wanted, [&] {
        Allocation memory = context.slabs.allocate(bytes_of(wanted));
        const BoundPrimitive reorder = reorder_into(memory);
        const CostTimer timer(context.costs.pack);
        reorder.run();
        return memory;
      });
    } else if (wanted != stored) {
      packed_ = context.scratch.inner().reserve(bytes_of(wanted));
      reorder_ = reorder_into(packed_);
    }
    const LibraryEpilogue epilogue = library_part(kernel);
    primitive_.bind(DNNL_ARG_SRC, descriptor.src_desc(0), operands.inputs[0]);
    primitive_.bind(DNNL_ARG_WEIGHTS, wanted, packed_ ? packed_.get() : operands.inputs[1]);
    primitive_.bind(DNNL_ARG_DST, descriptor.dst_desc(0), operands.output());
    primitive_.bind(DNNL_ARG_SCRATCHPAD, descriptor.scratchpad_desc(), scratchpad_.get());
    if (epilogue.bias) {
      primitive_.bind(DNNL_ARG_BIAS, descriptor.weights_desc(1), operands.inputs[bias_input]);
    }
    if (epilogue.residual) {
      primitive_.bind(DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, descriptor.dst_desc(0),
                      operands.inputs[residual_input(epilogue)]);
    }
  }

  void operator()() const {
    if (reorder_) reorder_->run();
    primitive_.run();
  }

 private:
  BoundPrimitive primitive_;
  Allocation scratchpad_;
  Allocation packed_;
  std::optional<BoundPrimitive> reorder_;
};

/// The library has a layout of its own for the filters, so they are reordered in every launch.
class GradientWork {
 public:
  GradientWork(const dnnl::primitive_desc& descriptor, const dnnl::memory::desc& stored,
               const ConvGradientKernel& conv, const Operands& operands, const Context& context)
      : is_of_images_(conv.of == ConvGradientKernel::Of::images),
        wanted_(is_of_images_ ? descriptor.weights_desc(0) : descriptor.diff_weights_desc(0)),
        primitive_(compile(descriptor, context)),
        reorder_(compile(dnnl::reorder::primitive_desc(engine(), is_of_images_ ? stored : wanted_,
                                                       engine(), is_of_images_ ? wanted_ : stored),
                         context)),
        scratchpad_(context.scratch.reserve(bytes_of(descriptor.scratchpad_desc()))),
        packed_(context.scratch.inner().reserve(bytes_of(wanted_))) {
    const ConvTensors addresses(conv, operands.inputs, operands.output());
    reorder_.bind(is_of_images_ ? DNNL_ARG_FROM : DNNL_ARG_TO, stored, addresses.filters);
    reorder_.bind(is_of_images_ ? DNNL_ARG_TO : DNNL_ARG_FROM, wanted_, packed_.get());
    primitive_.bind(is_of_images_ ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC,
                    is_of_images_ ? descriptor.diff_src_desc(0) : descriptor.src_desc(0),
                    addresses.images);
    primitive_.bind(is_of_images_ ? DNNL_ARG_WEIGHTS : DNNL_ARG_DIFF_WEIGHTS, wanted_,
                    packed_.get());
    primitive_.bind(DNNL_ARG_DIFF_DST, descriptor.diff_dst_desc(0), addresses.results);
    primitive_.bind(DNNL_ARG_SCRATCHPAD, descriptor.scratchpad_desc(), scratchpad_.get());
  }

  void operator()() const {
    if (is_of_images_) reorder_.run();
    primitive_.run();
    if (!is_of_images_) reorder_.run();
  }

 private:
  bool is_of_images_;
  dnnl::memory::desc wanted_;
  BoundPrimitive primitive_;
  BoundPrimitive reorder_;
  Allocation scratchpad_;
  Allocation packed_;
};

}  // namespace

std::optional<dnnl::memory::data_type> data_type(DType dtype) {
  if (!has_native_arithmetic(dtype)) return std::nullopt;
  switch (dtype) {
    case DType::f64:
      return std::nullopt;
    case DType::f32:
    case DType::tf32:
      return dnnl::memory::data_type::f32;
    case DType::f16:
      return dnnl::memory::data_type::f16;
    case DType::bf16:
      return dnnl::memory::data_type::bf16;
    case DType::boolean:
    case DType::i32:
    case DType::i64:
    case DType::i8:
    case DType::u8:
    case DType::i4:
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f4e2m1:
      break;
  }
  throw_unhandled(dtype);
}

dnnl::primitive_desc describe_matmul(const Tensors& tensors, const LibraryEpilogue& epilogue) {
  const auto& [source, weights, bias, output] = tensors;
#if DNNL_VERSION_MAJOR >= 3
  return dnnl::matmul::primitive_desc(engine(), source, weights, bias, output,
                                      attributes(epilogue, output), true);
#else
  return dnnl::matmul::primitive_desc({source, weights, bias, output}, attributes(epilogue, output),
                                      engine(), true);
#endif
}

dnnl::primitive_desc describe_conv(const Tensors& tensors, const ConvKernel& conv,
                                   const LibraryEpilogue& epilogue) {
  const auto& [source, weights, bias, output] = tensors;
  const dnnl::memory::dims stride{conv.stride[0], conv.stride[1]};
  const dnnl::memory::dims gaps{conv.dilation[0] - 1, conv.dilation[1] - 1};
  const dnnl::memory::dims padding{conv.padding[0], conv.padding[1]};
  constexpr auto inference = dnnl::prop_kind::forward_inference;
  constexpr auto direct = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
  return dnnl::convolution_forward::primitive_desc(engine(), inference, direct, source, weights,
                                                   bias, output, stride, gaps, padding, padding,
                                                   attributes(epilogue, output), true);
#else
  return dnnl::convolution_forward::primitive_desc(
      {inference, direct, source, weights, bias, output, stride, gaps, padding, padding},
      attributes(epilogue, output), engine(), true);
#endif
}

dnnl::primitive_desc describe_conv_gradient(const Tensors& tensors,
                                            const ConvGradientKernel& conv) {
  const dnnl::memory::dims stride{conv.stride[0], conv.stride[1]};
  const dnnl::memory::dims gaps{conv.dilation[0] - 1, conv.dilation[1] - 1};
  const dnnl::memory::dims padding{conv.padding[0], conv.padding[1]};
  const auto describe = [&]<class Primitive>(auto kind_and_algorithm, auto... hint) {
    return std::apply(
        [&](auto... start) {
#if DNNL_VERSION_MAJOR >= 3
          return typename Primitive::primitive_desc(
              engine(), start..., tensors.source, tensors.weights, tensors.output, stride, gaps,
              padding, padding, hint..., attributes({}, tensors.output), true);
#else
          return typename Primitive::primitive_desc(
              {start..., tensors.source, tensors.weights, tensors.output, stride, gaps, padding,
               padding},
              attributes({}, tensors.output), engine(), hint..., true);
#endif
        },
        kind_and_algorithm);
  };
  constexpr auto direct = dnnl::algorithm::convolution_direct;
  const auto forward = describe.operator()<dnnl::convolution_forward>(
      std::tuple{dnnl::prop_kind::forward_training, direct});
  if (!forward) return {};
  if (conv.of == ConvGradientKernel::Of::images)
    return describe.operator()<dnnl::convolution_backward_data>(std::tuple{direct}, forward);
  return describe.operator()<dnnl::convolution_backward_weights>(std::tuple{direct}, forward);
}

bool unfolds_windows(const dnnl::primitive_desc& descriptor, const Kernel& kernel) {
  return std::holds_alternative<ConvKernel>(kernel.operation) &&
         std::string_view(descriptor.impl_info_str()).ends_with("gemm:jit");
}

std::unique_ptr<Launch> make_primitive_launch(const dnnl::primitive_desc& descriptor,
                                              const dnnl::memory::desc& weights, bool frozen,
                                              const Kernel& kernel, const Operands& operands,
                                              const Context& context) {
  const std::string name = descriptor.impl_info_str();
  const bool slow = unfolds_windows(descriptor, kernel) || name.find("ref") != std::string::npos;
  return make_launch_of<PrimitiveWork>({.implementation = "oneDNN " + name, .slow_path = slow},
                                       descriptor, weights, frozen, kernel, operands, context);
}

std::unique_ptr<Launch> make_gradient_launch(const dnnl::primitive_desc& descriptor,
                                             const dnnl::memory::desc& filters,
                                             const Kernel& kernel, const Operands& operands,
                                             const Context& context) {
  return make_launch_of<GradientWork>(
      {.implementation = fmt::format("oneDNN {}", descriptor.impl_info_str())}, descriptor, filters,
      std::get<ConvGradientKernel>(kernel.operation), operands, context);
}

}  // namespace onednn

bool has_native_arithmetic(DType dtype) {
  [[maybe_unused]] const auto includes = [](dnnl_cpu_isa_t isa) {
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
  };
  if (!is_narrow(dtype)) return true;
#ifdef __x86_64__
  if (dtype == DType::bf16) return includes(dnnl_cpu_isa_avx512_core_bf16);
#if DNNL_VERSION_MAJOR >= 3
  // Below this, the library widens f16 too.
  return includes(dnnl_cpu_isa_avx512_core_amx_fp16);
#endif
#endif
  return false;
}

std::string onednn_version() {
  const dnnl_version_t* const version = dnnl_version();
  return fmt::format("{}.{}.{}", version->major, version->minor, version->patch);
}

}  // namespace benchc::cpu
