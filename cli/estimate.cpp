#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/peak_option.h"
#include "cli/script_options.h"
#include "compiler/ir/text.h"
#include "runtime/backend/gpu_table.h"
#include "runtime/result/entry.h"
#include "runtime/result/origin.h"
#include "runtime/result/units.h"
#include "runtime/session/estimate_cases.h"

namespace benchc::cli {
namespace {

struct EstimateFlags {
  ScriptOptions scripts;
  OutputOptions output;
  std::vector<std::string> gpus;
  std::vector<std::string> peaks;
  std::optional<std::string> memory;
};

std::string list_cards() {
  std::vector<std::string> names;
  for (const DeviceInfo& card : cuda::known_cards()) names.push_back(card.name);
  return join_text(names, ", ");
}

/// `RTX 4090` and `rtx-4090` are both `rtx4090`.
std::string card_key(std::string_view name) {
  std::string key = to_lower_ascii(name);
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  return key;
}

DeviceInfo find_card(const std::string& name, bool may_be_new) {
  for (DeviceInfo& card : cuda::known_cards()) {
    if (card_key(card.name) == card_key(name)) return card;
  }
  if (may_be_new && !name.empty()) return {.name = name};
  throw UsageError(fmt::format("--gpu: '{}' is not among {}; describe any other with --peak", name,
                               list_cards()));
}

std::vector<DeviceInfo> choose_cards(const EstimateFlags& flags) {
  std::vector<DeviceInfo> cards;
  for (const std::string& list : flags.gpus) {
    std::istringstream names(list + ',');
    for (std::string name; std::getline(names, name, ',');)
      cards.push_back(find_card(name, !flags.peaks.empty()));
  }
  if (cards.empty())
    cards = flags.peaks.empty() ? cuda::known_cards() : std::vector{find_card("custom", true)};

  const std::optional<double> bytes = flags.memory ? parse_si(*flags.memory, "B") : std::nullopt;
  if (flags.memory && (!bytes || *bytes < 1 || *bytes > 1e18))
    throw UsageError("--memory needs a size such as 80GB, found '" + *flags.memory + "'");
  const PeakOverrides peaks = parse_peaks(flags.peaks);
  for (DeviceInfo& card : cards) {
    override_peaks(card, peaks);
    if (bytes) card.memory_bytes = static_cast<std::int64_t>(*bytes);
  }
  return cards;
}

int estimate_scripts(const EstimateFlags& flags) {
  const std::vector<DeviceInfo> cards = choose_cards(flags);
  ElaborateOptions options = flags.scripts.elaborate_options();
  options.gpu_count = [] { return 1; };
  const auto [cases, inputs] = flags.scripts.load(std::move(options));
  RunResult run = begin_result(benchc::Command::check);
  Output output(flags.output, run.machine, inputs);
  estimate_cases(cases, cards, run);
  return output.finish(std::move(run));
}

}  // namespace

Command estimate_command() {
  const auto flags = std::make_shared<EstimateFlags>();
  std::vector<Option> options = flags->scripts.options();
  options.push_back({"--gpu", "NAME[,NAME...]", "Some of " + list_cards(), &flags->gpus});
  options.push_back(peak_option(flags->peaks));
  options.push_back({"--memory", "SIZE", "Set the cards' memory: 80GB", &flags->memory});
  for (Option& option : flags->output.options()) options.push_back(std::move(option));
  return {.name = "estimate",
          .summary = "Bound the time and memory of scripts on GPUs that need not be present",
          .examples = {"benchc estimate examples/llm.bench --gpu l4,h100,b200",
                       "benchc estimate model.onnx --peak f32=80TFLOPS --peak bandwidth=1TB/s "
                       "--memory 24GB"},
          .options = std::move(options),
          .run = [flags] { return estimate_scripts(*flags); }};
}

}  // namespace benchc::cli
