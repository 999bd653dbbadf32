#pragma once

#include <memory>
#include <vector>

#include "runtime/cuda/kernels/prepare.h"

namespace benchc::cuda {

/// The attention or attention gradient that cuDNN is given, and the generated loops around it that
/// make up the one that was asked for.
class StagedAttention {
 public:
  explicit StagedAttention(const Request& request);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Operands& operands() const { return operands_; }

  /// Adds the loops to what is known of cuDNN's launch.
  [[nodiscard]] LaunchInfo describe(LaunchInfo info) const;
  void enqueue(Launch& attention) const;

 private:
  void leave_out_unneeded_keys();
  void pad_heads(const Request& request, TensorRef& heads, Address& address, bool is_input);
  void clear_blind_queries(const Request& request);
  void turn_mask_into_bias(const Request& request);
  Address allocate(const Request& request, const TensorType& type);

  Kernel kernel_;
  Operands operands_;
  bool pads_heads_ = false;
  std::vector<Allocation> memory_;
  std::vector<std::unique_ptr<Launch>> before_;
  std::vector<std::unique_ptr<Launch>> after_;
};

}  // namespace benchc::cuda
