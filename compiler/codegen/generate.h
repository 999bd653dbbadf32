#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/ir/initializer.h"
#include "compiler/plan/kernel.h"

// Each function writes CUDA C for one kind of Kernel, specialised to its sizes, its strides and the
// alignment that follows from its offsets.
namespace benchc::codegen {

struct CudaFunction {
  std::string name;
  /// A whole translation unit that includes nothing and suits every architecture.
  std::string source;
  std::int64_t blocks = 1;
  std::int64_t threads = 1;
};

/// Functions to launch in order. Each takes pointers to the kernel's inputs, to its outputs, and to
/// scratch memory if there is any.
struct CudaProgram {
  std::vector<CudaFunction> functions;
  /// It becomes a step's `implementation`.
  std::string description;
  std::int64_t scratch_bytes = 0;
  /// It leaves most of the GPU's speed unused.
  bool slow_path = false;
};

/// It has no functions where a library or a copy is the first choice.
CudaProgram generate(const Kernel& kernel);

CudaProgram generate_loop(const Kernel& kernel);
CudaProgram generate_scatter(const Kernel& kernel);
CudaProgram generate_scan(const Kernel& kernel);
CudaProgram generate_top_k(const Kernel& kernel);

/// It reads the right factor once for every few rows, so it suits only a few.
CudaProgram generate_quantized_matmul(const Kernel& kernel);
/// Writes one factor of a quantised matmul to `wide`, whose rows may end in zeros. With `scaled` it
/// applies the scale and the zero point. It takes the kernel's inputs, and `wide` as its output.
CudaProgram generate_widening(const Kernel& kernel, std::size_t side, const TensorRef& wide,
                              bool scaled);
bool has_few_quantized_rows(const Kernel& kernel);
/// Whether it comes before even the library's narrow instructions.
bool prefers_generated_quantized_matmul(const Kernel& kernel);

/// These four stand in where cuDNN has no engine. The convolution includes its epilogue.
CudaProgram generate_attention(const Kernel& kernel);
CudaProgram generate_attention_gradient(const Kernel& kernel);
CudaProgram generate_convolution(const Kernel& kernel);
CudaProgram generate_conv_gradient(const Kernel& kernel);

/// Whether cuDNN's fused attention, or its gradient, can take this dtype, these sizes and this
/// mask, once heads are padded.
bool suits_fused_attention(const Kernel& kernel);
/// Whether it can take one of the operands where it is: each head is whole, aligned vectors.
bool suits_tensor_cores(const TensorRef& heads);
/// cuDNN takes an additive mask of this shape instead. Only batches and heads are broadcast.
Shape attention_bias_shape(const TensorRef& mask);
/// Whether cuDNN would leave most multiprocessors idle, and the generated kernel would not.
bool prefers_split_keys(const Kernel& kernel);

/// The source depends on the dtype and the kind of initializer alone. The parameters are the first
/// element, the count, a RandomStream's three fields, and the initializer's two values, which are
/// doubles except in `randint`.
CudaFunction generate_fill(DType dtype, std::int64_t count, const Initializer& initializer);

/// The source is always the same. The parameters are the first word, SurveyWords' `count`, `last`,
/// `exponent` and `exponent_unit`, and room for a SurveyPart from each thread.
CudaFunction generate_survey(std::int64_t words);

/// Spins until the 64-bit count at `released` reaches `ticket`, or for `limit` nanoseconds. The
/// count at `timeouts` is then cleared or raised. The parameters are those two, `ticket` and
/// `limit`.
CudaFunction generate_hold();

}  // namespace benchc::codegen
