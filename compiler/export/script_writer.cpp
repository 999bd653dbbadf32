#include "compiler/export/script_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "compiler/elaborate/setting_list.h"
#include "compiler/export/harness.h"
#include "compiler/export/torch_model.h"
#include "compiler/export/torch_training.h"
#include "compiler/ir/overloaded.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/op.h"
#include "compiler/ops/python_literals.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/pipeline.h"

namespace benchc::exporter {
namespace {

std::string python_initializer(const Initializer& initializer) {
  return std::visit(
      Overloaded{
          [](const NormalFill& fill) {
            return fmt::format(R"(("normal", {}, {}))", fill.mean, fill.deviation);
          },
          [](const UniformFill& fill) {
            return fmt::format(R"(("uniform", {}, {}))", fill.low, fill.high);
          },
          [](const IntegerFill& fill) {
            return fmt::format(R"(("random", {}, {}))", fill.low, fill.high);
          },
          [](const ConstantFill& fill) {
            return fmt::format(R"(("full", {}))", python_float(fill.value));
          },
          [](const FileFill& fill) {
            const std::string path = python_string(std::filesystem::absolute(fill.path).string());
            if (fill.tensor.empty()) return fmt::format(R"(("load", {}))", path);
            return fmt::format(R"(("model", {}, {}))", path, python_string(fill.tensor));
          },
      },
      initializer);
}

std::string python_declarations(const Graph& graph, const TorchTraining& training) {
  std::string text = "[\n";
  for (const NodeId id : graph.declarations) {
    const Node& node = graph[id];
    const Declaration& declared = *node.declaration;
    const DType dtype = node.type.dtype;
    text += fmt::format(
        "                Declared({}, {}, {}, {}, {}, {}, {}, {}{}{}{}),\n",
        python_string(to_string(declared.role)), python_string(declared.name), declared.ordinal,
        python_dtype(dtype), to_string(node.type.shape), python_string(to_string(node.device)),
        python_initializer(declared.initializer), python_string(variable_of(graph, id)),
        node.is_state ? ", is_state=True" : "",
        training.is_recorded(id) ? ", has_gradient=True" : "",
        is_quantized(dtype)
            ? fmt::format(R"(, convert=lambda x: to_quantized(x, "{}"))", to_string(dtype))
            : "");
  }
  return text + "            ]";
}

std::string python_setting(const Value& value) {
  if (const auto* quantity = value.get_if<Quantity>()) return python_float(quantity->amount);
  if (const auto* truth = value.get_if<bool>()) return python_bool(*truth);
  if (const auto* word = value.get_if<std::string>()) return python_string(*word);
  return to_string(value);
}

/// `key=value` for those of `keys` that differ from their defaults, which the harness shares.
std::vector<std::string> changed_settings(const Settings& settings,
                                          const std::set<std::string_view>& keys) {
  static const std::vector<NamedValue> defaults = list_settings({});
  const std::vector<NamedValue> listed = list_settings(settings);
  std::vector<std::string> keywords;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const auto& [key, value] = listed[i];
    if (!keys.contains(key) || to_string(value) == to_string(defaults[i].value)) continue;
    const char* unit = value.get_if<Quantity>() != nullptr ? "_seconds" : "_iterations";
    keywords.push_back(
        fmt::format("{}{}={}", key, key == "warmup" ? unit : "", python_setting(value)));
  }
  return keywords;
}

std::vector<std::string> case_keywords(const Graph& graph, const Case& bench_case) {
  const Settings& settings = bench_case.settings;
  const TorchTraining training(graph);
  std::vector<std::string> outputs;
  outputs.reserve(graph.outputs.size());
  for (const GraphOutput& output : graph.outputs) outputs.push_back(python_string(output.name));
  std::set<std::string> devices;
  std::set<std::string> dtypes;
  for (const Node& node : graph.nodes) {
    if (is_number(node)) continue;
    devices.insert(python_string(to_string(node.device)));
    dtypes.insert(python_string(to_string(node.type.dtype)));
  }
  std::vector<std::string> keywords{
      "declarations=" + python_declarations(graph, training),
      fmt::format("outputs=[{}]", fmt::join(outputs, ", ")),
      fmt::format("devices=[{}]", fmt::join(devices, ", ")),
      fmt::format("dtypes=[{}]", fmt::join(dtypes, ", ")),
      fmt::format("flop={}",
                  count_flop(differentiate(bench_case.graph, settings.plan.mode)).total())};
  for (std::string& keyword :
       changed_settings(settings, {"items", "mode", "graph", "autotune", "threads"})) {
    keywords.push_back(std::move(keyword));
  }
  const std::vector<std::string> timing =
      changed_settings(settings, {"iterations", "duration", "work", "noise", "timeout", "warmup",
                                  "repeat", "sync", "cache", "inputs"});
  if (!timing.empty())
    keywords.push_back(fmt::format("timing=Timing({})", fmt::join(timing, ", ")));
  if (std::ranges::any_of(graph.nodes,
                          [](const Node& node) { return traits_of(node).is_random; })) {
    keywords.emplace_back("is_random=True");
  }
  if (training.trains()) keywords.emplace_back("trains=True");
  if (const std::vector<std::string> optimizers = training.optimizers(); !optimizers.empty())
    keywords.push_back(fmt::format("optimizers=[{}]", fmt::join(optimizers, ", ")));
  return keywords;
}

/// Whether the code calls a function of quantized.py. The ops spell those calls themselves.
bool uses_quantized_helpers(std::string_view code) {
  return std::ranges::any_of(std::array{"quantize", "product_as("}, [&](const char* name) {
    return code.find(name) != std::string_view::npos;
  });
}

/// The harness has the imports of every other module, and those end at the module's first comment.
std::string_view without_imports(std::string_view module) {
  return module.substr(module.find("\n# ") + 1);
}

}  // namespace

