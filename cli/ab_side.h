#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/result/result.h"

namespace benchc::cli {

/// One of the two command lines of `benchc ab`. It adds only flags that every release has.
class AbSide {
 public:
  /// `name` is `OLD` or `NEW`. Throws UsageError unless the line is a `benchc run` command.
  AbSide(std::string name, const std::string& line);

  struct Attempt {
    std::optional<RunResult> result;
    /// Without a result, this says how the process ended and what it printed.
    std::string failure;
    bool was_refused = false;
  };

  /// Runs it in a fresh process, with these further words.
  [[nodiscard]] Attempt attempt(const std::vector<std::string>& more) const;
  /// The same, but it throws if there is no result: UsageError if the command was refused.
  RunResult run(const std::vector<std::string>& more);

  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }

 private:
  std::string name_;
  std::vector<std::string> words_;
  /// These keep a round short, where the command line leaves them open.
  std::vector<std::string> timing_;
};

/// The flags that leave out as many of `all` as they can while keeping `wanted`.
std::vector<std::string> narrowing_flags(const std::vector<const CaseResult*>& wanted,
                                         const std::vector<CaseResult>& all);

}  // namespace benchc::cli
