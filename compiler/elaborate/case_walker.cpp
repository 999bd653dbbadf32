#include "compiler/elaborate/case_walker.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/elaborate/expect_value.h"
#include "compiler/elaborate/limits.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::elaborate {
namespace {

/// After `skip`, these still run where they can, so that the case has its identity and settings.
bool runs_after_skip(const dsl::Statement& statement) {
  return std::holds_alternative<dsl::Assign>(statement.form) ||
         std::holds_alternative<dsl::Def>(statement.form) ||
         std::holds_alternative<dsl::Import>(statement.form) ||
         std::holds_alternative<dsl::SettingBlock>(statement.form);
}

void check_rows(const dsl::Sweep& sweep, const Value& rows) {
  try {
    const std::vector<Value>& items = expect_list(rows, "what follows 'in'");
    if (holds_tensor(rows)) {
      throw ScriptMistake("a param or sweep holds compile-time values, not tensors");
    }
    if (sweep.names.size() == 1) return;
    for (const Value& row : items) expect_row(row, sweep.names.size());
  } catch (const ScriptMistake& mistake) {
    throw dsl::Diagnostic(sweep.values.location, mistake.what());
  }
}

/// Keeps the mistake's case, which the line alone does not show.
void add_case_note(dsl::Diagnostic& mistake, const std::vector<ChosenValue>& chosen) {
  std::string values;
  for (const ChosenValue& each : chosen) {
    if (!each.swept) continue;
    values += fmt::format("{}{} = {}", values.empty() ? "" : ", ", each.name,
                          dsl::abbreviate(to_string(each.value)));
  }
  if (!values.empty()) mistake.notes.push_back({{}, "in the case with " + values});
}

}  // namespace

bool CaseWalker::may_fork(const dsl::Statement& statement) const {
  const auto* sweep = std::get_if<dsl::Sweep>(&statement.form);
  return sweep != nullptr && (!sweep->is_param || overrides_.sets(sweep->names.front().text));
}

void CaseWalker::count_cases(std::size_t& count) {
  std::size_t end = benchmark_.size();
  while (end > 0 && !may_fork(benchmark_[end - 1])) --end;
  walk(end, [&](CaseState& /*state*/) {
    // The last sweep's other rows are counted at once, rather than visited.
    if (!forks_.empty() && forks_.back().state.next_statement == end) {
      count += forks_.back().rows.list->size() - 1;
      forks_.pop_back();
    }
    if (++count <= max_cases) return true;
    throw dsl::render_error(
        *benchmark_.script->source,
        {end > 0 ? benchmark_[end - 1].location : benchmark_.location, too_many_cases});
  });
}

bool CaseWalker::for_each(const std::function<bool(CaseState&)>& visit) {
  return walk(benchmark_.size(), visit);
}

void CaseWalker::visit_one(std::span<const std::uint32_t> rows,
                           const std::function<void(CaseState&)>& visit) {
  given_rows_ = rows;
  walk(benchmark_.size(), [&](CaseState& state) {
    visit(state);
    return false;
  });
  given_rows_ = {};
}

bool CaseWalker::walk(std::size_t end, const std::function<bool(CaseState&)>& visit) {
  CaseState state{Interpreter(options_, *benchmark_.script)};
  if (benchmark_.body != nullptr) state.interpreter.forbid_ops();
  forks_.clear();
  try {
    while (true) {
      while (state.next_statement < end) step(state);
      if (!visit(state)) return false;
      if (forks_.empty()) return true;
      Fork& fork = forks_.back();
      state = fork.state;
      take_row(state, fork.rows, fork.next_row);
      if (++fork.next_row == fork.rows.list->size()) forks_.pop_back();
    }
  } catch (dsl::Diagnostic& mistake) {
    add_case_note(mistake, state.chosen);
    throw dsl::render_error(*benchmark_.script->source, mistake);
  }
}

// A benchmark sees the whole top level, but a name bound again below it keeps its earlier value.
void CaseWalker::prepare_statement(CaseState& state) const {
  if (benchmark_.body == nullptr) return;
  Scopes& scopes = state.interpreter.scopes();
  if (state.next_statement == benchmark_.body_start()) {
    if (state.scopes_at_bench) scopes.restore_top_level(*state.scopes_at_bench);
    state.interpreter.enter_bench();
  } else if (state.next_statement == benchmark_.position) {
    state.scopes_at_bench = std::make_shared<const Scopes>(scopes);
  }
}

