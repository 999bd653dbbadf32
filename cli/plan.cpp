#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/script_options.h"
#include "compiler/codegen/plan_sources.h"
#include "compiler/ops/print_graph.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/print.h"
#include "dsl/parser.h"
#include "dsl/print.h"
#include "dsl/unicode.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/report/escape.h"
#include "runtime/result/entry.h"
#include "runtime/session/check_cases.h"

namespace benchc::cli {
namespace {

struct PlanOptions {
  ScriptOptions script;
  std::string stage = "plan";
  std::string last_pass;
  std::string architecture = "sm_90";
};

void check_architecture(std::string_view name) {
  const std::size_t end = name.find_last_not_of("af") + 1;
  if (!name.starts_with("sm_") || end < 5 || end > 6 || name.size() > end + 1 ||
      name.substr(0, end).find_first_not_of("0123456789", 3) != std::string_view::npos) {
    throw UsageError(fmt::format("--arch needs an architecture such as sm_90, found '{}'", name));
  }
}

/// On one line, and ending so that C cannot join the next line to it.
std::string comment_line(const PlanOptions& options, std::string_view text) {
  const bool is_code = options.stage == "cuda" || options.stage == "ptx";
  return fmt::format("{} {}{}\n", is_code ? "//" : "#", printable_line(text),
                     text.ends_with('\\') ? "." : "");
}

std::string print_kernels(const Plan& plan, const PlanOptions& options) {
  std::string text;
  for (const codegen::StepSource& kernel : codegen::cuda_sources(plan)) {
    text += comment_line(options, "step " + kernel.step);
    text += options.stage == "ptx" ? cuda::compile_to_ptx(kernel.source, options.architecture)
                                   : kernel.source;
  }
  if (!text.empty()) return text;
  return comment_line(options,
                      plan.devices.back().is_cuda()
                          ? "no generated kernel: libraries run every GPU step"
                          : "no generated kernel: nothing runs on a GPU; try --device cuda:0");
}

std::string print_stage(const Case& bench_case, const PlanOptions& options) {
  if (bench_case.skip_reason) return comment_line(options, "skipped: " + *bench_case.skip_reason);
  if (!options.last_pass.empty()) {
    return print_graph(
        graph_after(options.last_pass, bench_case.graph, bench_case.settings.plan.mode));
  }
  if (options.stage == "graph") return print_graph(bench_case.graph);
  const Plan plan = plan_case(bench_case);
  return options.stage == "plan" ? print_plan(plan) : print_kernels(plan, options);
}

int plan_scripts(const PlanOptions& options) {
  check_architecture(options.architecture);
  if (!options.last_pass.empty() && options.stage != "graph") {
    throw UsageError("--after prints a graph, so it needs --emit graph");
  }
  const CaseSet cases = options.script.load().cases;
  if (options.stage == "ast") {
    for (const dsl::Source& source : cases.sources()) {
      write_stdout(comment_line(options, source.name));
      write_stdout(dsl::printable(dsl::print_ast(dsl::parse_script(source.text))));
    }
    return exit_ok;
  }
  const char* separator = "";
  cases.for_each([&](const Case& bench_case) {
    const std::string label = case_label({.bench = bench_case.bench, .params = bench_case.params});
    write_stdout(separator + comment_line(options, "case " + label) +
                 dsl::printable(print_stage(bench_case, options)));
    separator = "\n";
    return true;
  });
  return exit_ok;
}

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  Command command{
      .name = "plan",
      .summary = "Print a stage of compilation for every case",
      .examples = {"benchc plan examples/chain.bench",
                   "benchc plan examples/pointwise.bench --device cuda:0 --emit ptx --arch sm_90"},
      .options = options->script.options(),
      .run = [options] { return plan_scripts(*options); }};
  command.options.push_back({"--emit",
                             "STAGE",
                             "What to print; plan by default",
                             &options->stage,
                             {"ast", "graph", "plan", "cuda", "ptx"}});
  command.options.push_back({"--after", "PASS", "With --emit graph, the pass to print it after",
                             &options->last_pass, graph_pass_names()});
  command.options.push_back({"--arch", "sm_NN", "The GPU architecture for ptx; sm_90 by default",
                             &options->architecture});
  return command;
}

}  // namespace benchc::cli
