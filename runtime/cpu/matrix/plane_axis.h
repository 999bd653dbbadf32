#pragma once

// How a convolution of planes copies its images along their height or their width.

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/plan/kernel.h"

namespace benchc::cpu {

class PlaneAxis {
 public:
  /// The planes of a convolution without windows count as one long row each.
  PlaneAxis(const Kernel& kernel, std::size_t axis);

  struct Tap {
    std::int64_t phase;
    std::int64_t shift;
  };

  /// The part of a phase of a band that lies inside the image.
  struct Inside {
    std::int64_t begin;
    std::int64_t count;
    /// This is where `begin` is in the image.
    std::int64_t source;
  };

  /// Each task gets this many outputs.
  void cut(std::int64_t outputs);

  /// Whether each output has its window at its own place in the image.
  [[nodiscard]] bool is_plain() const { return stride == 1 && padding_ == 0; }
  [[nodiscard]] std::int64_t part() const { return part_; }
  [[nodiscard]] std::int64_t parts() const { return std::ssize(insides_) / phases(); }
  [[nodiscard]] std::int64_t phases() const { return std::ssize(starts_); }
  [[nodiscard]] std::int64_t band_size() const { return part_ + taps.back().shift; }
  /// There is one for each phase of the band of that part.
  [[nodiscard]] std::span<const Inside> insides(std::int64_t part) const {
    return std::span(insides_).subspan(part * starts_.size(), starts_.size());
  }

  std::int64_t input;
  std::int64_t output;
  std::int64_t stride = 1;
  std::vector<Tap> taps;

 private:
  std::int64_t padding_ = 0;
  /// Each phase is a copy that takes every `stride`-th place from its start.
  std::vector<std::int64_t> starts_;
  std::int64_t part_ = 1;
  std::vector<Inside> insides_;
};

}  // namespace benchc::cpu
