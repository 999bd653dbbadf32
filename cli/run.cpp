#include <fmt/format.h>

#include <memory>
#include <new>

#include "cli/command.h"
#include "cli/hang_timeout.h"
#include "cli/isolated_case.h"
#include "cli/output.h"
#include "cli/output_path.h"
#include "cli/peak_option.h"
#include "cli/progress_bar.h"
#include "cli/run_signals.h"
#include "cli/script_options.h"
#include "compiler/elaborate/setting_list.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/files/output_file.h"
#include "runtime/result/entry.h"
#include "runtime/result/origin.h"
#include "runtime/session/driver_start.h"
#include "runtime/session/measure_peaks.h"
#include "runtime/session/run_cases.h"
#include "runtime/session/search.h"

namespace benchc::cli {
namespace {

struct RunFlags {
  ScriptOptions scripts;
  OutputOptions output;
  std::uint64_t seed = 0;
  bool no_verify = false;
  bool allow_code = false;
  bool profile = false;
  bool parallel = false;
  std::optional<std::string> search;
  std::optional<std::string> trace_path;
  std::optional<std::string> save_folder;
  std::vector<std::string> peaks;
  std::optional<double> hang_seconds;

  std::vector<Option> options() {
    std::vector<Option> all = scripts.options();
    const std::vector<Option> own{
        {"--seed", "N", "Seed of the random values (default 0)", &seed},
        {"--no-verify", "", "Do not check the results", &no_verify},
        {"--allow-code", "", "Build, load and run the kernels that the scripts name", &allow_code},
        {"--profile", "", "Time each step, apart from the headline figure", &profile},
        {"--trace", "FILE", "Write the profiled steps as a Chrome or Perfetto trace", &trace_path},
        {"--save", "DIR", "Write a single case's inputs and outputs as .npy files", &save_folder},
        {"--parallel", "", "Load every GPU at once", &parallel},
        {"--search", "TIME", "Find the sweep's ten highest rates within this time", &search},
        peak_option(peaks),
        hang_timeout_option(hang_seconds)};
    for (const std::vector<Option>& more : {own, output.timed_options()}) {
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }
};

RunOptions make_run_options(const RunFlags& flags) {
  RunOptions options{.seed = flags.seed,
                     .verify = !flags.no_verify,
                     .allow_code = flags.allow_code,
                     .profile = flags.profile,
                     .trace = flags.trace_path.has_value(),
                     .peaks = parse_peaks(flags.peaks),
                     .hang_seconds = flags.hang_seconds,
                     .interrupted = was_asked_to_stop};
  check_hang_timeout(options);
  return options;
}

std::optional<double> search_seconds(const RunFlags& flags) {
  if (!flags.search) return std::nullopt;
  if (flags.parallel || flags.trace_path || flags.save_folder)
    throw UsageError("--search cannot be combined with --parallel, --trace or --save");
  for (const SettingOverride& flag : flags.scripts.elaborate_options().settings) {
    for (const char* key : {"iterations", "duration", "work", "warmup", "repeat"}) {
      if (flag.key == key)
        throw UsageError("--search shares out the time itself, so leave out --" + flag.key);
    }
  }
  return parse_duration("--search", *flags.search);
}

LoadedScripts load_run_cases(const RunFlags& flags, std::vector<dsl::Source> sources) {
  ElaborateOptions options = flags.scripts.elaborate_options();
  options.gpu_count = [limit = flags.hang_seconds] { return count_gpus(limit); };
  options.every_gpu = flags.parallel;
  options.local_rank = find_local_rank();
  LoadedScripts scripts = flags.scripts.load(std::move(options), std::move(sources));
  if (scripts.cases.runs_own_kernels() && !flags.allow_code)
    throw UsageError(
        "the script names a kernel, which is code that runs with your rights; if you trust it, add "
        "--allow-code");
  return scripts;
}

void find_cpu_peaks(const CaseSet& cases, const RunFlags& flags) {
  if (!flags.peaks.empty() || !lacks_cpu_peaks(cases)) return;
  if (!flags.output.quiet)
    print_notice("note", "measuring the CPU's peaks once, as 'benchc devices --measure' does");
  try {
    const DeviceInfo cpu = cpu::describe();
    save_measured_peaks(cpu, measure_peaks(cpu));
  } catch (const std::runtime_error& error) {
    print_notice("warning", error.what());
  }
}

std::string choose_save_folder(const RunFlags& flags, const CaseSet& cases,
                               const Machine& machine) {
  if (cases.size() != 1) {
    throw UsageError(fmt::format(
        "--save needs a single case, but there are {}; choose one with --set or --bench",
        cases.size()));
  }
  if (flags.save_folder == "") throw UsageError("--save needs the name of a folder");
  std::string folder = path_for_rank("--save", *flags.save_folder, machine, flags.output.quiet);
  require_destination(folder + "/inputs/000.npy");
  return folder;
}

std::string choose_trace_path(const RunFlags& flags, const InputFiles& inputs, const Output& output,
                              const Machine& machine) {
  std::string path = path_for_rank("--trace", *flags.trace_path, machine, flags.output.quiet);
  inputs.protect_from("--trace", path);
  if (path.ends_with(".bench") || output.saves_to(path)) {
    throw UsageError(fmt::format(
        "--trace '{}' would replace a script or a result; give it a file of its own", path));
  }
  require_destination(path);
  return path;
}

/// A trace that cannot be written must not cost the results.
bool write_trace_file(const std::string& path, const RunLog& log) {
  try {
    const auto produce = [&](const TextSink& sink) { sink(log.trace()); };
    replace_file(path, produce, {.stop_asked = was_asked_to_stop});
    return true;
  } catch (const WriteError& error) {
    print_notice("error", error.what());
    return false;
  }
}

int run_benchmarks(const RunFlags& flags) {
  share_cores_among_ranks();
  RunOptions options = make_run_options(flags);
  const double start = options.clock->now();
  const std::optional<double> search = search_seconds(flags);
  const std::optional<CaseOrder> order = take_case_order();
  const LoadedScripts scripts =
      load_run_cases(flags, order ? order->sources : flags.scripts.read_sources());
  const CaseSet& cases = scripts.cases;
  if (!order) find_cpu_peaks(cases, flags);
  RunLog log(begin_run_result(cases, options));
  const Machine& machine = log.result().machine;
  if (flags.save_folder) options.save_folder = choose_save_folder(flags, scripts.cases, machine);
  if (order) {
    catch_stop_signals();
    fulfil(*order, cases, options);
    return exit_ok;
  }
  Output output(flags.output, machine, scripts.inputs);
  const std::string trace_path =
      flags.trace_path ? choose_trace_path(flags, scripts.inputs, output, machine) : "";

  // If the program is killed before the end, the saved files must say that they are not whole.
  log.result().interrupted = true;
  catch_stop_signals();
  ProgressBar bar(search ? std::min(cases.size(), search_finalists) : cases.size(),
                  flags.output.quiet);
  options.show_progress = [&](const Progress& progress) { bar.show(progress); };
  const auto announce = [&](const Case& next) {
    bar.start_case(log.result().cases.size(),
                   case_label({.bench = next.bench, .params = next.params}));
  };
  const auto report_case = [&] {
    bar.erase();
    output.case_finished(log.result());
  };
  const auto execute = [&](const Case& each, const RunOptions& own) {
    return needs_own_process(each) ? execute_isolated(each, own, log.result())
                                   : execute_case(each, own);
  };
  bool out_of_memory = false;
  try {
    const RunObserver observer{announce, report_case, execute};
    if (search) {
      run_search(cases, *search - (options.clock->now() - start), options, observer, log);
    } else {
      (flags.parallel ? run_in_parallel : run_in_sequence)(cases, options, observer, log);
    }
  } catch (const std::bad_alloc&) {
    out_of_memory = true;
  }
  bar.erase();
  if (out_of_memory) {
    print_notice(
        "error",
        fmt::format("out of memory after {} of {} cases; choose fewer with --set or --bench",
                    log.result().cases.size(), cases.size()));
  }

  log.result().interrupted = was_asked_to_stop() || out_of_memory;
  const bool trace_lost = flags.trace_path && !write_trace_file(trace_path, log);
  const int exit_code = output.finish(std::move(log.result()));
  return trace_lost || out_of_memory ? exit_failed : exit_code;
}

}  // namespace

Command run_command() {
  const auto flags = std::make_shared<RunFlags>();
  return {.name = "run",
          .summary = "Compile, verify, time and report benchmarks",
          .examples = {"benchc run examples/chain.bench",
                       "benchc run -e 'tensor a, b: f32[2048, 2048]; c = a @ b'",
                       "benchc run examples/speed.bench --set n=1024,4096 --out results.json",
                       "benchc run examples/resnet18.bench --profile",
                       "benchc run examples/peak.bench --search 60s",
                       "benchc run examples/speed.bench --parallel --duration 10min"},
          .options = flags->options(),
          .run = [flags] { return run_benchmarks(*flags); }};
}

}  // namespace benchc::cli
