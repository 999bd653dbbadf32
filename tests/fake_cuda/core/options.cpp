#include "tests/fake_cuda/core/options.h"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

namespace fake_cuda {
namespace {

template <typename Number>
bool parse_into(const std::string& text, Number& target) {
  char* end = nullptr;
  target = static_cast<Number>(std::strtod(text.c_str(), &end));
  return !text.empty() && *end == '\0';
}

template <typename Number>
bool parse_into(const std::string& text, std::optional<Number>& target) {
  return parse_into(text, target.emplace());
}

bool parse_into(const std::string& text, std::string& target) {
  target = text;
  return true;
}

bool parse_into(const std::string& text, Trigger& target) {
  const std::size_t colon = text.find(':');
  target.name = text.substr(0, colon);
  return colon == std::string::npos || parse_into(text.substr(colon + 1), target.first);
}

bool set_option(Options& all, const std::string& key, const std::string& value) {
  const auto is = [&](const char* name, auto& target) {
    return key == name && parse_into(value, target);
  };
  if (key == "oom") return parse_into("allocation:" + value, all.oom);
  return is("devices", all.devices) || is("arch", all.arch) || is("driver", all.driver) ||
         is("memory", all.memory) || is("peer", all.peer) || is("nvml", all.nvml) ||
         is("nvrtc", all.nvrtc) || is("op_time", all.op_time) || is("paced", all.paced) ||
         is("device", all.device) || is("sticky", all.sticky) || is("hang", all.hang) ||
         is("wrong", all.wrong) || is("fail", all.fail) || is("no_algorithm", all.no_algorithm) ||
         is("drop", all.drop) || is("force_tf32", all.force_tf32) || is("throttle", all.throttle) ||
         is("speed", all.speed) || is("busy", all.busy) || is("trace", all.trace) ||
         is("leaks", all.leaks) || is("cudnn", all.cudnn) || is("blocking", all.blocking) ||
         is("waste", all.waste);
}

Options read_options() {
  Options all;
  const char* text = std::getenv("FAKE_CUDA");
  std::istringstream words(text != nullptr ? text : "");
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos ||
        !set_option(all, word.substr(0, equals), word.substr(equals + 1))) {
      fmt::print(stderr, "fake CUDA: bad option '{}'\n", word);
      std::abort();
    }
  }
  return all;
}

}  // namespace

bool Trigger::fires(std::string_view happening) {
  return (name == happening || name == "any") && ++seen >= first;
}

Options& options() {
  static auto* const all = new Options(read_options());
  return *all;
}

}  // namespace fake_cuda