void CaseWalker::step(CaseState& state) {
  prepare_statement(state);
  const dsl::Statement& statement = benchmark_[state.next_statement++];
  const bool skipped = state.interpreter.draft().skip_reason.has_value();
  std::optional<Rows> rows;
  try {
    if (const auto* sweep = std::get_if<dsl::Sweep>(&statement.form)) {
      rows = rows_of(state, *sweep);
    } else if (!skipped || runs_after_skip(statement)) {
      state.interpreter.run(statement);
    }
  } catch (const dsl::Diagnostic&) {
    if (!skipped) throw;
  }
  if (!rows) return;
  const bool has_choice = rows->list->size() > 1;
  if (has_choice && !given_rows_.empty()) {
    take_row(state, *rows, given_rows_[state.rows.size()]);
    return;
  }
  if (has_choice) {
    // Each open fork doubles the cases, unless later sweeps shrink to make up for it.
    if (forks_.size() == dsl::max_nesting) {
      throw dsl::render_error(*benchmark_.script->source, {statement.location, too_many_cases});
    }
    forks_.push_back({state, *rows, 1});
  }
  take_row(state, *rows, 0);
}

std::optional<CaseWalker::Rows> CaseWalker::rows_of(CaseState& state,
                                                    const dsl::Sweep& sweep) const {
  for (const dsl::Name& name : sweep.names) {
    if (state.interpreter.scopes().find_value(name.text) == nullptr) continue;
    // Statements that have read the earlier value would do other work than the case's name says.
    if (std::ranges::count(state.chosen, name.text, &ChosenValue::name) != 0) {
      throw dsl::Diagnostic(name.location, fmt::format("'{}' is already a param or a swept name",
                                                       dsl::abbreviate(name.text)));
    }
    if (state.next_statement <= benchmark_.body_start() && state.scopes_at_bench &&
        state.scopes_at_bench->find_value(name.text) != nullptr) {
      throw dsl::Diagnostic(name.location,
                            fmt::format("'{}' is bound above a benchmark, which would not see this",
                                        dsl::abbreviate(name.text)));
    }
  }

  const std::optional<TracedValue> written = state.interpreter.value_of(sweep.values);
  if (!written) return std::nullopt;
  const Value own = sweep.is_param ? make_list({written->value}) : written->value;
  check_rows(sweep, own);
  const List& own_rows = *own.get_if<List>();
  const List rows = overrides_.choose_rows(sweep.names, own_rows);
  if (rows->empty()) {
    CaseDraft& draft = state.interpreter.draft();
    const std::string problem =
        fmt::format("the sweep over '{}' has no values", dsl::abbreviate(sweep.names.front().text));
    if (!draft.asked_for_gpus) throw dsl::Diagnostic(sweep.values.location, problem);
    if (!draft.skip_reason) draft.skip_reason = problem + " with the GPUs present";
    return std::nullopt;
  }
  return Rows{rows, sweep.is_param || own_rows->empty() ? rows->front() : own_rows->front(),
              rows == own_rows ? written->swept_name : std::string_view()};
}

void CaseWalker::take_row(CaseState& state, const Rows& rows, std::size_t row) const {
  const auto& sweep = std::get<dsl::Sweep>(benchmark_[state.next_statement - 1].form);
  const bool swept = !sweep.is_param || rows.list->size() > 1;
  if (rows.list->size() > 1) state.rows.push_back(static_cast<std::uint32_t>(row));
  for (std::size_t i = 0; i < sweep.names.size(); ++i) {
    const auto item_of = [&](const Value& whole) {
      return sweep.names.size() == 1 ? whole : (**whole.get_if<List>())[i];
    };
    const std::string& name = sweep.names[i].text;
    const Value value = item_of((*rows.list)[row]);
    state.chosen.push_back({name, value, item_of(rows.first), &sweep, swept});
    state.interpreter.scopes().bind(name, {value, swept ? name : rows.swept_name});
  }
}

}  // namespace benchc::elaborate
