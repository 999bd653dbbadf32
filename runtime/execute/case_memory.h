#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "compiler/plan/plan.h"
#include "runtime/execute/open_devices.h"
#include "runtime/verify/device_bytes.h"
#include "runtime/verify/verify.h"

namespace benchc {

/// A plan's arenas on their devices, and the values that go in and come out.
class CaseMemory {
 public:
  /// Throws DeviceError before allocating anything if a device has too little memory.
  /// Two with one seed have the same weights, and fresh inputs that follow from their `generation`.
  CaseMemory(const Plan& plan, const OpenDevices& devices, std::uint64_t seed,
             std::uint32_t generation = 0);

  [[nodiscard]] Operands operands(const Kernel& kernel) const;
  /// Use it only while the devices are idle.
  [[nodiscard]] PlanMemory contents() const;
  /// From the tensor's first element to its last, if it lay at `first`.
  [[nodiscard]] DeviceBytes bytes(const TensorRef& tensor, Address first) const;
  [[nodiscard]] DeviceBytes bytes(const TensorRef& tensor) const {
    return bytes(tensor, address(tensor));
  }
  /// It covers the whole buffer that holds the tensor.
  [[nodiscard]] Survey survey(const TensorRef& tensor) const;
  [[nodiscard]] Backend& owner(const TensorRef& tensor) const;

  /// Places for a kernel's tensors that overlap nowhere, each aligned as its own place is.
  struct Loan {
    Operands operands;
    /// They hold what did not fit into the arenas.
    std::vector<Allocation> extra;
  };
  /// Lends out the arenas, so the declarations have to be filled afterwards. Each output has its
  /// `margin` on either side. Absent if the device has too little memory.
  [[nodiscard]] std::optional<Loan> lend(const Kernel& kernel) const;
  /// The bytes before and after a slice of state that a probe watches; 0 for any other tensor.
  [[nodiscard]] std::int64_t margin(const TensorRef& output) const;

  /// Fills the tables and the guard bands too.
  void fill_declarations();
  /// Queues new values for every `tensor` that has a random initializer.
  void refresh_inputs();
  /// Gives them the values of the latest time once more.
  void repeat_inputs();
  /// Whether no iteration should change it, nor `refresh_inputs`.
  [[nodiscard]] bool is_constant(const TensorRef& tensor) const;
  /// Where a byte of the guard bands round a buffer has changed, if one has. The first byte after
  /// the buffer is 1, and the last before it is -1.
  [[nodiscard]] std::optional<std::int64_t> find_write_in_guards(const TensorRef& tensor) const;
  /// Queues filling a tensor that has no gaps with set bits, which is NaN in a float.
  void poison(const TensorRef& tensor) const;
  void poison_outputs();

  /// The declarations that steps update.
  [[nodiscard]] const std::vector<Binding>& state() const { return state_; }
  [[nodiscard]] bool is_state(const TensorRef& tensor) const;
  /// Gives the state its first values, and is done on return.
  void reset_state();
  /// Resets the state and calls `work`. With `put_back`, the state then gets the values that it had
  /// before, or its first ones if the host had no room for a copy.
  void with_first_state(bool put_back, const std::function<void()>& work);

  /// Writes the declarations and outputs as .npy files under `inputs/` and `outputs/`. The inputs
  /// of the latest iteration are gone if it updated state, so then `run_iteration` makes one more,
  /// and the state after it goes under `updated/`.
  void save(const std::string& folder, const std::function<void()>& run_iteration) const;

 private:
  [[nodiscard]] Address address(BufferId buffer) const;
  [[nodiscard]] Address address(const TensorRef& tensor) const;
  [[nodiscard]] Allocation allocate(const Arena& arena) const;
  /// The start and the size of the band before a buffer, and of the one after it.
  [[nodiscard]] std::array<std::pair<Address, std::int64_t>, 2> guards_of(BufferId buffer) const;
  void fill(const Binding& binding, std::uint32_t generation = 0);
  void fill(const ConstantTable& table);
  void load(const TensorRef& tensor, const FileFill& file);
  void store(const TensorRef& tensor, const std::string& path) const;

  const Plan& plan_;
  const OpenDevices& devices_;
  std::uint64_t seed_;
  std::uint32_t generation_;
  std::vector<Allocation> arenas_;
  std::vector<Binding> state_;
};

}  // namespace benchc
