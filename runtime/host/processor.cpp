#include "runtime/host/processor.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <array>

#include "runtime/host/limits.h"

namespace benchc {
namespace {

/// On Arm the kernel gives only the numbers of the maker and the part.
constexpr auto arm_models = std::to_array<std::pair<std::string_view, const char*>>({
    {"0x41:0xd08", "Arm Cortex-A72"},
    {"0x41:0xd0b", "Arm Cortex-A76"},
    {"0x41:0xd0c", "Arm Neoverse N1"},
    {"0x41:0xd40", "Arm Neoverse V1"},
    {"0x41:0xd42", "Arm Cortex-A78AE"},
    {"0x41:0xd49", "Arm Neoverse N2"},
    {"0x41:0xd4f", "Arm Neoverse V2"},
    {"0x41:0xd84", "Arm Neoverse V3"},
    {"0x41:0xd8e", "Arm Neoverse N3"},
    {"0x46:0x001", "Fujitsu A64FX"},
    {"0x48:0xd01", "HiSilicon Kunpeng 920"},
    {"0xc0:0xac3", "AmpereOne"},
});

}  // namespace

std::string processor_name(std::istream&& cpuinfo) {
  // Only the first core is read, because the kernel takes long to write the file for many.
  std::string first_core;
  for (std::string line; getline(cpuinfo, line) && !line.empty();) first_core += line + '\n';
  const std::string part = field_of(first_core, "CPU part");
  const std::string numbers = field_of(first_core, "CPU implementer") + ':' + part;
  for (const auto& [known, name] : arm_models) {
    if (known == numbers) return name;
  }
  if (!part.empty()) return "Arm processor " + numbers;
  if (std::string name = field_of(first_core, "model name"); !name.empty()) return name;
  utsname system{};
  uname(&system);
  return fmt::format("{} processor", static_cast<const char*>(system.machine));
}

}  // namespace benchc
