#include "runtime/backend/gpu_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace benchc::cuda {
namespace {

/// FLOP per clock and multiprocessor; 0 where there is no such rate or it is not known.
struct ClockRates {
  int capability;
  /// A word of the GPU's name, or empty for any name. The first row that matches applies.
  std::string_view model;
  int f64;
  int f32;
  /// With f32 accumulation. tf32, from capability 8.0, runs at half of this.
  int f16;
};

// One die is sold with full or halved tensor rates, so the capability alone often does not tell.
constexpr std::array<ClockRates, 25> clock_rates{{
    {70, "", 64, 128, 1024},      {75, "GTX", 4, 128, 0},        {75, "GeForce", 4, 128, 512},
    {75, "T4", 4, 128, 1024},     {75, "", 4, 128, 0},           {80, "", 128, 128, 2048},
    {86, "GeForce", 4, 256, 512}, {86, "A10", 4, 256, 1024},     {86, "A40", 4, 256, 1024},
    {86, "A6000", 4, 256, 1024},  {86, "", 4, 256, 0},           {89, "GeForce", 4, 256, 512},
    {89, "L4", 4, 256, 1024},     {89, "L40", 4, 256, 512},      {89, "L40S", 4, 256, 1024},
    {89, "", 4, 256, 0},          {90, "H20", 0, 256, 0},        {90, "H800", 0, 256, 4096},
    {90, "", 256, 256, 4096},     {100, "", 128, 256, 8192},     {103, "", 0, 256, 0},
    {110, "", 0, 256, 0},         {120, "GeForce", 4, 256, 512}, {120, "", 4, 256, 0},
    {121, "", 0, 256, 0},
}};

bool names_model(std::string name, std::string_view model) {
  std::ranges::replace(name, '-', ' ');
  return model.empty() || (" " + name + " ").find(fmt::format(" {} ", model)) != std::string::npos;
}

/// The clock at which a datasheet rates the low-precision tensor cores, where that is below boost.
struct TensorClock {
  int capability;
  int boost_mhz;
  int tensor_mhz;
};

constexpr std::array<TensorClock, 4> tensor_clocks{{
    {90, 1980, 1830},   // H100 and H200 SXM
    {90, 1785, 1545},   // H100 and H200 NVL
    {90, 1755, 1620},   // H100 PCIe
    {100, 1965, 1856},  // B200
}};

int tensor_clock_mhz(int capability, int boost_mhz) {
  for (const TensorClock& row : tensor_clocks) {
    if (row.capability == capability && row.boost_mhz == boost_mhz) return row.tensor_mhz;
  }
  return boost_mhz;
}

struct Card {
  const char* name;
  /// A word of the name that the driver gives.
  const char* model;
  int capability;
  int multiprocessors;
  int boost_mhz;
  int memory_mhz;
  int bus_bits;
  /// As the driver reports it, which is less than the size on the box if ECC takes a part.
  std::int64_t mebibytes;
};

constexpr auto cards = std::to_array<Card>({
    {"t4", "T4", 75, 40, 1590, 5001, 256, 15360},
    {"v100", "V100", 70, 80, 1530, 877, 4096, 32768},
    {"l4", "L4", 89, 58, 2040, 6251, 192, 23034},
    {"a10", "A10", 86, 72, 1695, 6251, 384, 23028},
    {"a40", "A40", 86, 84, 1740, 7251, 384, 46068},
    {"a6000", "A6000", 86, 84, 1800, 8001, 384, 49140},
    {"l40s", "L40S", 89, 142, 2520, 9001, 384, 46068},
    {"a100-40gb", "A100", 80, 108, 1410, 1215, 5120, 40960},
    {"a100", "A100", 80, 108, 1410, 1593, 5120, 81920},
    {"h100-pcie", "H100", 90, 114, 1755, 1593, 5120, 81559},
    {"h100", "H100", 90, 132, 1980, 2619, 5120, 81559},
    {"h200", "H200", 90, 132, 1980, 3201, 6016, 143771},
    {"b200", "B200", 100, 148, 1965, 3996, 7680, 183359},
    {"rtx3090", "GeForce", 86, 82, 1695, 9751, 384, 24576},
    {"rtx4090", "GeForce", 89, 128, 2520, 10501, 384, 24564},
    {"rtx5090", "GeForce", 120, 170, 2407, 14001, 512, 32607},
});

}  // namespace

std::map<DType, Peak> dense_peaks(const Attributes& gpu) {
  const auto* rates = std::ranges::find_if(clock_rates, [&](const ClockRates& row) {
    return row.capability == gpu.capability && names_model(gpu.name, row.model);
  });
  std::map<DType, Peak> peaks;
  if (rates == clock_rates.end()) return peaks;

  const auto add = [&](DType dtype, int per_clock, int mhz) {
    const double rate = 1e6 * mhz * per_clock * gpu.multiprocessors;
    if (rate <= 0) return;
    peaks[dtype] = {rate, fmt::format("dense {}, {} SMs at {} MHz", to_string(dtype),
                                      gpu.multiprocessors, mhz)};
  };
  const int boost_mhz = gpu.clock_khz / 1000;
  const int tensor_mhz = tensor_clock_mhz(gpu.capability, boost_mhz);
  add(DType::f64, rates->f64, boost_mhz);
  add(DType::f32, rates->f32, boost_mhz);
  add(DType::f16, rates->f16, tensor_mhz);
  if (gpu.capability >= 80) {
    add(DType::tf32, rates->f16 / 2, tensor_mhz);
    add(DType::bf16, rates->f16, tensor_mhz);
  }
  // GeForce cards halve only the rates that sum f16 or fp8 in f32.
  const bool is_halved = rates->model == "GeForce";
  if (gpu.capability >= 75) add(DType::i8, (is_halved ? 4 : 2) * rates->f16, tensor_mhz);
  if (gpu.capability >= 89) {
    add(DType::f8e4m3, 2 * rates->f16, tensor_mhz);
    add(DType::f8e5m2, 2 * rates->f16, tensor_mhz);
  }
  if (gpu.capability >= 100) add(DType::f4e2m1, (is_halved ? 8 : 4) * rates->f16, tensor_mhz);
  return peaks;
}

std::optional<Peak> bandwidth_peak(const Attributes& gpu) {
  const double rate = 2 * 1e3 * gpu.memory_clock_khz * gpu.memory_bus_bits / 8;
  if (rate <= 0) return std::nullopt;
  return Peak{
      rate, fmt::format("{}-bit bus at {} MHz", gpu.memory_bus_bits, gpu.memory_clock_khz / 1000)};
}

std::vector<DeviceInfo> known_cards() {
  std::vector<DeviceInfo> known;
  for (const Card& card : cards) {
    const Attributes gpu{card.model,
                         card.capability,
                         card.multiprocessors,
                         1000 * card.boost_mhz,
                         1000 * card.memory_mhz,
                         card.bus_bits};
    known.push_back({.device = Device::cuda(0),
                     .name = card.name,
                     .units = card.multiprocessors,
                     .memory_bytes = card.mebibytes << 20,
                     .peak_flops = dense_peaks(gpu),
                     .peak_bandwidth = bandwidth_peak(gpu)});
  }
  return known;
}

}  // namespace benchc::cuda
