#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/elaborate/options.h"
#include "compiler/ir/value.h"
#include "dsl/ast.h"

namespace benchc::elaborate {

/// Throws UsageError, which begins with `context`.
Value evaluate_constant(const std::string& text, const std::string& context,
                        const ElaborateOptions& options);

/// What the command line changes: `--set`, and the flags for settings. Members throw UsageError.
class Overrides {
 public:
  /// `options` must outlive it.
  explicit Overrides(const ElaborateOptions& options);

  /// Checked against their settings already.
  [[nodiscard]] const std::vector<NamedValue>& flags() const { return flags_; }
  [[nodiscard]] bool sets(std::string_view name) const { return texts_.contains(name); }
  void require_known(const std::vector<std::string_view>& names) const;

  /// The rows that a sweep takes in place of its own `rows`. For one name a row is a value, and for
  /// several a list of the right length.
  [[nodiscard]] List choose_rows(const std::vector<dsl::Name>& names, const List& rows) const;

 private:
  /// `held` are the values that the script gives the name; they decide what a bare word means.
  [[nodiscard]] std::vector<Value> values_of(const std::string& name,
                                             const std::vector<Value>& held) const;

  const ElaborateOptions* options_;
  std::map<std::string, std::vector<std::string>, std::less<>> texts_;
  std::vector<NamedValue> flags_;
};

}  // namespace benchc::elaborate
