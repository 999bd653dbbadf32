#pragma once

// Which charts a benchmark gets. Each function gives any number of figures, as HTML.

#include <string>

#include "runtime/report/bench_group.h"
#include "runtime/report/html/chart.h"
#include "runtime/report/layer_tables.h"
#include "runtime/result/comparison.h"

namespace benchc::html {

/// More bars than this are drawn as points instead.
inline constexpr std::size_t max_bars = 30;

/// `block[3]/mlp[0]: linear`, or `line 8: linear` at the top level.
std::string step_label(const StepResult& step);

/// The rate against the swept value, or by case where no number is swept.
std::string rate_figures(const BenchGroup& group);
std::string roofline_figure(const BenchGroup& group);
std::string steps_figure(const CaseResult& result);
/// Icicle charts of the layers, with their repeats folded and apart.
std::string layer_figures(const ScopeTree& tree, const CostUnit& unit);
/// How the times of single iterations are spread.
std::string latency_figures(const BenchGroup& group);
std::string estimate_figure(const BenchGroup& group);
/// The rate over time, and each thing that telemetry recorded.
std::string burn_in_figures(const BenchGroup& group);
std::string comparison_figure(const Comparison& comparison);

}  // namespace benchc::html
