// Running sums. A *line* is the elements that one sum runs through, and a tile is a piece of each
// line in a group. Threads share out the groups. Where those are too few, each thread takes a
// segment of every line, and goes over it twice: for its total, and then on from the totals before.

#include "runtime/cpu/simd/scan.h"

#include <cstring>

#include "runtime/cpu/kernels.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t scan_tile_elements = 2048;

class ScanWork {
 public:
  ScanWork(const Kernel& kernel, const Operands& operands, const Context& context)
      : input_(operands.inputs[0]),
        output_(operands.output()),
        input_dtype_(storage_dtype(kernel.inputs[0].dtype)),
        output_dtype_(storage_dtype(kernel.output().dtype)),
        arithmetic_(arithmetic_dtype(output_dtype_)),
        length_(kernel.output().shape[1]),
        inner_(kernel.output().shape[2]),
        lines_(inner_ > 1 ? inner_ : kernel.output().shape[0]),
        scan_(block_scan(arithmetic_, inner_ > 1)),
        add_(block_function(&elementwise_function("add"), arithmetic_)),
        widen_(block_copy(input_dtype_, arithmetic_)),
        narrow_(block_copy(arithmetic_, output_dtype_)) {
    const std::int64_t elements = element_count(kernel.output().shape);
    threads_ = useful_threads(0.5 * static_cast<double>(elements), context.options.threads);
    if (inner_ > 1) {
      group_ = std::min(even_part(inner_, 512, 16), inner_);
      piece_ = scan_tile_elements / group_;
    } else {
      piece_ = std::min(length_, scan_tile_elements);
      group_ = scan_tile_elements / piece_;
    }
    groups_ = elements / (length_ * lines_) * divide_up(lines_, group_);
    splits_lines_ = 2 * groups_ < threads_ && length_ >= threads_;

    const std::int64_t bytes = size_of(arithmetic_);
    terms_ = workspace_.add(scan_tile_elements * bytes);
    sums_ = workspace_.add(scan_tile_elements * bytes);
    totals_ = workspace_.add(group_ * bytes);
    segment_totals_ = workspace_.add(group_ * bytes);
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    if (splits_lines_) {
      for (std::int64_t group = 0; group < groups_; ++group) run_split(group);
      return;
    }
    parallel_ranges(threads_, groups_, [&](std::int64_t begin, std::int64_t end, int thread) {
      for (std::int64_t group = begin; group < end; ++group) {
        run(group, {0, length_}, cleared(totals_, thread), true, thread);
      }
    });
  }

 private:
  struct Segment {
    std::int64_t begin;
    std::int64_t end;
  };

  [[nodiscard]] std::byte* cleared(Workspace::Buffer totals, int thread) const {
    std::memset(workspace_.at(totals, thread), 0, group_ * size_of(arithmetic_));
    return workspace_.at(totals, thread);
  }

  void run_split(std::int64_t group) const {
    parallel_ranges(threads_, length_, [&](std::int64_t begin, std::int64_t end, int thread) {
      if (end < length_) run(group, {begin, end}, cleared(segment_totals_, thread), false, thread);
    });
    parallel_ranges(threads_, length_, [&](std::int64_t begin, std::int64_t end, int thread) {
      const Plane totals{cleared(totals_, thread)};
      for (int earlier = 0; earlier < thread; ++earlier) {
        const Plane segment{workspace_.at(segment_totals_, earlier)};
        add_({1, group_}, totals, {&totals, &segment});
      }
      run(group, {begin, end}, totals.data, true, thread);
    });
  }

  void run(std::int64_t group, Segment segment, std::byte* totals, bool stores, int thread) const {
    const std::int64_t groups_in_matrix = divide_up(lines_, group_);
    const std::int64_t first_line = group % groups_in_matrix * group_;
    const std::int64_t lines = std::min(group_, lines_ - first_line);
    const std::int64_t start =
        group / groups_in_matrix * length_ * lines_ + first_line * (inner_ > 1 ? 1 : length_);
    const std::int64_t row_stride = inner_ > 1 ? inner_ : length_;
    for (std::int64_t at = segment.begin; at < segment.end; at += piece_) {
      const std::int64_t piece = std::min(piece_, segment.end - at);
      const Extent tile = inner_ > 1 ? Extent{piece, lines} : Extent{lines, piece};
      const Plane input{input_ + (start + at * inner_) * size_of(input_dtype_), row_stride};
      const Plane output{output_ + (start + at * inner_) * size_of(output_dtype_), row_stride};
      const Plane terms =
          input_dtype_ == arithmetic_ ? input : Plane{workspace_.at(terms_, thread), tile.columns};
      const Plane sums = stores && output_dtype_ == arithmetic_
                             ? output
                             : Plane{workspace_.at(sums_, thread), tile.columns};
      if (terms.data != input.data) widen_(tile, terms, input);
      scan_(tile, sums, terms, totals);
      if (stores && sums.data != output.data) narrow_(tile, output, sums);
    }
  }

  Address input_;
  Address output_;
  DType input_dtype_;
  DType output_dtype_;
  DType arithmetic_;
  std::int64_t length_;
  std::int64_t inner_;
  /// Of one matrix: they are the columns of each `[length, inner]`, or the rows of `[outer,
  /// length]`.
  std::int64_t lines_;
  BlockScan scan_;
  BlockFunction add_;
  BlockCopy widen_;
  BlockCopy narrow_;

  int threads_ = 1;
  std::int64_t group_ = 1;
  std::int64_t piece_ = 1;
  std::int64_t groups_ = 1;
  bool splits_lines_ = false;
  Workspace workspace_;
  Workspace::Buffer terms_ = 0;
  Workspace::Buffer sums_ = 0;
  Workspace::Buffer totals_ = 0;
  Workspace::Buffer segment_totals_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_scan(const Kernel& kernel, const Operands& operands,
                                     const Context& context) {
  return make_launch_of<ScanWork>(simd_info("scan"), kernel, operands, context);
}

}  // namespace benchc::cpu
