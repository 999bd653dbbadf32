#include "cli/gate.h"

#include <fmt/format.h>

#include "runtime/report/comparison_formats.h"

namespace benchc::cli {

std::vector<Option> GateOptions::options() {
  std::vector<Option> all{
      {"--fail-below", "RATIO",
       "Exit 1 if a case is significantly slower and under this speed, is missing, or now fails",
       &fail_below}};
  for (Option& option : output.options()) {
    std::erase_if(option.choices, [](const std::string& name) {
      return find_format(name)->render_comparison == nullptr;
    });
    all.push_back(std::move(option));
  }
  return all;
}

void GateOptions::check() const {
  if (fail_below && (*fail_below <= 0 || *fail_below > 1)) {
    throw UsageError(
        fmt::format("--fail-below needs a speed ratio above 0 and up to 1, such as 0.95, found {}",
                    *fail_below));
  }
  for (const std::string& path : output.files) {
    const Format* format = find_format_of_path(path);
    if (format == nullptr || format->render_comparison != nullptr) continue;
    throw UsageError(fmt::format("--out '{}': a comparison has no {} form", path, format->name));
  }
}

int publish_comparison(const Comparison& comparison, const Destinations& destinations) {
  const bool all_saved =
      destinations.publish([&](const Format& format, bool color, const TextSink& sink) {
        sink(format.render_comparison(comparison, {.color = color}));
      });
  for (const CaseChange& change : comparison.changes) {
    if (!change.trips_gate) continue;
    print_notice("error", entry_label(change.latest()) + ": " + explain_change(change));
  }
  return all_saved && comparison.gate_failure().empty() ? exit_ok : exit_failed;
}

}  // namespace benchc::cli
