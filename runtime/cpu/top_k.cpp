// The most extreme values of each row. Candidates pile up until they are about twice as many as are
// wanted. Then the best stay, and the last of those becomes a threshold that most of the row fails.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/cpu/kernels.h"
#include "runtime/cpu/simd/threshold.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// The better of two is the lesser.
struct RankedColumn {
  std::uint64_t rank;
  std::int64_t column;

  friend bool operator<(const RankedColumn& left, const RankedColumn& right) {
    return left.rank != right.rank ? left.rank < right.rank : left.column < right.column;
  }
};

/// It rises with the value, up to NaN, and is the same for both zeros.
std::uint64_t rising_bits(double value) {
  if (std::isnan(value)) return ~std::uint64_t{0};
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return value < 0 ? ~bits : bits | std::uint64_t{1} << 63;
}

template <class T>
class TopKWork {
 public:
  TopKWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : input_(operands.inputs[0]),
        values_(operands.outputs[0]),
        columns_(reinterpret_cast<std::int64_t*>(operands.outputs[1])),
        dtype_(kernel.inputs[0].dtype),
        largest_(std::get<TopKKernel>(kernel.operation).largest),
        rows_(kernel.inputs[0].shape[0]),
        length_(kernel.inputs[0].shape[1]),
        k_(kernel.output().shape[1]),
        test_(threshold_test(arithmetic_dtype(dtype_), largest_)),
        widen_(block_copy(dtype_, arithmetic_dtype(dtype_))) {
    const double row_cycles = 0.2 * static_cast<double>(length_) + 300 * static_cast<double>(k_);
    threads_ = static_cast<int>(std::min<std::int64_t>(
        useful_threads(static_cast<double>(rows_) * row_cycles, context.options.threads), rows_));
    candidates_ = workspace_.add(std::min(2 * k_ + longest_piece, length_) *
                                 std::int64_t{sizeof(RankedColumn)});
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    parallel_ranges(threads_, rows_, [&](std::int64_t begin, std::int64_t end, int thread) {
      auto* const candidates = reinterpret_cast<RankedColumn*>(workspace_.at(candidates_, thread));
      for (std::int64_t row = begin; row < end; ++row) {
        Address first = input_ + row * length_ * size_of(dtype_);
        select(first, candidates);
        for (std::int64_t at = 0; at < k_; ++at) {
          const std::int64_t column = columns_[row * k_ + at] = candidates[at].column;
          std::memcpy(values_ + (row * k_ + at) * size_of(dtype_), first + column * size_of(dtype_),
                      size_of(dtype_));
        }
      }
    });
  }

 private:
  static constexpr std::int64_t longest_piece = 1024;

  /// Leaves the best `k` of the row first among `candidates`, in order.
  void select(Address row, RankedColumn* candidates) const {
    const std::int64_t bytes = size_of(dtype_);
    alignas(cache_line_bytes) std::array<T, longest_piece> widened;
    std::array<std::int32_t, longest_piece> passed;
    double threshold = std::numeric_limits<double>::quiet_NaN();
    std::int64_t count = 0;
    for (std::int64_t first = 0, piece = 0; first < length_; first += piece) {
      // Pieces start short, because the first thresholds are poor.
      piece = std::min({std::max(first, 2 * k_), longest_piece, length_ - first});
      auto* values = row + first * bytes;
      if (bytes != sizeof(T)) {
        widen_({1, piece}, {reinterpret_cast<std::byte*>(widened.data())}, {values});
        values = reinterpret_cast<std::byte*>(widened.data());
      }
      const std::int64_t found = test_(values, piece, threshold, passed.data());
      for (std::int64_t at = 0; at < found; ++at) {
        const std::uint64_t bits = rising_bits(reinterpret_cast<const T*>(values)[passed[at]]);
        candidates[count++] = {largest_ ? ~bits : bits, first + passed[at]};
      }
      if (count < 2 * k_) continue;
      std::nth_element(candidates, candidates + k_ - 1, candidates + count);
      count = k_;
      threshold = load_element(dtype_, row + candidates[k_ - 1].column * bytes);
    }
    if (count > k_) std::nth_element(candidates, candidates + k_ - 1, candidates + count);
    std::sort(candidates, candidates + k_);
  }

  Address input_;
  Address values_;
  std::int64_t* columns_;
  DType dtype_;
  bool largest_;
  std::int64_t rows_;
  std::int64_t length_;
  std::int64_t k_;
  ThresholdTest test_;
  BlockCopy widen_;
  int threads_ = 1;
  Workspace workspace_;
  Workspace::Buffer candidates_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_top_k(const Kernel& kernel, const Operands& operands,
                                      const Context& context) {
  if (kernel.inputs[0].dtype == DType::f64) {
    return make_launch_of<TopKWork<double>>(simd_info("top-k"), kernel, operands, context);
  }
  return make_launch_of<TopKWork<float>>(simd_info("top-k"), kernel, operands, context);
}

}  // namespace benchc::cpu
