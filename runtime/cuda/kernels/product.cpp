// cuBLASLt is column-major, so a row-major product is computed as its transpose: its first operand
// is our second, and its rows are our columns.

#include "runtime/cuda/kernels/product.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/cuda/device/queued_launch.h"
#include "runtime/cuda/libraries/cublaslt_algorithm.h"

namespace benchc::cuda {
namespace {

/// More than are ever timed, since the first several may share a known fault.
constexpr int matmul_algorithms = 32;
constexpr std::int64_t best_matrix_alignment = 256;
/// Early headers lack their names.
constexpr int a_scale_mode_attribute = 31;
constexpr int b_scale_mode_attribute = 32;

std::int64_t most_batched_matrices(DType operand) {
  // NVIDIA's known issue 5541380: these versions may refuse a batch of results in int32.
  const std::size_t version = cublaslt().version_number;
  if (operand == DType::i8 && version >= 130002 && version <= 130100) return 1;
  // Not every algorithm takes more.
  return 65535;
}

cudaDataType_t matrix_data_type(DType dtype) {
  switch (dtype) {
    case DType::f64:
      return CUDA_R_64F;
    case DType::f32:
    case DType::tf32:
      return CUDA_R_32F;
    case DType::f16:
      return CUDA_R_16F;
    case DType::bf16:
      return CUDA_R_16BF;
    case DType::i32:
      return CUDA_R_32I;
    case DType::i8:
      return CUDA_R_8I;
    case DType::f8e4m3:
      return CUDA_R_8F_E4M3;
    case DType::f8e5m2:
      return CUDA_R_8F_E5M2;
    case DType::f4e2m1:
      // Early headers lack the name.
      return static_cast<cudaDataType_t>(33);
    case DType::boolean:
    case DType::i64:
    case DType::u8:
    case DType::i4:
      break;
  }
  throw_unhandled(dtype);
}

cublasComputeType_t matrix_compute_type(DType operand) {
  switch (operand) {
    case DType::f64:
      return CUBLAS_COMPUTE_64F;
    case DType::tf32:
      return CUBLAS_COMPUTE_32F_FAST_TF32;
    case DType::f32:
    case DType::f16:
    case DType::bf16:
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f4e2m1:
      return CUBLAS_COMPUTE_32F;
    case DType::i8:
      return CUBLAS_COMPUTE_32I;
    case DType::u8:
    case DType::i4:
    case DType::boolean:
    case DType::i32:
    case DType::i64:
      break;
  }
  throw_unhandled(operand);
}

cublasLtEpilogue_t library_epilogue(const LibraryEpilogue& epilogue) {
  switch (epilogue.activation) {
    case Activation::relu:
      return epilogue.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    case Activation::gelu_tanh:
      return epilogue.bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    default:
      return epilogue.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  }
}

/// The starts of the epilogue that the library may apply, best guess first.
std::vector<LibraryEpilogue> fusable_parts(const Request& request, const ProductView& view) {
  const LibraryEpilogue whole = library_part(request.kernel);
  // The library's bias runs along the other dimension.
  if (whole.bias && view.swapped) return {LibraryEpilogue{}};
  // The library's GELU is the tanh form, with no promise of full precision.
  const bool offered =
      (whole.activation == Activation::relu && !whole.ceiling) ||
      (whole.activation == Activation::gelu_tanh && is_half(request.kernel.output().dtype));
  std::vector<LibraryEpilogue> parts{offered ? whole : LibraryEpilogue{whole.bias, whole.residual}};
  if (whole.bias && whole.residual) {
    // On sm_12x its kernels for both at once are reported to take twice as long as for either.
    const bool slow_together = request.context.gpu.capability / 10 == 12;
    parts.insert(slow_together ? parts.begin() : parts.end(), LibraryEpilogue{.bias = true});
  }
  if (parts.back() != LibraryEpilogue{}) parts.emplace_back();
  return parts;
}

/// An attribute's size is part of its type, so each caller spells out `Value`.
template <class Value, class Setter, class Handle, class Attribute>
void set_attribute(const Setter& setter, const Handle& handle, Attribute attribute,
                   std::type_identity_t<Value> value) {
  setter(handle.get(), attribute, &value, sizeof value);
}

struct Matrix {
  Owned<cublasLtMatrixLayout_t> layout;
  cublasOperation_t operation = CUBLAS_OP_N;
  Address address = nullptr;
  std::int64_t leading_bytes = 0;
  std::int64_t batch_stride_bytes = 0;
  /// Every matrix in the batch has it.
  std::uint32_t alignment = 0;

