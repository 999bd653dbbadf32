// What, besides the code under test, differs between the two sides of a comparison.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/result/comparison.h"
#include "runtime/result/fleet.h"
#include "runtime/result/job_gaps.h"
#include "runtime/result/machine_facts.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

void note_changed_facts(std::vector<std::string>& notes, std::string_view subject,
                        const FactList& before, const FactList& after) {
  const auto note = [&](const std::string& name) {
    const auto shown = [&](const FactList& facts) {
      return facts.values(name).empty() ? "(none)" : facts.describe(name, "; ");
    };
    notes.push_back(fmt::format("{} differs: {} was {}, is now {}", subject, name, shown(before),
                                shown(after)));
  };
  for (const std::string& name : before.names()) {
    if (before.values(name) != after.values(name)) note(name);
  }
  for (const std::string& name : after.names()) {
    if (before.values(name).empty()) note(name);
  }
}

const ScriptText* script_of(const Entry& entry) {
  const std::vector<ScriptText>& scripts = entry.run->scripts;
  const auto found = std::ranges::find(scripts, entry.result->script, &ScriptText::name);
  return found != scripts.end() ? &*found : nullptr;
}

/// The name of the first file whose text is not as before. Imports are paired in order, as their
/// names hold the script's folder.
std::optional<std::string> changed_file(const ScriptText* before, const ScriptText* after) {
  if (before == nullptr || after == nullptr) return std::nullopt;
  if (before->text != after->text) return after->name;
  const auto changed =
      std::ranges::mismatch(before->imports, after->imports, {}, &FileText::text, &FileText::text)
          .in2;
  if (changed == after->imports.end()) return std::nullopt;
  return changed->name;
}

FactList case_facts(const CaseResult& result) {
  FactList facts;
  facts.add("device", devices_label(result));
  facts.add("FLOP", format_count(result.flop.total()));
  if (result.measurement) {
    facts.add("threads", std::to_string(result.measurement->threads));
    facts.add("verified", result.measurement->verified ? "true" : "false");
  }
  for (const NamedValue& setting : result.settings) {
    if (setting.name == "device" || setting.name == "threads") continue;
    facts.add(setting.name, display_value(setting.value));
  }
  return facts;
}

/// Each distinct difference once, with how many cases have it.
void note_changed_cases(std::vector<std::string>& notes, const std::vector<CaseChange>& changes) {
  FactList cases_by_note;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const CaseChange& change = changes[i];
    if (!change.ratio) continue;
    std::vector<std::string> found;
    if (const auto file = changed_file(script_of(*change.before), script_of(*change.after))) {
      found.push_back(fmt::format("script differs: the text of {} changed", *file));
    }
    note_changed_facts(found, "case", case_facts(*change.before->result),
                       case_facts(*change.after->result));
    for (const std::string& note : found) cases_by_note.add(note, std::to_string(i));
  }
  for (const std::string& note : cases_by_note.names()) {
    const std::int64_t cases = std::ssize(cases_by_note.values(note));
    notes.push_back(fmt::format("{} ({})", note, format_count(cases, "case")));
  }
}

}  // namespace

std::vector<std::string> find_differences(Runs old_runs, Runs new_runs,
                                          const std::vector<CaseChange>& changes) {
  std::vector<std::string> notes;
  for (const std::string& gap : find_gaps(old_runs)) notes.push_back("old side: " + gap);
  for (const std::string& gap : find_gaps(new_runs)) notes.push_back("new side: " + gap);
  note_changed_facts(notes, "machine", machine_facts(old_runs), machine_facts(new_runs));
  note_changed_cases(notes, changes);
  return notes;
}

}  // namespace benchc
