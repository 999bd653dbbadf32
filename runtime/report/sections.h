#pragma once

// The parts that the table, Markdown and HTML reports are made of. Each may be empty.

#include "runtime/report/bench_group.h"
#include "runtime/report/document.h"
#include "runtime/report/layer_tables.h"

namespace benchc {

/// The heading, the facts that all cases share, and a row for each case.
Document summary_section(const BenchGroup& group);
/// The same for `check`, with the shapes and counts of the layers and ops.
Document model_section(const BenchGroup& group, Detail detail);
/// The same for `estimate`, with a row for each case and card.
Document estimate_section(const BenchGroup& group);
bool has_estimates(const BenchGroup& group);

/// Set-up cost when it matters, latency on a GPU, and burn-in.
Document detail_section(const BenchGroup& group);
/// One case's profile, or its transfers if it has no profile.
Document steps_section(const BenchGroup& group, std::size_t row, Detail detail);

/// A line for each model of device.
Document hardware_section(Runs runs);
/// Everything recorded that a repeat of the runs would need.
Document machine_section(Runs runs);
Document ranking_section(Runs runs);
Document warnings_section(const std::vector<BenchGroup>& groups);
/// How many cases passed, unless all did, and whatever is missing from `saved` results.
Document outcome_section(Runs runs, bool saved);

/// A case's status and reason unless it is ok, and the kinds of its warnings.
Paragraph case_remark(const CaseResult& result);
/// `cpu, 2 threads, frozen mode`: those of the three that are the same for all cases.
std::vector<std::string> shared_placement(const BenchGroup& group);
bool is_checked_only(const BenchGroup& group);

/// A cell for each case, empty for those that were not timed.
template <class MakeCell>
Column measured_column(const BenchGroup& group, std::string title, MakeCell make_cell) {
  Column column{std::move(title), ColumnKind::number};
  for (const Entry& entry : group.entries) {
    const std::optional<Measurement>& measurement = entry.result->measurement;
    column.cells.push_back(measurement ? std::string(make_cell(*measurement)) : std::string());
  }
  return column;
}

}  // namespace benchc
