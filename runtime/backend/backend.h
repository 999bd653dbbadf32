#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "compiler/ir/initializer.h"
#include "compiler/plan/epilogue.h"
#include "compiler/plan/loop_builder.h"
#include "runtime/backend/device_info.h"
#include "runtime/backend/random_stream.h"
#include "runtime/backend/survey.h"

namespace benchc {

/// Any failure of a device or its libraries; the message names the call and the cause.
class DeviceError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    failed,       ///< this case cannot go on: out of memory, no algorithm, an absent device
    unsupported,  ///< the device cannot do this by nature, so the case is skipped
    lost,         ///< the device is of no more use to this process
  };

  DeviceError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// An address on some device. Only the CPU's may be dereferenced.
using Address = std::byte*;
/// Frees the memory when the last owner goes, which must be before the back end does.
using Allocation = std::shared_ptr<std::byte>;

struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// The first element of each of a kernel's tensors: `TensorRef::offset` is already added.
struct Operands {
  std::vector<Address> inputs;
  std::vector<Address> outputs;

  [[nodiscard]] Address output() const { return outputs.front(); }
};

/// Seconds that a back end spent in set-up, by kind.
struct SetupCosts {
  double pack = 0;
  double jit = 0;
  double tune = 0;
  double capture = 0;
};

struct LaunchInfo {
  /// The library and algorithm, or the generated kernel.
  std::string implementation;
  /// The device lacks the dtype, so values are widened to f32 and rounded back, inside the launch.
  bool emulated = false;
  /// A library's reference code, or a fallback far from the device's best.
  bool slow_path = false;
  /// Winograd or FFT: fewer multiplications than counted, and more rounding error.
  bool transformed = false;
  /// Its terms are added in an order that differs from launch to launch, and so may its result.
  bool varies = false;
  /// Which of the ways to run this kernel it is. A number means the same way for any operands that
  /// are aligned alike.
  int candidate = 0;
  /// How many more than one it is known to queue on a GPU, as a split reduction does.
  std::size_t extra_launches = 0;
};

/// Limits the choice among a kernel's candidates. A kernel that has only one way to run ignores it.
struct CandidateFilter {
  std::optional<int> only;
  std::set<int> passed_over;

  [[nodiscard]] bool allows(int candidate) const {
    return only.value_or(candidate) == candidate && !passed_over.contains(candidate);
  }
};

/// Memory that a launch reads or writes, from `begin` up to `end`.
struct MemoryUse {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  bool writes = false;
};

/// A prepared kernel or captured graph, bound to its operands.
class Launch {
 public:
  virtual ~Launch() = default;
  /// Queues the work. It allocates and looks up nothing. On the CPU it is done on return.
  virtual void enqueue() = 0;

  LaunchInfo info;
  /// It is all that the launch shares with others. If it is empty, that could be anything.
  std::vector<MemoryUse> uses;
};

/// A point in a device's queue. It can be placed again and again; the latest placing counts, and
/// one never placed has been reached.
class Marker {
 public:
  virtual ~Marker() = default;
  /// Puts it after everything queued so far on its device. Not during capture.
  virtual void place() = 0;
  /// Does not block, so that the caller can give up on a hung device.
  [[nodiscard]] virtual bool reached() = 0;
  /// Device time; both markers are timed, of one device, and have been reached.
  [[nodiscard]] virtual double seconds_since(const Marker& earlier) const = 0;
};

struct BackendOptions {
  int threads = 1;
  bool autotune = false;
  /// `cache = "cold"`: nothing should be tuned on the assumption that operands stay in cache.
  bool cold_cache = false;
};

/// One device with one in-order queue, opened for one case and used by the thread that opened it.
/// Everything throws DeviceError. It must outlive what it returns.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  /// What can still be allocated, within any cgroup and address-space limit.
  [[nodiscard]] virtual std::int64_t available_bytes() = 0;

  /// Aligned to `buffer_alignment`, with its pages present.
  [[nodiscard]] virtual Allocation allocate(std::int64_t bytes) = 0;
  /// The same for an arena whose `tensors` the device computes on, and so may place well.
  [[nodiscard]] virtual Allocation allocate_for(std::int64_t bytes,
                                                std::span<const ByteRange> /*tensors*/) {
    return allocate(bytes);
  }
  /// Host memory that every GPU can copy to and from asynchronously.
  [[nodiscard]] virtual Allocation allocate_pinned(std::int64_t bytes) = 0;

  /// Queues `count` values of any initializer but FileFill.
  virtual void fill(Address first, DType dtype, std::int64_t count, const Initializer& initializer,
                    RandomStream stream) = 0;
  /// Queues setting every bit, which is NaN in every dtype.
  virtual void poison(Address first, std::int64_t bytes) = 0;
  /// Both follow the queued work, and are done on return.
  virtual void write(Address destination, std::span<const std::byte> source) = 0;
  virtual void read(Address source, std::span<std::byte> destination) = 0;
  /// Likewise. `first` is the start of a buffer, whose padding may be read.
  [[nodiscard]] virtual Survey survey(Address first, DType dtype, std::int64_t count) = 0;

  /// Does all the allocating, packing, compiling and tuning. The queue is idle, and frozen weights
  /// hold their final values. It may run the kernel, but changes only the outputs.
  [[nodiscard]] virtual std::unique_ptr<Launch> prepare(const Kernel& kernel,
                                                        const Operands& operands, SetupCosts& costs,
                                                        const CandidateFilter& filter) = 0;
  /// Records what `enqueue_all` queues here, each launch having run before, as one launch.
  [[nodiscard]] virtual std::unique_ptr<Launch> capture(const std::function<void()>& enqueue_all,
                                                        SetupCosts& costs) = 0;
  /// Takes the graph that was captured of these launches, and may give a quicker one in which those
  /// that share no memory run side by side. It runs both.
  [[nodiscard]] virtual std::unique_ptr<Launch> try_branches(std::unique_ptr<Launch> chain,
                                                             std::span<Launch* const> /*launches*/,
                                                             SetupCosts& /*costs*/) {
    return chain;
  }

  /// Use it for waiting, which is cheaper where it need not keep the time.
  [[nodiscard]] virtual std::unique_ptr<Marker> make_marker() = 0;
  [[nodiscard]] virtual std::unique_ptr<Marker> make_timed_marker() { return make_marker(); }
  /// Holds this GPU's later work, but not the host, until another GPU reaches `marker`.
  virtual void queue_wait(const Marker& marker) = 0;

  /// Keeps the work queued between these two from starting, so that its markers do not time the
  /// host. Every launch in it has run before, and none blocks the host. A long hold ends early, by
  /// itself. The first call compiles and allocates.
  virtual void hold_queue() {}
  virtual void release_queue() {}

  /// Queues work that pushes everything else out of the caches. The first call allocates.
  virtual void evict_caches() = 0;

  /// Absent where the device has no sensors.
  [[nodiscard]] virtual std::optional<Telemetry> telemetry() { return std::nullopt; }
  /// A named range for an attached profiler.
  virtual void push_range(const std::string& /*name*/) {}
  virtual void pop_range() {}
};

}  // namespace benchc
