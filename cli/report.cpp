#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/peak_option.h"
#include "runtime/result/origin.h"
#include "runtime/result/result_file.h"

namespace benchc::cli {
namespace {

struct ReportFlags {
  std::vector<std::string> results;
  std::vector<std::string> peaks;
  OutputOptions output;
};

int report_results(const ReportFlags& flags) {
  const PeakOverrides peaks = parse_peaks(flags.peaks);
  std::vector<RunResult> runs = read_results(flags.results);
  for (RunResult& run : runs) override_peaks(run, peaks);
  InputFiles inputs;
  for (const std::string& path : flags.results) inputs.add(path, "result");
  Output output(flags.output, this_machine(), inputs);
  return output.finish_saved(std::move(runs));
}

}  // namespace

Command report_command() {
  const auto flags = std::make_shared<ReportFlags>();
  std::vector<Option> options = flags->output.timed_options();
  options.push_back(peak_option(flags->peaks));
  options.push_back({.name = "RESULT",
                     .help = "JSON files saved by run or check; - is standard input",
                     .target = &flags->results,
                     .required = true});
  return {.name = "report",
          .summary = "Render or merge saved results",
          .examples = {"benchc report result.json --out report.html",
                       "benchc report result.json --format markdown",
                       "benchc report results/*.json --out fleet.json"},
          .options = std::move(options),
          .run = [flags] { return report_results(*flags); }};
}

}  // namespace benchc::cli
