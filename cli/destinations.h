#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/input_files.h"
#include "runtime/report/format.h"

namespace benchc::cli {

struct OutputOptions {
  /// This is the format of standard output. It is empty unless `--format` is given.
  std::string format;
  std::vector<std::string> files;
  bool quiet = false;
  bool all_steps = false;
  RowOrder order;

  /// `--format`, `--out` and `--quiet`. They point into this object, which must stay where it is.
  std::vector<Option> options();
  /// The same and `--all-steps`, for a command that shows results.
  std::vector<Option> result_options();
  /// The same, `--sort` and `--top`, for one that shows times.
  std::vector<Option> timed_options();
};

/// Standard output and the `--out` files, each with its format.
class Destinations {
 public:
  using Render = std::function<void(const Format& format, bool color, const TextSink& sink)>;

  /// Fills in `{host}` and `{rank}`, and refuses as a usage error a file that cannot be written or
  /// is one of `inputs`.
  Destinations(const OutputOptions& options, const Machine& machine, const InputFiles& inputs);

  /// Saves what there is so far to the files that can be replaced later. A failure is left for
  /// `publish` to report, since a full disk may have room by then.
  void save_draft(const Render& render) const;

  /// Saves the files, then prints. Reports each file that could not be saved, and returns whether
  /// all were.
  [[nodiscard]] bool publish(const Render& render) const;

  [[nodiscard]] bool saves_to(const std::string& path) const;

 private:
  struct File {
    std::string path;
    const Format* format = nullptr;
  };

  static void save(const File& file, const Render& render);

  const Format* format_;
  std::vector<File> files_;
};

/// Prints `benchc: SEVERITY: MESSAGE` to standard error, on one line.
void print_notice(std::string_view severity, std::string_view message);

}  // namespace benchc::cli
