#include "compiler/elaborate/elaborate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/elaborate/baselines.h"
#include "compiler/elaborate/case_walker.h"
#include "compiler/elaborate/limits.h"
#include "compiler/elaborate/specification.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/grad.h"
#include "compiler/passes/graph_passes.h"
#include "dsl/spelling.h"

namespace benchc {
namespace {

using elaborate::Benchmark;
using elaborate::CaseState;
using elaborate::CaseWalker;

ElaborateOptions counting_gpus_once(ElaborateOptions options) {
  options.gpu_count = [ask = std::move(options.gpu_count), count = std::optional<int>()]() mutable {
    if (!count) count = ask ? ask() : 0;
    return *count;
  };
  return options;
}

void keep_chosen_benchmarks(std::vector<Benchmark>& benchmarks,
                            const std::vector<std::string>& chosen) {
  if (chosen.empty()) return;
  std::vector<std::string_view> names(benchmarks.size());
  std::ranges::transform(benchmarks, names.begin(), &Benchmark::name);
  for (const std::string& name : chosen) {
    if (std::ranges::count(names, name) != 0) continue;
    const std::string hint = dsl::did_you_mean(name, names);
    const std::string list = fmt::format("; there are {}", fmt::join(names, ", "));
    throw UsageError(fmt::format("--bench: no benchmark is named '{}'{}", name,
                                 hint.empty() ? dsl::abbreviate(list, 400) : hint));
  }
  std::erase_if(benchmarks,
                [&](const Benchmark& each) { return std::ranges::count(chosen, each.name) == 0; });
}

}  // namespace

struct CaseSet::State {
  State(std::vector<dsl::Source> given_sources, ElaborateOptions given_options)
      : sources(std::move(given_sources)),
        options(counting_gpus_once(std::move(given_options))),
        overrides(options) {}

  /// All of a case but its baseline and what `auto` is.
  Case finish_case(const Benchmark& benchmark, CaseState& state) const;
  /// What `auto` is in each of the cases that this one becomes.
  [[nodiscard]] std::vector<Device> devices_for(const Case& draft, bool on_all_devices) const;
  void check_cases(const Benchmark& benchmark);
  /// Hands over the case on each of its devices, until `visit` returns false.
  bool place_case(std::size_t benchmark, CaseState& state,
                  const std::function<bool(Case)>& visit) const;