std::string ScriptWriter::class_for(const Graph& graph) {
  const auto [entry, is_new] = class_by_forward_.emplace(
      torch_forward(graph), fmt::format("Model{}", class_by_forward_.size()));
  if (is_new) classes_ += fmt::format("class {}(Model):\n{}\n\n", entry->second, entry->first);
  return entry->second;
}

void ScriptWriter::add(const Case& bench_case, const std::string& label) {
  constexpr std::string_view separator = ",\n            ";
  cases_ += "        Case(\n            " + python_string(label);
  if (bench_case.skip_reason) {
    cases_ += fmt::format("{}skip={}", separator, python_string(*bench_case.skip_reason));
  } else {
    const Graph graph = graph_with_grad_calls(bench_case.graph, bench_case.settings.plan.mode);
    trains_ = trains_ || TorchTraining(graph).trains();
    cases_ += fmt::format("{0}model={1}{0}{2}", separator, class_for(graph),
                          fmt::join(case_keywords(graph, bench_case), separator));
  }
  cases_ += ",\n        ),\n";
}

std::string ScriptWriter::text() const {
  constexpr std::string_view marker = "# THE CASES GO HERE\n";
  const std::string_view harness = harness_text();
  const std::size_t place = harness.find(marker);
  std::string helpers;
  if (uses_quantized_helpers(classes_) || cases_.find("to_quantized") != std::string::npos)
    helpers += fmt::format("{}\n\n", without_imports(quantized_text()));
  if (trains_) helpers += fmt::format("{}\n\n", without_imports(training_text()));
  std::string rest(harness.substr(place + marker.size()));
  for (const std::string_view part : {variants_text(), measuring_text(), command_text()})
    rest += fmt::format("\n\n{}", without_imports(part));
  return fmt::format(
      "{}{}{}def all_cases():\n    return [\n{}    ]\n\n\n"
      "# The rest is the same in every exported script.\n{}\n\n"
      "if __name__ == \"__main__\":\n    sys.exit(main(all_cases()))\n",
      harness.substr(0, place), helpers, classes_, cases_, rest);
}

}  // namespace benchc::exporter
