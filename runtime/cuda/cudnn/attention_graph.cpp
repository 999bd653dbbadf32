// cuDNN recognises fused attention by the exact pattern of its operations, which is the one that
// NVIDIA's cudnn-frontend builds. Its single attention operation has no causal mask before 9.21.

#include <limits>

#include "runtime/cuda/cudnn/operation_graph.h"

namespace benchc::cuda {
namespace {

/// cuDNN checks the stride of a dimension of size 1 too.
Strides head_strides(const TensorRef& tensor) {
  Strides strides = tensor.strides;
  const std::int64_t beyond = round_up(extent(tensor), 8);
  for (std::size_t dim = 0; dim < 3; ++dim) {
    if (tensor.shape[dim] == 1) strides[dim] = beyond;
  }
  return strides;
}

/// Writes the operations that hide scores by their position.
struct PositionMasks {
  OperationGraph& graph;
  GraphTensor scores;

  void hide_future() {
    const auto offset = [&](cudnnPointwiseMode_t mode, const GraphTensor& from,
                            std::int64_t amount) {
      const GraphTensor scalar = graph.scalar(static_cast<std::int32_t>(amount));
      return graph.pointwise(mode, CUDNN_DATA_INT32, {from, scalar}, like_scores(CUDNN_DATA_INT32));
    };
    GraphTensor last_visible = index(2, CUDNN_DATA_INT32);
    const GraphTensor key = index(3, CUDNN_DATA_INT32);
    if (scores.shape[2] != scores.shape[3]) {
      last_visible = offset(CUDNN_POINTWISE_ADD, last_visible, scores.shape[3]);
      last_visible = offset(CUDNN_POINTWISE_SUB, last_visible, scores.shape[2]);
    }
    keep_where(CUDNN_POINTWISE_CMP_GE, last_visible, key);
  }

  /// The pattern has this part in floats.
  void hide_past(std::int64_t window) {
    const GraphTensor query = index(2, CUDNN_DATA_FLOAT);
    const GraphTensor key = index(3, CUDNN_DATA_FLOAT);
    const GraphTensor reach =
        graph.scalar(static_cast<float>(window - scores.shape[3] + scores.shape[2]));
    keep_where(CUDNN_POINTWISE_CMP_GT,
               graph.pointwise(CUDNN_POINTWISE_ADD, CUDNN_DATA_FLOAT, {key, reach},
                               like_scores(CUDNN_DATA_FLOAT)),
               query);
  }

 private:
  GraphTensor like_scores(cudnnDataType_t type) {
    return graph.intermediate(type, scores.shape, scores.strides);
  }

  GraphTensor index(std::int64_t axis, cudnnDataType_t type) {
    return graph.pointwise(CUDNN_POINTWISE_GEN_INDEX, CUDNN_DATA_FLOAT, {scores}, like_scores(type),
                           axis);
  }

  void keep_where(cudnnPointwiseMode_t comparison, const GraphTensor& left,
                  const GraphTensor& right) {
    const GraphTensor visible = graph.pointwise(comparison, CUDNN_DATA_BOOLEAN, {left, right},
                                                like_scores(CUDNN_DATA_BOOLEAN));
    // Versions before 9.10 expect a finite value here.
    const GraphTensor hidden =
        graph.scalar(cudnn().version < 91000 ? std::numeric_limits<float>::lowest()
                                             : -std::numeric_limits<float>::infinity());
    scores = graph.pointwise(CUDNN_POINTWISE_BINARY_SELECT, CUDNN_DATA_FLOAT,
                             {scores, hidden, visible}, like_scores(CUDNN_DATA_FLOAT));
  }
};

/// The tensors and the first operations, which are the same in both directions.
struct AttentionPattern {
  const Kernel& kernel;
  const Operands& operands;
  OperationGraph graph;

  GraphTensor heads(const TensorRef& tensor, Address address) {
    return graph.stored(tensor.dtype, tensor.shape, head_strides(tensor), address);
  }
  GraphTensor input(std::size_t number) {
    return heads(kernel.inputs[number], operands.inputs[number]);
  }
  GraphTensor output(std::size_t number) {
    return heads(kernel.outputs[number], operands.outputs[number]);
  }

  GraphTensor transposed_input(std::size_t number) {
    const TensorRef& tensor = kernel.inputs[number];
    const Shape& shape = tensor.shape;
    const Strides strides = head_strides(tensor);
    return graph.stored(tensor.dtype, {shape[0], shape[1], shape[3], shape[2]},
                        {strides[0], strides[1], 1, strides[2]}, operands.inputs[number]);
  }

  [[nodiscard]] Shape query_shape(std::int64_t columns) const {
    const Shape& query = kernel.inputs[0].shape;
    return {query[0], query[1], query[2], columns};
  }
  GraphTensor per_query(std::int64_t columns, cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    return graph.intermediate(type, query_shape(columns), row_major_strides(query_shape(columns)));
  }
  GraphTensor per_score(cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    return per_query(kernel.inputs[1].shape[2], type);
  }
  GraphTensor log_totals(Address address) {
    return graph.stored(DType::f32, query_shape(1), row_major_strides(query_shape(1)), address);
  }

  GraphTensor apply(cudnnPointwiseMode_t mode, const std::vector<GraphTensor>& inputs,
                    cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    return graph.pointwise(mode, CUDNN_DATA_FLOAT, inputs, per_score(type));
  }

  GraphTensor scores(const GraphTensor& queries, const GraphTensor& transposed_keys,
                     const GraphTensor& scale) {
    GraphTensor scaled =
        apply(CUDNN_POINTWISE_MUL, {graph.multiply(queries, transposed_keys, per_score()), scale});
    if (attention_mask(kernel) == nullptr) return scaled;
    return apply(CUDNN_POINTWISE_ADD, {scaled, input(kernel.inputs.size() - 1)});
  }

