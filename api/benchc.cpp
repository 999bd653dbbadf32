#include "benchc/benchc.h"

#include <algorithm>
#include <iterator>

#include "runtime/npy/tensor_file.h"
#include "runtime/report/format.h"
#include "runtime/result/fleet.h"
#include "runtime/result/origin.h"
#include "runtime/result/result_file.h"
#include "runtime/session/check_cases.h"
#include "runtime/session/driver_start.h"
#include "runtime/session/run_cases.h"

namespace benchc::api {
namespace {

template <class Action>
std::string with_public_errors(Action action) {
  try {
    return action();
  } catch (const ScriptError& error) {
    throw Error(error.what());
  } catch (const UsageError& error) {
    throw Error(error.what());
  }
}

CaseSet load_request(const Request& request) {
  ElaborateOptions options{.assignments = request.assignments,
                           .benches = request.benches,
                           .gpu_count = count_gpus_patiently,
                           .check_file = check_tensor_file};
  for (const auto& [key, text] : request.settings) options.settings.push_back({key, text});
  options.local_rank = find_local_rank();
  return {{dsl::decode_source(request.path, request.script)}, std::move(options)};
}

}  // namespace

std::string version() { return std::string(program_version()); }

std::string check(const Request& request) {
  return with_public_errors([&] {
    RunResult result = begin_result(Command::check);
    check_cases(load_request(request), result);
    return render_json({&result, 1}, {});
  });
}

std::string run(const Request& request) {
  return with_public_errors([&] {
    const CaseSet cases = load_request(request);
    if (cases.runs_own_kernels())
      throw UsageError("the library runs no kernel of your own; use 'benchc run --allow-code'");
    const RunOptions options{.seed = request.seed};
    RunLog log(begin_run_result(cases, options));
    run_in_sequence(cases, options, {[](const Case&) {}, [] {}}, log);
    std::vector<RunResult> runs{std::move(log.result())};
    apply_max_spread(runs);
    return render_json(runs, {});
  });
}

std::string report(const std::vector<std::string>& results, const std::string& format) {
  const Format* const found = find_format(format);
  if (found == nullptr) throw Error("unknown format '" + format + "'");
  if (results.empty()) throw Error("a report needs at least one result");
  return with_public_errors([&] {
    std::vector<RunResult> runs;
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::ranges::move(parse_results(results[i], "results[" + std::to_string(i) + "]"),
                        std::back_inserter(runs));
    }
    apply_max_spread(runs);
    return found->render(runs, {.saved = true});
  });
}

}  // namespace benchc::api
