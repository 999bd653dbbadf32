#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/elaborate/benchmark.h"
#include "compiler/elaborate/interpreter.h"
#include "compiler/elaborate/limits.h"
#include "compiler/elaborate/overrides.h"

namespace benchc::elaborate {

/// The value that one case gives a `param` or swept name.
struct ChosenValue {
  std::string_view name;
  Value value;
  /// What the name holds in the first row of its sweep.
  Value first;
  const dsl::Sweep* statement = nullptr;
  /// False for a `param`, unless `--set` gave it several values.
  bool swept = false;
};

/// One case, part of the way through its benchmark's statements.
struct CaseState {
  Interpreter interpreter;
  std::vector<ChosenValue> chosen;
  /// The row that it took of each sweep that has several.
  std::vector<std::uint32_t> rows;
  std::size_t next_statement = 0;
  /// The top level as it was where the benchmark stands in the file.
  std::shared_ptr<const Scopes> scopes_at_bench;
};

/// Runs a benchmark depth first, forking at each sweep, so that what precedes a sweep runs once and
/// few cases are held at a time. Members throw ScriptError or UsageError.
class CaseWalker {
 public:
  CaseWalker(const Benchmark& benchmark, const ElaborateOptions& options,
             const Overrides& overrides)
      : benchmark_(benchmark), options_(options), overrides_(overrides) {}

  /// Adds the benchmark's cases to `count` without building them, and refuses past `max_cases`.
  void count_cases(std::size_t& count);

  /// Hands over each case that has run to its end. Returns false as soon as `visit` does. A
  /// dsl::Diagnostic that `visit` throws is reported like the script's own.
  bool for_each(const std::function<bool(CaseState&)>& visit);

  /// The one case that `for_each` gave with these `CaseState::rows`.
  void visit_one(std::span<const std::uint32_t> rows, const std::function<void(CaseState&)>& visit);

 private:
  struct Rows {
    List list;
    Value first;
    /// The swept name that a `param`'s value came from, if any.
    std::string_view swept_name;
  };
  struct Fork {
    CaseState state;
    Rows rows;
    std::size_t next_row = 0;
  };

  bool walk(std::size_t end, const std::function<bool(CaseState&)>& visit);
  void step(CaseState& state);
  void prepare_statement(CaseState& state) const;
  std::optional<Rows> rows_of(CaseState& state, const dsl::Sweep& sweep) const;
  void take_row(CaseState& state, const Rows& rows, std::size_t row) const;
  [[nodiscard]] bool may_fork(const dsl::Statement& statement) const;

  const Benchmark& benchmark_;
  const ElaborateOptions& options_;
  const Overrides& overrides_;
  std::vector<Fork> forks_;
  /// While it is not empty, sweeps take these rows and do not fork.
  std::span<const std::uint32_t> given_rows_;
};

}  // namespace benchc::elaborate
