#include "runtime/selftest/selftest.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "compiler/elaborate/elaborate.h"
#include "dsl/unicode.h"
#include "runtime/execute/watchdog.h"
#include "runtime/result/entry.h"
#include "runtime/result/units.h"
#include "runtime/selftest/full_check.h"
#include "runtime/selftest/script.h"
#include "runtime/session/driver_start.h"
#include "runtime/session/summarize.h"

namespace benchc {
namespace {

using Print = std::function<void(std::string_view)>;
using SharedText = std::array<char, 1024>;

void assign(SharedText& target, const std::string& text) {
  std::snprintf(target.data(), target.size(), "%s", text.c_str());
}

/// In memory that the children share with their parent, which reads it once they have ended.
struct SelftestProgress {
  /// Cases begun, by this child and those before it.
  std::size_t begun = 0;
  bool finished = false;
  /// The label of the case in progress.
  SharedText running{};
  /// Why the whole test cannot go on.
  SharedText error{};
  bool pipe_closed = false;

  SharedText bench{};
  SharedText skip_reason{};
  SelftestTally in_bench;
  SelftestTally total;

  void record(Status status, const std::string& reason, const Print& print) {
    const auto count = status == Status::ok        ? &SelftestTally::passed
                       : status == Status::skipped ? &SelftestTally::skipped
                                                   : &SelftestTally::failed;
    ++(in_bench.*count);
    ++(total.*count);
    if (status == Status::skipped) assign(skip_reason, reason);
    if (status == Status::failed) {
      print(fmt::format("FAILED   {}: {}\n", running.data(), dsl::printable(reason)));
    }
    running = {};
  }

  void close_bench(const Print& print) {
    if (bench[0] == '\0') return;
    if (in_bench.failed > 0) {
      print(fmt::format("FAILED   {:17} {} of {}\n", bench.data(), in_bench.failed,
                        in_bench.failed + in_bench.passed));
    } else if (in_bench.passed > 0) {
      print(
          fmt::format("ok       {:17} {}\n", bench.data(), format_count(in_bench.passed, "case")));
    } else {
      print(fmt::format("skipped  {:17} {}\n", bench.data(), skip_reason.data()));
    }
    in_bench = {};
  }
};

std::shared_ptr<SelftestProgress> share_progress() {
  void* memory = mmap(nullptr, sizeof(SelftestProgress), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) SelftestProgress,
          [](SelftestProgress* progress) { munmap(progress, sizeof *progress); }};
}

CaseSet selftest_cases(const ElaborateOptions& options) {
  return {{{.name = "<selftest>", .text = std::string(selftest_script())}}, options};
}

class SelftestRun {
 public:
  SelftestRun(const ElaborateOptions& options, const RunOptions& run_options, const Print& print)
      : options_(options), run_options_(run_options), print_(print) {
    run_options_.fall_back = false;
  }

  SelftestTally run() {
    while (!progress_->finished) {
      const pid_t child = fork();
      if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
      if (child == 0) run_child();
      int status = 0;
      while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
      }
      if (progress_->pipe_closed || (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)) {
        throw std::system_error(std::make_error_code(std::errc::broken_pipe));
      }
      if (progress_->error[0] != '\0') throw std::runtime_error(progress_->error.data());
      if (status != 0 || progress_->running[0] != '\0') note_crash(status);
    }
    progress_->close_bench(print_);
    return progress_->total;
  }

 private:
  void note_crash(int status) {
    const std::string cause =
        WIFSIGNALED(status) ? fmt::format("the process was killed: {}", strsignal(WTERMSIG(status)))
                            : fmt::format("the process exited with status {}", WEXITSTATUS(status));
    if (progress_->running[0] == '\0') throw std::runtime_error(cause);
    progress_->record(Status::failed, cause, print_);
  }

  [[noreturn]] void run_child() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      std::size_t index = 0;
      selftest_cases(options_).for_each([&](const Case& bench_case) {
        if (index++ == progress_->begun) run_one(bench_case);
        return true;
      });
      progress_->finished = true;
    } catch (const std::exception& error) {
      const auto* cause = dynamic_cast<const std::system_error*>(&error);
      progress_->pipe_closed = cause != nullptr && cause->code() == std::errc::broken_pipe;
      assign(progress_->error, error.what());
    }
    if (has_abandoned_work()) std::_Exit(0);
    std::exit(0);
  }

  void run_one(const Case& bench_case) {
    if (progress_->begun++ == 0) announce(bench_case.settings.plan.device);
    if (bench_case.bench != progress_->bench.data()) {
      progress_->close_bench(print_);
      assign(progress_->bench, bench_case.bench);
    }
    assign(progress_->running, case_label(summarize_case(bench_case)));

    const Tolerance tolerance =
        bench_case.bench.starts_with("exact") ? Tolerance::none : Tolerance::rounding;
    CaseOutcome outcome = bench_case.bench.starts_with("large")
                              ? execute_case(bench_case, run_options_)
                              : check_fully(bench_case, run_options_, scratch_, tolerance).outcome;
    for (const Warning& warning : outcome.result.warnings) {
      if (warning.kind != warning_kind::unverified || outcome.result.status != Status::ok) continue;
      outcome.result.status = Status::failed;
      outcome.result.reason = warning.message;
    }
    progress_->record(outcome.result.status, outcome.result.reason.value_or(""), print_);
    // Only a new process gets the device back, and its driver may block an orderly exit.
    if (outcome.ending != CaseOutcome::Ending::normal) std::_Exit(0);
  }

  void announce(Device device) {
    const auto name = std::make_shared<std::string>();
    wait_for_driver(
        [name, device, open = run_options_.open_backend] { *name = open(device, {})->info().name; },
        run_options_.hang_seconds);
    print_(fmt::format("Testing {} ({})\n", to_string(device), dsl::printable(*name)));
  }

  const ElaborateOptions& options_;
  RunOptions run_options_;
  const Print& print_;
  const ScratchFolder scratch_;
  const std::shared_ptr<SelftestProgress> progress_ = share_progress();
};

}  // namespace

SelftestTally run_selftest(const ElaborateOptions& options, const RunOptions& run_options,
                           const Print& print) {
  // Finds usage errors here, without starting the driver, which would not survive a fork.
  ElaborateOptions without_driver = options;
  without_driver.gpu_count = [] { return 1; };
  (void)selftest_cases(without_driver);
  return SelftestRun(options, run_options, print).run();
}

}  // namespace benchc