  [[nodiscard]] Address at(std::int64_t matrix) const {
    return address + matrix * batch_stride_bytes;
  }
};

/// Describes `batch` consecutive matrices of `tensor`.
Matrix describe_matrix(const TensorRef& tensor, std::int64_t batch, Address address) {
  const CublasLt& api = cublaslt();
  const Strides& strides = tensor.strides;
  const bool row_major = strides[2] == 1 && strides[1] >= tensor.shape[2];
  cublasLtMatrixLayout_t layout = nullptr;
  api.cublasLtMatrixLayoutCreate(&layout, matrix_data_type(tensor.dtype),
                                 static_cast<std::uint64_t>(tensor.shape[row_major ? 2 : 1]),
                                 static_cast<std::uint64_t>(tensor.shape[row_major ? 1 : 2]),
                                 strides[row_major ? 1 : 2]);
  Matrix matrix{own(layout, api.cublasLtMatrixLayoutDestroy), row_major ? CUBLAS_OP_N : CUBLAS_OP_T,
                address, byte_offset(tensor.dtype, strides[row_major ? 1 : 2]),
                byte_offset(tensor.dtype, strides[0])};

  std::int64_t alignment = alignment_of(address, best_matrix_alignment);
  if (batch > 1) {
    const auto& set = api.cublasLtMatrixLayoutSetAttribute;
    set_attribute<std::int32_t>(set, matrix.layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                static_cast<std::int32_t>(batch));
    set_attribute<std::int64_t>(set, matrix.layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                strides[0]);
    alignment = std::gcd(alignment, matrix.batch_stride_bytes);
  }
  matrix.alignment = static_cast<std::uint32_t>(alignment);
  return matrix;
}

/// `d = activation(alpha a b + beta c + bias)`, in the library's terms.
class Product {
 public:
  Product(const Request& request, const ProductView& view, const LibraryEpilogue& fused);

  [[nodiscard]] std::vector<cublasLtMatmulHeuristicResult_t> algorithms() const;
  void enqueue(const cublasLtMatmulAlgo_t& algorithm) const;

