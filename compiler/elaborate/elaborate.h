#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compiler/elaborate/options.h"
#include "compiler/ir/case.h"
#include "dsl/errors.h"
#include "dsl/source.h"

namespace benchc {

/// The cases of some scripts. All are checked up front, but only one graph is held at a time.
class CaseSet {
 public:
  /// Throws ScriptError, or UsageError for options that do not fit the scripts.
  CaseSet(std::vector<dsl::Source> sources, ElaborateOptions options);
  CaseSet(CaseSet&&) noexcept;
  CaseSet& operator=(CaseSet&&) noexcept;
  ~CaseSet();

  /// There is at least one case, and skipped cases count.
  [[nodiscard]] std::size_t size() const;
  /// Each with its imports.
  [[nodiscard]] const std::vector<dsl::Source>& sources() const;

  /// Whether running them would build or load a user's code.
  [[nodiscard]] bool runs_own_kernels() const;

  /// Builds each case in order and hands it over, until `visit` returns false.
  void for_each(const std::function<bool(Case)>& visit) const;
  /// Builds the case with this number alone.
  [[nodiscard]] Case at(std::size_t number) const;
  /// Where each case lies: its benchmark, its row of each sweep, and its device. Cases that differ
  /// by one in a single coordinate are neighbours in a sweep.
  [[nodiscard]] const std::vector<std::vector<std::uint32_t>>& coordinates() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Every case of one script at once, for scripts known to be small.
std::vector<Case> compile_script(const std::string& text, ElaborateOptions options = {});

}  // namespace benchc
