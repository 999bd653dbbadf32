#include "cli/destinations.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/console.h"
#include "cli/output_path.h"
#include "cli/run_signals.h"
#include "runtime/files/output_file.h"
#include "runtime/report/escape.h"
#include "runtime/result/entry.h"
#include "runtime/result/origin.h"

namespace benchc::cli {
namespace {

bool stdout_takes_color() {
  // `mpirun` gives each rank a terminal, even when its own output goes to a log.
  if (find_job_rank()) return false;
  const char* const no_color = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (no_color == nullptr || *no_color == '\0') &&
         terminal != nullptr && std::string_view(terminal) != "dumb";
}

std::string list_extensions() {
  std::vector<std::string> extensions;
  for (const Format& format : all_formats()) extensions.emplace_back(format.extension);
  return join_text(extensions, " ");
}

}  // namespace

std::vector<Option> OutputOptions::options() {
  std::vector<std::string> names;
  for (const Format& known : all_formats()) names.emplace_back(known.name);
  return {
      {"--format", "FORMAT", "What to print (default: table)", &format, std::move(names)},
      {"--out", "FILE",
       "Also save as " + list_extensions() + "; {host} and {rank} are filled in; repeatable",
       &files},
      {"--quiet", "", "Print no progress and no warnings", &quiet},
  };
}

std::vector<Option> OutputOptions::result_options() {
  std::vector<Option> all = options();
  all.push_back({"--all-steps", "",
                 "List every layer, step or op of a large model; give CSV a row for each step",
                 &all_steps});
  return all;
}

std::vector<Option> OutputOptions::timed_options() {
  std::vector<Option> all = result_options();
  all.push_back(
      {"--sort", "KEY", "List each benchmark's best cases first", &order.sort, sort_keys()});
  all.push_back({"--top", "N", "List only each benchmark's N best cases", &order.top});
  return all;
}

Destinations::Destinations(const OutputOptions& options, const Machine& machine,
                           const InputFiles& inputs)
    : format_(find_format(options.format.empty() ? "table" : options.format)) {
  for (const std::string& pattern : options.files) {
    const Format* format = find_format_of_path(pattern);
    // A device or pipe has no extension to go by.
    if (format == nullptr && is_stream(pattern)) format = format_;
    if (format == nullptr) {
      throw UsageError(fmt::format("--out '{}' names no format; end it with one of {}", pattern,
                                   list_extensions()));
    }
    files_.push_back({path_for_rank("--out", pattern, machine, options.quiet), format});
  }
  for (const File& file : files_) inputs.protect_from("--out", file.path);
  for (const File& file : files_) require_destination(file.path);
  // Streams come last, because a pipe can stall or end the program.
  std::stable_partition(files_.begin(), files_.end(),
                        [](const File& file) { return !is_stream(file.path); });
}

void Destinations::save(const File& file, const Render& render) {
  const auto produce = [&](const TextSink& sink) { render(*file.format, false, sink); };
  replace_file(file.path, produce, {.stop_asked = was_asked_to_stop});
}

void Destinations::save_draft(const Render& render) const {
  for (const File& file : files_) {
    try {
      if (!is_stream(file.path)) save(file, render);
    } catch (const WriteError&) {
      continue;
    }
  }
}

bool Destinations::publish(const Render& render) const {
  // Files come first, because a closed pipe ends the program.
  bool all_saved = true;
  for (const File& file : files_) {
    try {
      save(file, render);
    } catch (const WriteError& error) {
      print_notice("error", error.what());
      all_saved = false;
    }
  }
  render(*format_, stdout_takes_color(), write_stdout);
  return all_saved;
}

bool Destinations::saves_to(const std::string& path) const {
  return std::ranges::any_of(files_,
                             [&](const File& file) { return is_same_file(file.path, path); });
}

void print_notice(std::string_view severity, std::string_view message) {
  std::fputs(fmt::format("benchc: {}: {}\n", severity, printable_line(message)).c_str(), stderr);
}

}  // namespace benchc::cli
