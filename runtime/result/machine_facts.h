#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/result/result.h"

namespace benchc {

/// Named facts, each with all the values that it has been given.
class FactList {
 public:
  /// Ignores an empty value.
  void add(const std::string& name, const std::string& value);

  /// They come in order of first mention.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Empty for an unknown name.
  [[nodiscard]] const std::set<std::string>& values(const std::string& name) const;
  /// The values, or their range if there are many.
  [[nodiscard]] std::string describe(const std::string& name, std::string_view separator) const;

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::set<std::string>> values_;
};

/// `AMD EPYC 9R14, AVX3, 2 cores`.
std::string describe_hardware(const DeviceInfo& info);

/// Hosts, devices, libraries, environment and the version of benchc.
FactList machine_facts(Runs runs);

}  // namespace benchc
