// A matmul with a few columns or a few rows. Memory sets its speed, so the matrix is read where it
// lies.

#include <cstring>

#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/matrix/matrices.h"
#include "runtime/cpu/simd/product.h"
#include "runtime/host/threads.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {
namespace {

/// A product with few rows is turned into the transposed one, with few columns.
bool is_turned(const Kernel& kernel) { return kernel.output().shape[1] < kernel.output().shape[2]; }

Matrices turned_operand(const Kernel& kernel, const Operands& operands, std::size_t side) {
  const bool turns = is_turned(kernel);
  const std::size_t input = turns ? 1 - side : side;
  Matrices matrices(kernel.inputs[input], operands.inputs[input]);
  if (turns) matrices.first = matrices.first.transposed();
  return matrices;
}

/// Vectors along such rows would be mostly empty, so each task turns its part of the matrix first.
bool has_short_rows(const Kernel& kernel) {
  const bool turns = is_turned(kernel);
  const TensorRef& matrix = kernel.inputs[turns ? 1 : 0];
  // Weights are better packed once.
  if (turns && !is_vector_product(kernel) &&
      std::get<MatmulKernel>(kernel.operation).frozen_weights)
    return false;
  // Three columns fill a good part of a short vector, so then only a tall matrix repays turning.
  const bool suits_tiles =
      !turns && kernel.output().shape[2] > 2 && product_functions(DType::f32).lanes < 16;
  return matrix.strides[turns ? 1 : 2] == 1 && kernel.inputs[0].shape[2] <= 12 &&
         matrix.shape[turns ? 2 : 1] >= (suits_tiles ? 256 : 32) &&
         kernel.output().shape[turns ? 1 : 2] <= 4;
}

class VectorProductWork {
 public:
  VectorProductWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : matrix_(turned_operand(kernel, operands, 0)),
        vectors_(turned_operand(kernel, operands, 1)),
        output_bytes_(size_of(kernel.output().dtype)),
        batch_(kernel.output().shape[0]),
        count_(kernel.output().shape[is_turned(kernel) ? 1 : 2]),
        rows_(kernel.output().shape[1] * kernel.output().shape[2] / count_),
        depth_(kernel.inputs[0].shape[2]) {
    const DType dtype = kernel.inputs[0].dtype;
    const DType arithmetic = arithmetic_dtype(dtype);
    output_ = is_turned(kernel) || count_ == 1 ? Plane{operands.output(), rows_}
                                               : Plane{operands.output(), 1, count_};
    sum_bytes_ = size_of(arithmetic);
    functions_ = vector_product_functions(dtype);
    store_ = block_copy(arithmetic, kernel.output().dtype);
    add_ = block_function(&elementwise_function("add"), arithmetic);
    const double elements = static_cast<double>(batch_ * rows_) * static_cast<double>(depth_);
    threads_ = useful_threads(0.1 * (0.5 + static_cast<double>(count_)) * elements,
                              context.options.threads);

    // Where the results are too few to share out, each thread takes a part of every sum.
    // That is also so where they lie side by side in the matrix, and would make short runs.
    const bool makes_short_runs =
        matrix_.first.column_stride != 1 && rows_ <= 256 && depth_ >= 64 * threads_;
    const bool turns_matrix = has_short_rows(kernel);
    shares_depth_ = batch_ == 1 && threads_ > 1 && (rows_ < 16 * threads_ || makes_short_runs);
    const std::int64_t most_rows =
        std::max<std::int64_t>(4096 / (count_ + (turns_matrix ? depth_ : 0)), 384);
    const std::int64_t parts =
        shares_depth_ ? 1 : round_up(divide_up(rows_, most_rows), divide_up(threads_, batch_));
    task_rows_ = round_up(divide_up(rows_, parts), 16);
    sum_stride_ = task_rows_ + 16;
    sums_ = workspace_.add(count_ * sum_stride_ * sum_bytes_);
    if (vectors_.element_bytes != sum_bytes_ || vectors_.first.row_stride != 1) {
      widen_ = block_copy(dtype, arithmetic);
      dense_vectors_ = workspace_.add(count_ * depth_ * sum_bytes_);
    }
    if (turns_matrix) {
      turn_ = block_copy(dtype, dtype);
      turned_ = workspace_.add(depth_ * sum_stride_ * matrix_.element_bytes);
    }
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    if (shares_depth_) {
      run_sharing_depth();
      return;
    }
    const std::int64_t parts = divide_up(rows_, task_rows_);
    parallel_ranges(threads_, batch_ * parts,
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      for (; begin < end; ++begin) {
                        const std::int64_t row = begin % parts * task_rows_;
                        multiply(begin / parts, row, 0, depth_, thread);
                        store(begin / parts, row, thread);
                      }
                    });
  }

 private:
  [[nodiscard]] Plane sums_of(int thread) const {
    return {workspace_.at(sums_, thread), sum_stride_};
  }

  void run_sharing_depth() const {
    on_threads(threads_, [&](int thread) {
      multiply(0, 0, share_start(depth_, threads_, thread),
               share_start(depth_, threads_, thread + 1), thread);
    });
    for (int thread = 1; thread < threads_; ++thread) {
      const Plane total = sums_of(0);
      const Plane part = sums_of(thread);
      add_({count_, rows_}, total, {&total, &part});
    }
    store(0, 0, 0);
  }