  GraphTensor with_positions_hidden(const GraphTensor& scores) {
    const AttentionKernel& attention = attention_of(kernel);
    PositionMasks masks{graph, scores};
    // No key is in the future of a single query.
    if (attention.causal && scores.shape[2] > 1) masks.hide_future();
    if (attention.window) masks.hide_past(*attention.window);
    return masks.scores;
  }

  /// Stores the transposed `weights` times `rows`, summed over the heads that share it.
  void store_for_keys(const GraphTensor& weights, const GraphTensor& rows, std::size_t number) {
    const cudnnDataType_t type = cudnn_data_type(kernel.output().dtype);
    const GraphTensor transposed = graph.transpose(weights, type);
    const GraphTensor stored = output(number);
    Shape shape = stored.shape;
    if (std::exchange(shape[1], rows.shape[1]) == rows.shape[1]) {
      graph.multiply(transposed, rows, stored);
    } else {
      graph.reduce(CUDNN_REDUCE_TENSOR_ADD,
                   graph.multiply(transposed, rows,
                                  graph.intermediate(type, shape, row_major_strides(shape))),
                   stored);
    }
  }
};

}  // namespace

OperationGraph attention_graph(const Kernel& kernel, const Operands& operands, double scale) {
  AttentionPattern pattern{kernel, operands};
  OperationGraph& graph = pattern.graph;
  const GraphTensor queries = pattern.input(0);
  const GraphTensor transposed_keys = pattern.transposed_input(1);
  const GraphTensor values = pattern.input(2);
  const GraphTensor output = pattern.output(0);
  const GraphTensor scores = pattern.with_positions_hidden(
      pattern.scores(queries, transposed_keys, graph.scalar(static_cast<float>(scale))));

  const GraphTensor largest = graph.reduce(CUDNN_REDUCE_TENSOR_MAX, scores, pattern.per_query(1));
  const GraphTensor weights =
      pattern.apply(CUDNN_POINTWISE_EXP, {pattern.apply(CUDNN_POINTWISE_SUB, {scores, largest})});
  const GraphTensor total = graph.reduce(CUDNN_REDUCE_TENSOR_ADD, weights, pattern.per_query(1));
  // The log of the sum is part of the pattern even where no backward pass reads it.
  const GraphTensor log_total =
      graph.pointwise(CUDNN_POINTWISE_LOG, CUDNN_DATA_FLOAT, {total}, pattern.per_query(1));
  graph.pointwise(
      CUDNN_POINTWISE_ADD, CUDNN_DATA_FLOAT, {largest, log_total},
      kernel.outputs.size() > 1 ? pattern.log_totals(operands.outputs[1]) : pattern.per_query(1));
  graph.multiply(
      pattern.apply(CUDNN_POINTWISE_DIV, {weights, total}, cudnn_data_type(kernel.output().dtype)),
      values, output);
  return graph;
}

OperationGraph attention_gradient_graph(const Kernel& kernel, const Operands& operands,
                                        double scale) {
  using Input = AttentionGradientKernel::Input;
  AttentionPattern pattern{kernel, operands};
  OperationGraph& graph = pattern.graph;
  const GraphTensor queries = pattern.input(Input::queries);
  const GraphTensor transposed_keys = pattern.transposed_input(Input::keys);
  const GraphTensor gradient = pattern.input(Input::gradient);
  const GraphTensor factor = graph.scalar(static_cast<float>(scale));

  const GraphTensor terms = graph.pointwise(CUDNN_POINTWISE_MUL, CUDNN_DATA_FLOAT,
                                            {gradient, pattern.input(Input::result)},
                                            pattern.per_query(gradient.shape[3]));
  const GraphTensor sums = graph.reduce(CUDNN_REDUCE_TENSOR_ADD, terms, pattern.per_query(1));
  // This factor is the share of the weights that dropout keeps.
  const GraphTensor mean_gains =
      graph.pointwise(CUDNN_POINTWISE_MUL, CUDNN_DATA_FLOAT, {sums, graph.scalar(1.0F)},
                      graph.scratch(pattern.query_shape(1)));

  const GraphTensor scores = pattern.scores(queries, transposed_keys, factor);
  const GraphTensor exponents = pattern.apply(
      CUDNN_POINTWISE_SUB, {scores, pattern.log_totals(operands.inputs[Input::log_totals])});
  const GraphTensor weights =
      pattern.apply(CUDNN_POINTWISE_EXP, {pattern.with_positions_hidden(exponents)});
  pattern.store_for_keys(weights, gradient, Input::values);

  const GraphTensor transposed_values = pattern.transposed_input(Input::values);
  GraphTensor gains = graph.multiply(gradient, transposed_values, pattern.per_score());
  gains = pattern.apply(CUDNN_POINTWISE_SUB, {gains, mean_gains});
  gains = pattern.apply(CUDNN_POINTWISE_MUL, {gains, weights});
  gains = pattern.apply(CUDNN_POINTWISE_MUL, {gains, factor});
  pattern.store_for_keys(gains, queries, Input::keys);

  const GraphTensor keys = graph.transpose(transposed_keys, CUDNN_DATA_FLOAT);
  const GraphTensor wide = graph.multiply(gains, keys, graph.scratch(queries.shape));
  graph.pointwise(CUDNN_POINTWISE_IDENTITY, CUDNN_DATA_FLOAT, {wide},
                  pattern.output(Input::queries));
  return graph;
}

}  // namespace benchc::cuda
