#include "runtime/session/check_cases.h"

#include "compiler/ir/script_mistake.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/pipeline.h"
#include "dsl/diagnostic.h"
#include "runtime/session/summarize.h"

namespace benchc {
namespace {

constexpr std::size_t most_listed_ops = 500'000;

template <class Action>
auto blaming_script(const Case& bench_case, const Action& action) {
  try {
    return action();
  } catch (const ScriptMistake& mistake) {
    throw dsl::render_error({.name = bench_case.file}, {{}, mistake.what()});
  }
}

}  // namespace

Plan plan_case(const Case& bench_case) {
  return blaming_script(bench_case,
                        [&] { return make_plan(bench_case.graph, bench_case.settings.plan); });
}

std::vector<ScriptText> script_texts(const CaseSet& cases) {
  std::vector<ScriptText> scripts;
  for (const dsl::Source& source : cases.sources()) {
    scripts.push_back({source.name, source.text});
    for (const dsl::Source& file : source.imports)
      scripts.back().imports.push_back({file.name, file.text});
  }
  return scripts;
}

std::size_t check_cases(const CaseSet& cases, RunResult& run) {
  run.scripts = script_texts(cases);
  std::size_t listed_ops = 0;
  std::size_t unlisted_cases = 0;
  cases.for_each([&](const Case& bench_case) {
    if (bench_case.skip_reason) {
      run.cases.push_back(summarize_case(bench_case));
      return true;
    }
    CaseResult& result = run.cases.emplace_back(blaming_script(
        bench_case, [&] { return summarize_case(bench_case, plan_case(bench_case)); }));
    if (listed_ops < most_listed_ops) {
      result.ops = summarize_ops(differentiate(bench_case.graph, bench_case.settings.plan.mode));
      listed_ops += result.ops.size();
    } else {
      result.steps = std::vector<StepResult>();
      ++unlisted_cases;
    }
    return true;
  });
  return unlisted_cases;
}

}  // namespace benchc