  /// Sums the terms from `begin` up to `end` into the thread's buffer.
  void multiply(std::int64_t batch, std::int64_t row, std::int64_t begin, std::int64_t end,
                int thread) const {
    const std::int64_t depth = end - begin;
    Plane vectors = vectors_.from(batch, begin, 0).transposed();
    if (widen_ != nullptr) {
      const Plane dense{workspace_.at(dense_vectors_, thread), depth};
      widen_({count_, depth}, dense, vectors);
      vectors = dense;
    }
    const std::int64_t rows = std::min(task_rows_, rows_ - row);
    Plane matrix = matrix_.from(batch, row, begin);
    if (turn_ != nullptr) {
      const Plane columns{workspace_.at(turned_, thread), sum_stride_};
      turn_({depth, rows}, columns, matrix.transposed());
      matrix = columns.transposed();
    }
    const Plane sums = sums_of(thread);
    if (matrix.column_stride == 1) {
      functions_.matrix_times_vectors({{rows, depth}, matrix, count_, vectors, sums});
      return;
    }
    std::memset(sums.data, 0, count_ * sum_stride_ * sum_bytes_);
    functions_.add_vectors_times_matrix(
        {{depth, rows}, matrix.transposed(), count_, vectors, sums});
  }

  void store(std::int64_t batch, std::int64_t row, int thread) const {
    Plane place = output_.from(0, row, output_bytes_);
    place.data += batch * count_ * rows_ * output_bytes_;
    store_({count_, std::min(task_rows_, rows_ - row)}, place, sums_of(thread));
  }

  Matrices matrix_;
  Matrices vectors_;
  /// It has a row for each vector.
  Plane output_;
  std::int64_t output_bytes_;
  std::int64_t batch_;
  /// The number of vectors.
  std::int64_t count_;
  std::int64_t rows_;
  std::int64_t depth_;

  std::int64_t sum_bytes_ = 0;
  VectorProductFunctions functions_;
  /// Null where the vectors are read in place.
  BlockCopy widen_ = nullptr;
  /// Null where the matrix is read in place.
  BlockCopy turn_ = nullptr;
  BlockCopy store_ = nullptr;
  BlockFunction add_ = nullptr;
  int threads_ = 1;
  bool shares_depth_ = false;
  std::int64_t task_rows_ = 0;
  std::int64_t sum_stride_ = 0;
  Workspace workspace_;
  Workspace::Buffer dense_vectors_ = 0;
  Workspace::Buffer turned_ = 0;
  Workspace::Buffer sums_ = 0;
};

/// Packing a large matrix in every launch would take longer than multiplying a few rows by it.
bool has_few_rows(const Kernel& kernel) {
  const TensorRef& matrix = kernel.inputs[1];
  if (std::get<MatmulKernel>(kernel.operation).frozen_weights || matrix.strides[2] != 1)
    return false;
  const std::int64_t rows = kernel.output().shape[1];
  const std::int64_t bytes = matrix.shape[1] * matrix.shape[2] * size_of(matrix.dtype);
  if (rows <= 4) return matrix.shape[2] >= 16 && bytes > 32 << 10;
  // Without AVX-512, oneDNN is quicker on more rows while the matrix stays in the cache.
  const bool suits_library = product_functions(DType::f32).lanes < 16 &&
                             matrix.dtype == DType::f32 && rows > 7 && matrix.shape[1] >= 64 &&
                             matrix.strides[1] % 1024 != 0 &&
                             bytes <= cache_sizes().last_level_bytes;
  return !suits_library && rows <= most_vectors && matrix.shape[2] >= 256 &&
         bytes > cache_sizes().core_bytes;
}

/// Vectors across so few columns would be mostly empty, so they run along the left matrix instead.
bool has_few_columns(const Kernel& kernel) {
  const TensorRef& matrix = kernel.inputs[0];
  const bool has_long_rows = matrix.strides[2] == 1 && matrix.shape[2] >= 64;
  const bool has_long_columns =
      matrix.strides[1] == 1 && matrix.shape[1] >= 16 && matrix.shape[2] > 1;
  // Each sum along a row ends by adding up its lanes, which more columns repay only on a long row.
  const std::int64_t lanes = product_functions(product_types(kernel).accumulator).lanes;
  const std::int64_t along_rows =
      matrix.shape[2] >= 16 * lanes ? std::max<std::int64_t>(lanes / 2, 4) : 4;
  return !is_turned(kernel) && kernel.output().shape[2] <= (has_long_columns ? 7
                                                            : has_long_rows  ? along_rows
                                                                             : 0);
}

std::unique_ptr<Launch> prepare_bare_vector_product(const Kernel& kernel, const Operands& operands,
                                                    const Context& context) {
  return make_launch_of<VectorProductWork>(simd_matrix_info("gemv", kernel.inputs[0].dtype), kernel,
                                           operands, context);
}

}  // namespace

std::unique_ptr<Launch> prepare_simd_vector_product(const Kernel& kernel, const Operands& operands,
                                                    const Context& context) {
  if (!is_vector_product(kernel) && !has_few_rows(kernel) && !has_few_columns(kernel) &&
      !has_short_rows(kernel))
    return nullptr;
  return prepare_then_epilogue(prepare_bare_vector_product, kernel, operands, context);
}

}  // namespace benchc::cpu
