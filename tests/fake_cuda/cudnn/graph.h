#pragma once

// Finalized descriptors as plain data.

#include <cstdint>
#include <map>
#include <vector>

#include "tests/fake_cuda/core/numbers.h"
#include "tests/fake_cuda/cudnn/descriptor.h"

namespace fake_cuda {

using Sizes = std::vector<std::int64_t>;

struct GraphTensor {
  std::int64_t id = 0;
  Number type = Number::f32;
  Sizes sizes;
  Sizes strides;
  std::int64_t alignment = 0;
  bool is_virtual = false;
  bool by_value = false;

  bool operator==(const GraphTensor&) const = default;
  [[nodiscard]] std::int64_t count() const;
  /// From its first element to the end of its last.
  [[nodiscard]] std::size_t bytes() const;
};

struct GraphOperation {
  enum class Kind : std::uint8_t {
    convolution,
    data_gradient,
    filter_gradient,
    pointwise,
    matmul,
    reduction,
    reshape
  };

  Kind kind = Kind::pointwise;
  /// X and W; DY and W; X and DY; X, B and T; A and B; or X.
  std::vector<GraphTensor> inputs;
  GraphTensor output;
  Number compute = Number::f32;
  /// The convolution mode, pointwise mode or reduction operator.
  std::int64_t mode = 0;
  /// Factors of the first two inputs; a convolution's first scales its result.
  double alpha = 1;
  double second_alpha = 1;

  Sizes strides;
  Sizes padding;
  Sizes dilations;
  std::int64_t axis = 0;
};

struct OperationGraph {
  /// Each follows those that it reads.
  std::vector<GraphOperation> operations;
  /// Those that are not virtual.
  std::map<std::int64_t, GraphTensor> bound_tensors;

  [[nodiscard]] std::vector<const GraphOperation*> all(GraphOperation::Kind kind) const;
};

// Each checks what it reads, and refuses the call.
GraphTensor read_tensor(const Descriptor& descriptor);
GraphOperation read_operation(const Descriptor& descriptor);
OperationGraph read_graph(const Descriptor& descriptor);

/// How many inputs a pointwise mode takes; 0 if it is not modelled.
std::size_t pointwise_arity(std::int64_t mode);

/// Computes the graph on memory that is open, by tensor ID, and returns the FLOP that it took.
double evaluate_graph(const OperationGraph& graph, const std::map<std::int64_t, void*>& pointers,
                      bool tf32);

}  // namespace fake_cuda
