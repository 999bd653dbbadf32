// Text to plan. A first line that starts with `#--set ` is also given to `--set`.
#include "compiler/codegen/plan_sources.h"
#include "compiler/elaborate/elaborate.h"
#include "compiler/export/script_writer.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ops/print_graph.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/print.h"
#include "dsl/unicode.h"
#include "tests/fuzz/target.h"

namespace benchc {
namespace {

bool compile_further(const Case& bench_case) {
  if (bench_case.skip_reason) return true;
  print_graph(bench_case.graph);
  exporter::ScriptWriter().add(bench_case, bench_case.bench);
  try {
    const Plan plan = make_plan(bench_case.graph, bench_case.settings.plan);
    print_plan(plan);
    codegen::cuda_sources(plan);
  } catch (const ScriptMistake&) {
    return false;
  }
  return true;
}

void fuzz_script(const std::string& bytes) {
  constexpr std::string_view option = "#--set ";
  ElaborateOptions options{.gpu_count = [&] { return static_cast<int>(bytes.size() % 3); }};
  options.check_import = [](const std::string& /*path*/) {
    throw std::runtime_error("the fuzzer reads no files");
  };
  if (bytes.starts_with(option)) {
    options.assignments = {bytes.substr(option.size(), bytes.find('\n') - option.size())};
  }
  try {
    CaseSet({dsl::decode_source("fuzz.bench", bytes)}, options).for_each(compile_further);
  } catch (const ScriptError& error) {
    const std::string_view report = error.what();
    const bool is_located = report.starts_with("fuzz.bench:") || report.starts_with("<nn>:");
    if (!is_located || report != dsl::printable(report)) throw;
  } catch (const UsageError&) {
    if (options.assignments.empty()) throw;
  }
}

}  // namespace
}  // namespace benchc

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  benchc::fuzz_script({data, data + size});
  return 0;
}
