// Each thread owns a range of the output's rows and takes the terms that go there, so every sum has
// one order.

#include <cstring>

#include "runtime/cpu/kernels.h"
#include "runtime/cpu/simd/block.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

class ScatterWork {
 public:
  ScatterWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : operands_(operands),
        shape_(kernel.inputs[0].shape),
        place_strides_(kernel.inputs[1].strides),
        size_(kernel.output().shape[1]),
        stored_bytes_(size_of(kernel.inputs[0].dtype)),
        bytes_(size_of(kernel.output().dtype)),
        widen_(block_copy(kernel.inputs[0].dtype, kernel.output().dtype)),
        add_(block_function(&elementwise_function("add"), kernel.output().dtype)),
        threads_(useful_threads(static_cast<double>(element_count(shape_)) +
                                    static_cast<double>(element_count(kernel.output().shape)) / 4,
                                context.options.threads)),
        block_rows_(std::max<std::int64_t>(block_elements / shape_[2], 1)),
        terms_(workspace_.add(block_rows_ * shape_[2] * bytes_)) {
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    parallel_ranges(threads_, shape_[0] * size_,
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      std::memset(sum_row(0, begin), 0, (end - begin) * shape_[2] * bytes_);
                      for (std::int64_t outer = begin / size_; outer * size_ < end; ++outer) {
                        const Pair owned{std::max<std::int64_t>(begin - outer * size_, 0),
                                         std::min(end - outer * size_, size_)};
                        if (place_strides_[2] == 0 && shape_[2] >= shortest_vector_row) {
                          add_rows(outer, owned, thread);
                        } else if (bytes_ == sizeof(float)) {
                          add_elements<float>(outer, owned, thread);
                        } else {
                          add_elements<double>(outer, owned, thread);
                        }
                      }
                    });
  }

 private:
  static constexpr std::int64_t block_elements = 2048;
  static constexpr std::int64_t shortest_vector_row = 16;

  [[nodiscard]] Address sum_row(std::int64_t outer, std::int64_t place) const {
    return operands_.output() + (outer * size_ + place) * shape_[2] * bytes_;
  }
  [[nodiscard]] const std::int64_t* places(std::int64_t outer, std::int64_t row) const {
    return reinterpret_cast<const std::int64_t*>(operands_.inputs[1]) + outer * place_strides_[0] +
           row * place_strides_[1];
  }
  [[nodiscard]] Plane widened(std::int64_t outer, std::int64_t row, std::int64_t rows,
                              int thread) const {
    const Plane stored{operands_.inputs[0] + (outer * shape_[1] + row) * shape_[2] * stored_bytes_};
    if (stored_bytes_ == bytes_) return stored;
    const Plane wide{workspace_.at(terms_, thread)};
    widen_({1, rows * shape_[2]}, wide, stored);
    return wide;
  }

  void add_rows(std::int64_t outer, Pair owned, int thread) const {
    for (std::int64_t row = 0; row < shape_[1]; ++row) {
      const std::int64_t place = *places(outer, row);
      if (place < owned[0] || place >= owned[1]) continue;
      const Plane sums{sum_row(outer, place)};
      const Plane terms = widened(outer, row, 1, thread);
      add_({1, shape_[2]}, sums, {&sums, &terms});
    }
  }

  template <class T>
  void add_elements(std::int64_t outer, Pair owned, int thread) const {
    T* const sums = reinterpret_cast<T*>(sum_row(outer, 0));
    const std::int64_t inner = shape_[2];
    for (std::int64_t first = 0; first < shape_[1]; first += block_rows_) {
      const std::int64_t rows = std::min(block_rows_, shape_[1] - first);
      const T* term = reinterpret_cast<const T*>(widened(outer, first, rows, thread).data);
      for (std::int64_t row = first; row < first + rows; ++row) {
        const std::int64_t* const named = places(outer, row);
        for (std::int64_t column = 0; column < inner; ++column, ++term) {
          const std::int64_t place = named[column * place_strides_[2]];
          if (place >= owned[0] && place < owned[1]) sums[place * inner + column] += *term;
        }
      }
    }
  }

  Operands operands_;
  Shape shape_;
  Strides place_strides_;
  std::int64_t size_;
  std::int64_t stored_bytes_;
  std::int64_t bytes_;
  BlockCopy widen_;
  BlockFunction add_;
  int threads_;
  std::int64_t block_rows_;
  Workspace workspace_;
  Workspace::Buffer terms_;
};

}  // namespace

std::unique_ptr<Launch> prepare_scatter(const Kernel& kernel, const Operands& operands,
                                        const Context& context) {
  return make_launch_of<ScatterWork>(simd_info("scatter"), kernel, operands, context);
}

}  // namespace benchc::cpu