  std::vector<dsl::Source> sources;
  ElaborateOptions options;
  elaborate::Overrides overrides;
  std::vector<elaborate::ParsedScript> scripts;
  std::vector<Benchmark> benchmarks;
  /// One for each benchmark.
  std::vector<elaborate::Baselines> baselines;
  /// One for each case.
  std::vector<std::vector<std::uint32_t>> coordinates;
  bool runs_kernels = false;
};

namespace {

/// An op without a gradient is a mistake in the script, so it is found before anything runs.
void check_gradients(const Graph& graph) {
  const auto call = std::ranges::find_if(graph.nodes, is_grad_call);
  if (call == graph.nodes.end()) return;
  try {
    count_flop(differentiate(graph, Mode::eager));
  } catch (const ScriptMistake& mistake) {
    throw dsl::Diagnostic(call->location, mistake.what());
  }
}

}  // namespace

Case CaseSet::State::finish_case(const Benchmark& benchmark, CaseState& state) const {
  elaborate::CaseDraft& draft = state.interpreter.draft();
  if (!draft.skip_reason && draft.graph.op_count() == 0) {
    throw dsl::Diagnostic(benchmark.location,
                          fmt::format("{} has no op to time; add one, such as 'c = a @ b'",
                                      benchmark.body != nullptr ? "this benchmark" : "the script"));
  }
  draft.settings.finish(overrides.flags());
  const bool calls_kernels = draft.graph.calls_kernels();
  Case finished{.file = benchmark.script->source->name,
                .bench = std::string(benchmark.name),
                .params = elaborate::params_of(state.chosen),
                .settings = draft.settings.settings(),
                .skip_reason = draft.skip_reason,
                .graph = std::move(draft.graph).finish()};
  if (!calls_kernels) return finished;
  Settings& settings = finished.settings;
  settings.plan.kernels = settings.plan.kernels.value_or(true);
  settings.time.strict = true;
  settings.time.inputs = Inputs::fresh;
  if (!*settings.plan.kernels) finished.graph = elaborate::without_kernel_calls(finished.graph);
  return finished;
}

std::vector<Device> CaseSet::State::devices_for(const Case& draft, bool on_all_devices) const {
  if (!draft.settings.plan.device.is_auto()) return {draft.settings.plan.device};
  const bool matters = draft.skip_reason || elaborate::uses_auto(draft.graph);
  const int gpus = matters ? options.gpu_count() : 0;
  if (gpus == 0) return {Device::cpu()};
  if (!on_all_devices && !options.every_gpu) return {Device::cuda(options.local_rank % gpus)};
  std::vector<Device> devices(gpus);
  for (std::size_t i = 0; i < devices.size(); ++i) devices[i] = Device::cuda(static_cast<int>(i));
  return devices;
}

void CaseSet::State::check_cases(const Benchmark& benchmark) {
  baselines.emplace_back();
  CaseWalker(benchmark, options, overrides).for_each([&](CaseState& state) {
    const Case draft = finish_case(benchmark, state);
    if (!draft.skip_reason) check_gradients(draft.graph);
    runs_kernels = runs_kernels || (!draft.skip_reason && draft.settings.time.strict &&
                                    *draft.settings.plan.kernels);
    const elaborate::SettingsBuilder& settings = state.interpreter.draft().settings;
    const std::size_t devices = devices_for(draft, settings.on_all_devices()).size();
    for (std::uint32_t device = 0; device < devices; ++device) {
      std::vector<std::uint32_t>& place = coordinates.emplace_back(state.rows);
      place.insert(place.begin(), static_cast<std::uint32_t>(baselines.size() - 1));
      place.push_back(device);
    }
    if (coordinates.size() > elaborate::max_cases) {
      throw dsl::Diagnostic(benchmark.location, elaborate::too_many_cases);
    }
    try {
      if (draft.settings.report.baseline && !draft.skip_reason) {
        baselines.back().add_case(state.chosen, *draft.settings.report.baseline);
      }
    } catch (const ScriptMistake& mistake) {
      throw dsl::Diagnostic(settings.location_of("baseline"), mistake.what());
    }
    return true;
  });
}

CaseSet::CaseSet(std::vector<dsl::Source> sources, ElaborateOptions options)
    : state_(std::make_unique<State>(std::move(sources), std::move(options))) {
  State& state = *state_;
  if (state.sources.empty()) throw UsageError("no script was given");
  for (dsl::Source& source : state.sources) {
    state.scripts.push_back(elaborate::parse_source(source, state.options));
  }
  std::vector<std::string_view> settable;
  for (const elaborate::ParsedScript& script : state.scripts) {
    add_settable_names(script, settable);
    for (const Benchmark& benchmark : benchmarks_of(script)) state.benchmarks.push_back(benchmark);
  }
  state.overrides.require_known(settable);
  keep_chosen_benchmarks(state.benchmarks, state.options.benches);

  // Counted first, so that an explosion of sweeps is refused before any graph is built.
  std::size_t count = 0;
  for (const Benchmark& benchmark : state.benchmarks) {
    CaseWalker(benchmark, state.options, state.overrides).count_cases(count);
  }
  for (const Benchmark& benchmark : state.benchmarks) state.check_cases(benchmark);
}

CaseSet::CaseSet(CaseSet&&) noexcept = default;
CaseSet& CaseSet::operator=(CaseSet&&) noexcept = default;
CaseSet::~CaseSet() = default;

std::size_t CaseSet::size() const { return state_->coordinates.size(); }
const std::vector<dsl::Source>& CaseSet::sources() const { return state_->sources; }

bool CaseSet::runs_own_kernels() const { return state_->runs_kernels; }

const std::vector<std::vector<std::uint32_t>>& CaseSet::coordinates() const {
  return state_->coordinates;
}

bool CaseSet::State::place_case(std::size_t benchmark, CaseState& state,
                                const std::function<bool(Case)>& visit) const {
  const auto visit_on = [&](Case bench_case, Device device) {
    bench_case.settings.plan.device = device;
    elaborate::resolve_auto(bench_case.graph, device);
    return visit(std::move(bench_case));
  };
  Case draft = finish_case(benchmarks[benchmark], state);
  if (draft.settings.report.baseline && !draft.skip_reason) {
    draft.baseline_params =
        baselines[benchmark].params_for(state.chosen, *draft.settings.report.baseline);
  }
  const std::vector<Device> devices =
      devices_for(draft, state.interpreter.draft().settings.on_all_devices());
  for (std::size_t i = 0; i + 1 < devices.size(); ++i) {
    if (!visit_on(draft, devices[i])) return false;
  }
  return visit_on(std::move(draft), devices.back());
}

void CaseSet::for_each(const std::function<bool(Case)>& visit) const {
  std::size_t number = 0;
  const auto visit_next = [&](Case bench_case) {
    bench_case.number = number++;
    return visit(std::move(bench_case));
  };
  for (std::size_t index = 0; index < state_->benchmarks.size(); ++index) {
    CaseWalker walker(state_->benchmarks[index], state_->options, state_->overrides);
    const auto visit_state = [&](CaseState& state) {
      return state_->place_case(index, state, visit_next);
    };
    if (!walker.for_each(visit_state)) return;
  }
}

Case CaseSet::at(std::size_t number) const {
  const std::span<const std::uint32_t> place = state_->coordinates.at(number);
  Case found;
  std::uint32_t device = 0;
  const auto keep = [&](Case bench_case) {
    found = std::move(bench_case);
    return device++ < place.back();
  };
  CaseWalker(state_->benchmarks[place.front()], state_->options, state_->overrides)
      .visit_one(place.subspan(1, place.size() - 2),
                 [&](CaseState& state) { state_->place_case(place.front(), state, keep); });
  found.number = number;
  return found;
}

std::vector<Case> compile_script(const std::string& text, ElaborateOptions options) {
  std::vector<Case> cases;
  CaseSet({dsl::decode_source("<inline>", text)}, std::move(options)).for_each([&](Case each) {
    cases.push_back(std::move(each));
    return true;
  });
  return cases;
}

}  // namespace benchc