 private:
  const Context& context_;
  std::int64_t depth_;
  std::int64_t matrices_;
  /// The same in every call, so that one algorithm suits them all.
  std::int64_t matrices_per_call_;
  Matrix a_;
  Matrix b_;
  Matrix c_;
  Matrix d_;
  Owned<cublasLtMatmulDesc_t> operation_;
  /// Each holds a number in the dtype of the accumulator.
  alignas(double) std::array<std::byte, sizeof(double)> alpha_{};
  alignas(double) std::array<std::byte, sizeof(double)> beta_{};
  bool narrow_output_;
  std::size_t workspace_bytes_;
  Allocation workspace_;
};

Product::Product(const Request& request, const ProductView& view, const LibraryEpilogue& fused)
    : context_(request.context),
      depth_(view.left.shape[2]),
      matrices_(view.left.shape[0]),
      matrices_per_call_(
          divide_up(matrices_, divide_up(matrices_, most_batched_matrices(view.left.dtype)))),
      narrow_output_(is_narrow(request.kernel.output().dtype)),
      workspace_bytes_(product_workspace_bytes(context_)),
      workspace_(product_workspace(request.context)) {
  const CublasLt& api = cublaslt();
  const Kernel& kernel = request.kernel;
  const Operands& operands = request.operands;
  const ProductTypes types = product_types(kernel);
  const TensorRef result =
      row_major_ref(0, {types.result, {matrices_, view.left.shape[1], view.right.shape[2]}});
  a_ = describe_matrix(view.right, matrices_per_call_, operands.inputs[view.swapped ? 0 : 1]);
  b_ = describe_matrix(view.left, matrices_per_call_, operands.inputs[view.swapped ? 1 : 0]);
  c_ = describe_matrix(result, matrices_per_call_,
                       fused.residual ? operands.inputs[residual_input(fused)] : operands.output());
  d_ = describe_matrix(result, matrices_per_call_, operands.output());

  store_element(types.accumulator, view.scale, alpha_.data());
  store_element(types.accumulator, fused.residual ? 1 : 0, beta_.data());

  cublasLtMatmulDesc_t operation = nullptr;
  api.cublasLtMatmulDescCreate(&operation, matrix_compute_type(types.operand),
                               matrix_data_type(types.accumulator));
  operation_ = own(operation, api.cublasLtMatmulDescDestroy);
  const auto& set = api.cublasLtMatmulDescSetAttribute;
  set_attribute<std::int32_t>(set, operation_, CUBLASLT_MATMUL_DESC_TRANSA, a_.operation);
  set_attribute<std::int32_t>(set, operation_, CUBLASLT_MATMUL_DESC_TRANSB, b_.operation);
  set_attribute<std::uint32_t>(set, operation_, CUBLASLT_MATMUL_DESC_EPILOGUE,
                               library_epilogue(fused));
  const auto set_scale = [&](const FactorScale& scale, auto pointer_attribute, int mode_attribute) {
    if (scale.values != nullptr)
      set_attribute<const void*>(set, operation_, pointer_attribute, scale.values);
    // Early libraries know no mode, and have only this one.
    if (scale.mode == ScaleMode::scalar) return;
    set_attribute<ScaleMode>(
        set, operation_, static_cast<cublasLtMatmulDescAttributes_t>(mode_attribute), scale.mode);
  };
  set_scale(view.right_scale, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a_scale_mode_attribute);
  set_scale(view.left_scale, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, b_scale_mode_attribute);
  if (fused.bias) {
    set_attribute<const void*>(set, operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                               operands.inputs[bias_input]);
    // The heuristic reads the bias's alignment from that pointer. PyTorch also passes it as D's.
    d_.alignment =
        static_cast<std::uint32_t>(alignment_of(operands.inputs[bias_input], d_.alignment));
  }
}

std::vector<cublasLtMatmulHeuristicResult_t> Product::algorithms() const {
  const CublasLt& api = cublaslt();
  cublasLtMatmulPreference_t handle = nullptr;
  api.cublasLtMatmulPreferenceCreate(&handle);
  const auto preference = own(handle, api.cublasLtMatmulPreferenceDestroy);
  const auto& set = api.cublasLtMatmulPreferenceSetAttribute;
  set_attribute<std::uint64_t>(set, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                               workspace_bytes_);
  set_attribute<std::uint32_t>(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                               a_.alignment);
  set_attribute<std::uint32_t>(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                               b_.alignment);
  set_attribute<std::uint32_t>(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                               c_.alignment);
  set_attribute<std::uint32_t>(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
                               d_.alignment);
  if (narrow_output_) {
    // The other ways to split K round each partial sum to 16 bits.
    set_attribute<std::uint32_t>(set, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                 CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  }

  std::vector<cublasLtMatmulHeuristicResult_t> results(matmul_algorithms);
  int count = 0;
  api.cublasLtMatmulAlgoGetHeuristic(
      context_.cublaslt_handle.get(), operation_.get(), a_.layout.get(), b_.layout.get(),
      c_.layout.get(), d_.layout.get(), handle, matmul_algorithms, results.data(), &count);
  results.resize(static_cast<std::size_t>(count));
  const std::int64_t leading_bytes =
      std::max({a_.leading_bytes, b_.leading_bytes, d_.leading_bytes});
  std::erase_if(results, [&](const auto& result) {
    return result.state != CUBLAS_STATUS_SUCCESS ||
           is_known_faulty(describe_algorithm(result.algo), depth_, leading_bytes);
  });
  return results;
}

void Product::enqueue(const cublasLtMatmulAlgo_t& algorithm) const {
  for (std::int64_t done = 0; done < matrices_; done += matrices_per_call_) {
    // The last call may repeat a few matrices, which is harmless as no input is the output.
    const std::int64_t first = std::min(done, matrices_ - matrices_per_call_);
    cublaslt().cublasLtMatmul(context_.cublaslt_handle.get(), operation_.get(), alpha_.data(),
                              a_.at(first), a_.layout.get(), b_.at(first), b_.layout.get(),
                              beta_.data(), c_.at(first), c_.layout.get(), d_.at(first),
                              d_.layout.get(), &algorithm, workspace_.get(), workspace_bytes_,
                              context_.stream());
  }
}

std::vector<Candidate> product_candidates(const Request& request, const ProductView& view,
                                          const LibraryEpilogue& fused) {
  open_cublaslt(request.context);
  const auto product = std::make_shared<const Product>(request, view, fused);
  std::vector<Candidate> candidates;
  for (const cublasLtMatmulHeuristicResult_t& result : product->algorithms()) {
    candidates.emplace_back([=, algorithm = result.algo] {
      auto launch = make_launch(request.context, {algorithm_name(describe_algorithm(algorithm))},
                                [product, algorithm] { product->enqueue(algorithm); });
      return finish_epilogue(request, std::move(launch), fused);
    });
  }
  return candidates;
}

}  // namespace

void open_cublaslt(Context& context) {
  if (context.cublaslt_handle) return;
  cublasLtHandle_t handle = nullptr;
  cublaslt().cublasLtCreate(&handle);
  context.cublaslt_handle = own(handle, cublaslt().cublasLtDestroy);
  context.info.libraries["cuBLASLt"] = cublaslt().version;
}

/// These are the sizes that NVIDIA recommends for cuBLASLt.
std::int64_t product_workspace_bytes(const Context& context) {
  return (context.gpu.capability >= 90 ? 32 : 4) << 20;
}

Allocation product_workspace(Context& context) {
  return context.workspace(product_workspace_bytes(context));
}

std::vector<CandidateGroup> product_groups(const Request& request, const ProductView& view) {
  std::vector<CandidateGroup> groups;
  for (const LibraryEpilogue& fused : fusable_parts(request, view)) {
    groups.push_back({[=] { return product_candidates(request, view, fused); }});
  }
  return groups;
}

}  // namespace benchc::cuda
