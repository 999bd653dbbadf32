#pragma once

// The whole public interface of the benchc libraries. Scripts go in as text and results come out as
// JSON, so it stays the same when the language or the result grows.

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace benchc::api {

/// A bad script, request or result. `what()` is the message that the command would print.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Request {
  /// The script's text.
  std::string script;
  /// The path that names the script in messages, and that `load` is relative to. It is not read.
  std::string path = "script.bench";
  /// As for `--set`: `n=1024,2048`.
  std::vector<std::string> assignments;
  /// They choose benchmarks as `--bench` does. If there are none, all run.
  std::vector<std::string> benches;
  /// As for the flags of the same names: `{"mode", "eager"}`, `{"duration", "2s"}`.
  std::map<std::string, std::string> settings;
  std::uint64_t seed = 0;
};

/// Such as `0.1.0`.
std::string version();

/// What `benchc check --format json` prints. Throws Error.
std::string check(const Request& request);

/// What `benchc run --format json` prints. A case that fails is in the result, and throws nothing.
/// Call it from one thread at a time. Throws Error.
std::string run(const Request& request);

/// What `benchc report --format FORMAT` prints for one or more JSON results. Throws Error.
std::string report(const std::vector<std::string>& results, const std::string& format);

}  // namespace benchc::api
