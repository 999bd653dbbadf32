#include "cli/script_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "compiler/elaborate/setting_list.h"
#include "compiler/import/import_model.h"
#include "compiler/import/names.h"
#include "dsl/diagnostic.h"
#include "runtime/npy/tensor_file.h"
#include "runtime/session/driver_start.h"

namespace benchc::cli {
namespace {

struct SettingFlag {
  const char* key;
  const char* value_name;
  const char* help;
};

constexpr std::array<SettingFlag, 9> setting_flags{{
    {"device", "DEVICE", "What 'auto' is: cpu, cuda:N, or all for one case per GPU"},
    {"mode", "MODE", "How far ops are combined; frozen by default"},
    {"threads", "N", "CPU threads; all usable cores by default"},
    {"iterations", "N", "Stop each round after exactly N iterations"},
    {"duration", "TIME", "Stop each round after this much timed work, such as 30s"},
    {"work", "FLOP", "Stop each round after this much work, such as 100TFLOP"},
    {"warmup", "N|TIME", "Untimed iterations before each round"},
    {"repeat", "N", "Rounds"},
    {"cache", "STATE", "With cold, no iteration finds its operands in cache"},
}};

/// The files of `--input`. A model's input is known by its own name, and by the one in its script.
class GivenInputs {
 public:
  explicit GivenInputs(const std::vector<std::string>& assignments) {
    for (const std::string& text : assignments) {
      const std::size_t sign = text.find('=');
      if (sign == 0 || sign == std::string::npos || sign + 1 == text.size())
        throw UsageError("--input needs NAME=FILE.npy, found '" + text + "'");
      if (!paths_.emplace(text.substr(0, sign), text.substr(sign + 1)).second)
        throw UsageError("--input names '" + text.substr(0, sign) + "' twice");
    }
  }

  std::optional<std::string> find(const std::string& tensor) {
    if (paths_.empty()) return std::nullopt;
    tensors_.insert(tensor);
    const auto found = std::ranges::find_if(
        paths_, [&](const auto& each) { return stands_for(each.first, tensor); });
    return found == paths_.end() ? std::nullopt : std::optional(found->second);
  }

  void require_all_found() const {
    for (const auto& each : paths_) {
      if (std::ranges::any_of(
              tensors_, [&](const std::string& tensor) { return stands_for(each.first, tensor); }))
        continue;
      throw UsageError(
          fmt::format("--input: there is no tensor '{}' among [{}]", each.first,
                      dsl::abbreviate(fmt::format("{}", fmt::join(tensors_, ", ")), 200)));
    }
  }

 private:
  static bool stands_for(const std::string& name, const std::string& tensor) {
    return name == tensor || importer::identifier_for(name) == tensor;
  }

  std::map<std::string, std::string> paths_;
  std::set<std::string> tensors_;
};

}  // namespace

std::vector<Option> ScriptOptions::options() {
  std::vector<Option> list{
      {"FILE", "", "Scripts or ONNX models; - reads a script from standard input", &files_},
      {"-e", "TEXT", "A script given as text", &inline_scripts_},
      {"--set", "NAME=VALUE[,VALUE...]", "Replace a param, or choose a sweep's values",
       &assignments_},
      {"--bench", "NAME", "Keep only this benchmark", &benches_},
      {"--input", "NAME=FILE", "Fill a tensor, or a model's input, from a NumPy file", &inputs_},
  };
  for (const SettingFlag& flag : setting_flags) {
    const std::vector<std::string_view> words = setting_words(flag.key);
    list.push_back({std::string("--") + flag.key,
                    flag.value_name,
                    flag.help,
                    &settings_[flag.key],
                    {words.begin(), words.end()}});
  }
  list.push_back({"--graph", "", "Replay each iteration as a CUDA graph", &switches_["graph"]});
  list.push_back({"--autotune", "", "Time the libraries' algorithms and keep the fastest",
                  &switches_["autotune"]});
  return list;
}

ElaborateOptions ScriptOptions::elaborate_options() const {
  ElaborateOptions options{
      .assignments = assignments_, .benches = benches_, .gpu_count = count_gpus_patiently};
  for (const auto& [key, text] : settings_) {
    if (text) options.settings.push_back({key, *text});
  }
  for (const auto& [key, on] : switches_) {
    if (on) options.settings.push_back({key, *on ? "true" : "false"});
  }
  return options;
}

LoadedScripts ScriptOptions::load() const { return load(elaborate_options()); }

std::vector<dsl::Source> ScriptOptions::read_sources() const {
  if (files_.empty() && inline_scripts_.empty()) {
    throw UsageError("a script is needed: a FILE, -e 'TEXT', or - for standard input");
  }
  if (std::ranges::count(files_, "-") > 1) throw UsageError("standard input can be read only once");
  std::vector<dsl::Source> sources;
  sources.reserve(files_.size() + inline_scripts_.size());
  for (const std::string& file : files_) {
    sources.push_back(importer::is_model_path(file) ? importer::model_source(file, assignments_)
                                                    : dsl::read_source(file));
  }
  for (std::size_t i = 0; i < inline_scripts_.size(); ++i) {
    const std::string name = i == 0 ? "<inline>" : "<inline " + std::to_string(i + 1) + ">";
    sources.push_back(dsl::decode_source(name, inline_scripts_[i]));
  }
  return sources;
}

LoadedScripts ScriptOptions::load(ElaborateOptions options,
                                  std::vector<dsl::Source> sources) const {
  // The cases keep the callback, so it shares what it fills in.
  const auto inputs = std::make_shared<InputFiles>();
  for (const std::string& file : files_) inputs->add(file, "script");
  options.check_file = [inputs](const FileFill& file, const TensorType& type) {
    inputs->add(check_tensor_file(file, type), "tensor");
    inputs->add(file.path, "tensor");
  };
  const auto given = std::make_shared<GivenInputs>(inputs_);
  options.find_input = [given](const std::string& name) { return given->find(name); };
  options.check_kernel = [inputs](const std::string& path) { inputs->add(path, "kernel"); };
  options.check_import = [inputs](const std::string& path) { inputs->add(path, "script"); };
  CaseSet cases(std::move(sources), std::move(options));
  given->require_all_found();
  return {std::move(cases), *inputs};
}

}  // namespace benchc::cli
