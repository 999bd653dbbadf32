#include "dsl/structure.h"

#include <fmt/format.h>

#include <unordered_set>

#include "dsl/diagnostic.h"

namespace benchc::dsl {
namespace {

enum class Place : std::uint8_t { top_level, in_bench, nested };

void check_block(const Block& block, Place place, bool in_def);

struct StatementChecker {
  Location location;
  Place place;
  bool in_def;

  void operator()(const Sweep& sweep) const {
    if (place != Place::nested) return;
    throw Diagnostic(location,
                     fmt::format("'{}' must stand at the top level or directly in a bench",
                                 sweep.is_param ? "param" : "sweep"));
  }
  void operator()(const Bench& bench) const {
    if (place != Place::top_level)
      throw Diagnostic(location, "'bench' must stand at the top level");
    check_block(bench.body, Place::in_bench, false);
  }
  void operator()(const Import& /*statement*/) const {
    if (place != Place::top_level)
      throw Diagnostic(location, "'import' must stand at the top level");
  }
  void operator()(const Return& /*statement*/) const {
    if (!in_def) throw Diagnostic(location, "'return' must stand in a def; 'output' names results");
  }
  void operator()(const Def& def) const { check_block(def.body, Place::nested, true); }
  void operator()(const On& on) const { check_block(on.body, Place::nested, in_def); }
  void operator()(const Layer& layer) const { check_block(layer.body, Place::nested, in_def); }
  void operator()(const Setup& setup) const { check_block(setup.body, Place::nested, in_def); }
  void operator()(const For& loop) const { check_block(loop.body, Place::nested, in_def); }
  void operator()(const If& choice) const {
    for (const Branch& branch : choice.branches) check_block(branch.body, Place::nested, in_def);
  }
  void operator()(const auto& /*statement*/) const {}
};

void check_block(const Block& block, Place place, bool in_def) {
  for (const Statement& statement : block) {
    std::visit(StatementChecker{statement.location, place, in_def}, statement.form);
  }
}

}  // namespace

void check_importable(const Block& script) {
  for (const auto& [location, form] : script) {
    if (std::holds_alternative<Def>(form) || std::holds_alternative<Assign>(form) ||
        std::holds_alternative<Assert>(form) || std::holds_alternative<Import>(form)) {
      continue;
    }
    throw Diagnostic(location,
                     "an imported file holds only functions, constants, 'assert' and 'import'; "
                     "move this into a def, or into the script");
  }
}

void check_structure(const Block& script) {
  check_block(script, Place::top_level, false);
  std::unordered_set<std::string_view> names;
  for (const Statement& statement : script) {
    const auto* bench = std::get_if<Bench>(&statement.form);
    if (bench != nullptr && !names.insert(bench->name.text).second) {
      throw Diagnostic(bench->name.location, fmt::format("there is already a bench named '{}'",
                                                         abbreviate(bench->name.text)));
    }
  }
}

}  // namespace benchc::dsl
