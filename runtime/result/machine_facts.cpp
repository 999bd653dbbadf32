#include "runtime/result/machine_facts.h"

#include <fmt/format.h>

#include "runtime/result/entry.h"
#include "runtime/result/units.h"

namespace benchc {

void FactList::add(const std::string& name, const std::string& value) {
  if (value.empty()) return;
  const auto [found, is_new] = values_.try_emplace(name);
  if (is_new) names_.push_back(name);
  found->second.insert(value);
}

const std::set<std::string>& FactList::values(const std::string& name) const {
  static const std::set<std::string> none;
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : none;
}

std::string FactList::describe(const std::string& name, std::string_view separator) const {
  constexpr std::size_t most = 4;
  const std::set<std::string>& all = values(name);
  if (all.size() <= most) return join_text({all.begin(), all.end()}, separator);
  return fmt::format("{} to {} ({} in all)", *all.begin(), *all.rbegin(), all.size());
}

std::string describe_hardware(const DeviceInfo& info) {
  const bool is_gpu = info.device.is_cuda();
  const std::string units = info.units > 0 ? format_count(info.units, is_gpu ? "SM" : "core") : "";
  const std::string memory =
      is_gpu && info.memory_bytes > 0 ? format_si(static_cast<double>(info.memory_bytes), "B") : "";
  return join_text({info.name, info.architecture, units, memory}, ", ");
}

FactList machine_facts(Runs runs) {
  FactList facts;
  for (const RunResult& run : runs) {
    facts.add("host", run.machine.host);
    facts.add("system", run.machine.system);
    for (const DeviceInfo& info : run.machine.devices) {
      facts.add(info.device.is_cuda() ? "GPU" : "CPU", describe_hardware(info));
      for (const auto& [library, version] : info.libraries) facts.add(library, version);
    }
    for (const auto& [name, value] : run.machine.environment) facts.add(name, value);
    facts.add("benchc", run.version);
    if (run.command == Command::run) facts.add("seed", std::to_string(run.seed));
  }
  return facts;
}

}  // namespace benchc
