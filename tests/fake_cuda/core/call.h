#pragma once

// How every exported function runs: under one lock, with failures as exceptions.

#include <cuda.h>
#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

namespace fake_cuda {

/// Ends a call with a status.
struct Refusal {
  int status = 0;
  std::string reason;
  /// The caller broke a documented rule, as opposed to meeting a fault or a limit.
  bool misuse = false;
  /// `status` is a CUresult, which a library turns into its own failure.
  bool from_driver = false;
};

/// Ends a call by never returning.
struct Hang {};

/// What a device would fault on, thrown by running work.
struct DeviceFault {
  CUresult status = CUDA_ERROR_ILLEGAL_ADDRESS;
  std::string reason;
};

template <typename Status>
[[noreturn]] void refuse(Status status, std::string reason) {
  throw Refusal{static_cast<int>(status), std::move(reason), false,
                std::is_same_v<Status, CUresult>};
}

template <typename Status>
[[noreturn]] void misuse(Status status, std::string reason) {
  throw Refusal{static_cast<int>(status), std::move(reason), true,
                std::is_same_v<Status, CUresult>};
}

template <typename Status>
void require(bool condition, Status status, const char* rule) {
  if (!condition) misuse(status, rule);
}

/// Prints it, and makes the process fail at exit even if the caller ignores the status.
void report_misuse(const std::string& where, const std::string& reason);

/// For what is allowed but known to be slow. It is misuse under `waste=1`.
void report_waste(const std::string& reason);

/// Why the last failed call failed.
const std::string& last_refusal();

/// `general_failure` is the library's status for an injected failure or one of the driver's.
int run_call(const char* name, int general_failure, const std::function<void()>& body);

inline CUresult driver_call(const char* name, const std::function<void()>& body) {
  return static_cast<CUresult>(run_call(name, CUDA_ERROR_UNKNOWN, body));
}

/// A value that was never a handle before, so that a stale handle is always caught.
void* new_handle();
/// Keeps the count that `leaks=1` checks.
void count_live(const char* kind, int change);

/// The live objects of one kind. Like all state here it is never destroyed, because the program's
/// own static destructors may still call in.
template <typename Object, auto invalid_status>
class Handles {
 public:
  explicit constexpr Handles(const char* kind) : kind_(kind) {}

  template <typename Handle>
  Object& create(Handle* handle, std::shared_ptr<Object> object = std::make_shared<Object>()) {
    require(handle != nullptr, invalid_status, "the place for the handle is null");
    *handle = static_cast<Handle>(new_handle());
    count_live(kind_, 1);
    return *(live()[*handle] = std::move(object));
  }

  const std::shared_ptr<Object>& share(const void* handle) {
    const auto found = live().find(handle);
    if (found == live().end()) misuse(invalid_status, fmt::format("not a live {}", kind_));
    return found->second;
  }

  Object& operator[](const void* handle) { return *share(handle); }

  void destroy(const void* handle) {
    share(handle);
    live().erase(handle);
    count_live(kind_, -1);
  }

 private:
  using Map = std::map<const void*, std::shared_ptr<Object>>;

  Map& live() { return *(live_ != nullptr ? live_ : live_ = new Map); }

  const char* kind_;
  Map* live_ = nullptr;
};

}  // namespace fake_cuda
