#include "cli/isolated_case.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/files/child_process.h"
#include "runtime/host/topology.h"
#include "runtime/result/result_file.h"
#include "runtime/session/summarize.h"

namespace benchc::cli {
namespace {

constexpr const char* order_variable = "BENCHC_ISOLATED_CASE";
constexpr int result_descriptor = 3;
constexpr int trace_descriptor = 4;

std::vector<std::string> own_arguments() {
  std::ifstream file("/proc/self/cmdline", std::ios::binary);
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  words.at(0) = "/proc/self/exe";
  return words;
}

std::string as_text(const RunResult& run) { return dump_json(results_to_json({&run, 1})); }

}  // namespace

CaseOutcome execute_isolated(const Case& bench_case, const RunOptions& options,
                             const RunResult& run) {
  const MemoryFile order(as_text({.scripts = run.scripts}));
  const MemoryFile result;
  const MemoryFile trace;
  std::string task = fmt::format("{}={}", order_variable, bench_case.number);
  if (const std::optional<SearchTiming>& timing = options.search_timing)
    task += fmt::format(" {} {:d}", timing->seconds, timing->is_final);
  options.ready_to_time();
  const UnboundThread unbound;
  // What a kernel prints must not land in the report.
  const ChildEnding ending = run_child(
      {own_arguments(),
       {order.descriptor(), STDERR_FILENO, STDERR_FILENO, result.descriptor(), trace.descriptor()},
       {task},
       options.interrupted});
  CaseOutcome outcome{.result = summarize_case(bench_case)};
  if (result.content().empty()) {
    outcome.result.status = Status::failed;
    outcome.result.reason = "the process that ran the kernel " + ending.text();
    if (options.interrupted()) outcome.ending = CaseOutcome::Ending::interrupted;
    return outcome;
  }
  RunResult given = std::move(parse_results(result.content(), "the result of a case").front());
  outcome.result = std::move(given.cases.at(0));
  outcome.devices = std::move(given.machine.devices);
  const std::string events = trace.content();
  outcome.trace.resize(events.size() / sizeof(TraceEvent));
  std::copy_n(events.data(), outcome.trace.size() * sizeof(TraceEvent),
              reinterpret_cast<char*>(outcome.trace.data()));
  return outcome;
}

std::optional<CaseOrder> take_case_order() {
  const char* const task = std::getenv(order_variable);
  if (task == nullptr) return std::nullopt;
  CaseOrder order;
  SearchTiming timing;
  if (std::istringstream(task) >> order.number >> timing.seconds >> timing.is_final)
    order.search_timing = timing;
  unsetenv(order_variable);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::vector<RunResult> given = read_results({"-"});
  for (const ScriptText& script : given.front().scripts)
    order.sources.push_back(dsl::decode_source(script.name, script.text));
  return order;
}

void fulfil(const CaseOrder& order, const CaseSet& cases, RunOptions options) {
  options.search_timing = order.search_timing;
  CaseOutcome outcome = execute_case(cases.at(order.number), options);
  if (options.interrupted() && !outcome.result.measurement) return;
  RunResult run{.cases = {std::move(outcome.result)}};
  run.machine.devices = std::move(outcome.devices);
  write_all(trace_descriptor,
            {reinterpret_cast<const char*>(outcome.trace.data()),
             outcome.trace.size() * sizeof(TraceEvent)},
            {});
  write_all(result_descriptor, as_text(run), {});
}

}  // namespace benchc::cli
