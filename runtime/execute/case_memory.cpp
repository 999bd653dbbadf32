#include "runtime/execute/case_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "compiler/plan/views.h"
#include "compiler/target/memory_needs.h"
#include "runtime/execute/save_folder.h"
#include "runtime/host/limits.h"
#include "runtime/npy/npy.h"
#include "runtime/npy/tensor_file.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

void require_memory(const Plan& plan, const OpenDevices& devices) {
  for (const Device device : plan.devices) {
    const std::int64_t needed = memory_needed(plan, device);
    const std::int64_t available = devices[device].available_bytes();
    if (needed <= available) continue;
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("out of memory: the case needs {} on {}, and {} is available",
                                  format_si(static_cast<double>(needed), "B"), to_string(device),
                                  format_si(static_cast<double>(available), "B")));
  }
}

TensorType type_of_ref(const TensorRef& tensor) { return {tensor.dtype, tensor.shape}; }

bool is_random_fill(const Initializer& initializer) {
  return std::holds_alternative<NormalFill>(initializer) ||
         std::holds_alternative<UniformFill>(initializer) ||
         std::holds_alternative<IntegerFill>(initializer);
}

struct LentView {
  const TensorRef* view;
  Address* place;
  bool is_output = false;
};

/// Each output stands alone, and inputs that are disjoint views of one buffer stay together.
std::vector<std::vector<LentView>> sharing_groups(const Kernel& kernel, Operands& places) {
  std::vector<std::vector<LentView>> groups;
  for (std::size_t output = 0; output < kernel.outputs.size(); ++output) {
    groups.push_back({{&kernel.outputs[output], &places.outputs[output], true}});
  }
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    const TensorRef& view = kernel.inputs[input];
    auto group = std::find_if(
        groups.begin() + std::ssize(kernel.outputs), groups.end(), [&](const auto& others) {
          return std::ranges::all_of(others, [&](LentView other) {
            return other.view->buffer == view.buffer && are_disjoint(*other.view, view);
          });
        });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back({&view, &places.inputs[input]});
  }
  return groups;
}

}  // namespace

CaseMemory::CaseMemory(const Plan& plan, const OpenDevices& devices, std::uint64_t seed,
                       std::uint32_t generation)
    : plan_(plan), devices_(devices), seed_(seed), generation_(generation) {
  require_memory(plan, devices);
  for (const Arena& arena : plan.arenas) {
    devices.heartbeat().before_host_work();
    const auto runs_there = [&](const Step& step) { return step.device == arena.device; };
    if (arena.bytes == 0 || arena.pinned || std::ranges::none_of(plan.steps, runs_there)) {
      arenas_.push_back(allocate(arena));
      continue;
    }
    std::vector<ByteRange> tensors;
    for (const Buffer& buffer : plan.buffers) {
      if (buffer.arena == arenas_.size()) tensors.push_back({buffer.offset, buffer.bytes});
    }
    arenas_.push_back(devices[arena.device].allocate_for(arena.bytes, tensors));
  }
  for (const Binding& binding : plan.declarations) {
    if (plan.graph[binding.node].is_state) state_.push_back(binding);
  }
}

Allocation CaseMemory::allocate(const Arena& arena) const {
  if (arena.bytes == 0) return nullptr;
  return arena.pinned ? devices_.gpus().at(0)->allocate_pinned(arena.bytes)
                      : devices_[arena.device].allocate(arena.bytes);
}

Operands CaseMemory::operands(const Kernel& kernel) const {
  Operands operands;
  for (const TensorRef& output : kernel.outputs) operands.outputs.push_back(address(output));
  for (const TensorRef& input : kernel.inputs) operands.inputs.push_back(address(input));
  return operands;
}

PlanMemory CaseMemory::contents() const {
  const auto device_of = [this](BufferId id) {
    return plan_.arenas[plan_.buffers[id].arena].device;
  };
  return {[=, this](BufferId id, std::int64_t offset, std::span<std::byte> destination) {
            devices_[device_of(id)].read(address(id) + offset, destination);
          },
          [=, this](BufferId id) { return device_of(id).is_cpu() ? address(id) : nullptr; }};
}

DeviceBytes CaseMemory::bytes(const TensorRef& tensor, Address first) const {
  return {owner(tensor), first, byte_extent(tensor)};
}

Survey CaseMemory::survey(const TensorRef& tensor) const {
  const DType dtype = is_packed(tensor.dtype) ? DType::u8 : tensor.dtype;
  return owner(tensor).survey(address(tensor.buffer), dtype,
                              plan_.buffers[tensor.buffer].bytes / size_of(dtype));
}

std::optional<CaseMemory::Loan> CaseMemory::lend(const Kernel& kernel) const {
  Loan loan{
      {std::vector<Address>(kernel.inputs.size()), std::vector<Address>(kernel.outputs.size())}};
  std::vector<std::int64_t> used(arenas_.size());
  for (const std::vector<LentView>& group : sharing_groups(kernel, loan.operands)) {
    std::int64_t begin = std::numeric_limits<std::int64_t>::max();
    std::int64_t end = 0;
    for (const auto [view, place, is_output] : group) {
      const std::int64_t start = view->offset * size_of(view->dtype);
      const std::int64_t around = is_output ? margin(*view) : 0;
      begin = std::min(begin, start / buffer_alignment * buffer_alignment - around);
      end = std::max(end, start + extent(*view) * size_of(view->dtype) + around);
    }
    const std::int64_t bytes = round_up(end - begin, buffer_alignment);
    const std::uint32_t number = plan_.buffers[group.front().view->buffer].arena;
    const Arena& arena = plan_.arenas[number];
    Address first = nullptr;
    if (used[number] + bytes <= arena.bytes) {
      first = arenas_[number].get() + std::exchange(used[number], used[number] + bytes);
    } else if (bytes <= devices_[arena.device].available_bytes()) {
      first = loan.extra.emplace_back(allocate({arena.device, arena.pinned, bytes})).get();
    } else {
      return std::nullopt;
    }
    for (const auto [view, place, is_output] : group)
      *place = first + (view->offset * size_of(view->dtype) - begin);
  }
  return loan;
}

/// A kernel knows only its own strides, so a stray store lands near its slice.
std::int64_t CaseMemory::margin(const TensorRef& output) const {
  if (!is_state(output)) return 0;
  constexpr std::int64_t near_bytes = 1 << 20;
  const std::int64_t rest = plan_.buffers[output.buffer].bytes - byte_count(type_of_ref(output));
  return round_up(std::min(rest, near_bytes), buffer_alignment);
}

void CaseMemory::fill_declarations() {
  for (const Binding& binding : plan_.declarations) {
    devices_.heartbeat().before_host_work();
    fill(binding);
  }
  for (const ConstantTable& table : plan_.tables) fill(table);
  for (const Step& step : plan_.steps) {
    if (own_kernel_of(step) == nullptr) continue;
    for (const auto* tensors : {&step.kernels.back().inputs, &step.kernels.back().outputs}) {
      for (const TensorRef& tensor : *tensors) {
        for (const auto& [first, size] : guards_of(tensor.buffer))
          owner(tensor).poison(first, size);
      }
    }
  }
  devices_.drain();
}

std::array<std::pair<Address, std::int64_t>, 2> CaseMemory::guards_of(BufferId buffer) const {
  return {{{address(buffer) - guard_band_bytes, guard_band_bytes},
           {address(buffer) + plan_.buffers[buffer].bytes, guard_band_bytes}}};
}

std::optional<std::int64_t> CaseMemory::find_write_in_guards(const TensorRef& tensor) const {
  for (const auto& [first, size] : guards_of(tensor.buffer)) {
    DeviceBytes band(owner(tensor), first, size);
    if (const std::optional<std::int64_t> at = first_unpoisoned(band, 0, size))
      return first < address(tensor.buffer) ? *at - size : *at + 1;
  }
  return std::nullopt;
}

bool CaseMemory::is_constant(const TensorRef& tensor) const {
  return std::ranges::any_of(plan_.declarations, [&](const Binding& binding) {
    const Node& node = plan_.graph[binding.node];
    const bool is_refreshed =
        node.declaration->role == Role::tensor && is_random_fill(node.declaration->initializer);
    return binding.tensor.buffer == tensor.buffer && !is_refreshed && !node.is_state;
  });
}

void CaseMemory::refresh_inputs() {
  ++generation_;
  repeat_inputs();
}

void CaseMemory::repeat_inputs() {
  for (const Binding& binding : plan_.declarations) {
    const Declaration& declaration = *plan_.graph[binding.node].declaration;
    if (declaration.role == Role::tensor && is_random_fill(declaration.initializer))
      fill(binding, generation_);
  }
}

void CaseMemory::poison(const TensorRef& tensor) const {
  owner(tensor).poison(address(tensor), byte_count(type_of_ref(tensor)));
}

void CaseMemory::poison_outputs() {
  for (const PlanOutput& output : plan_.outputs) poison(output.tensor);
  devices_.drain();
}

bool CaseMemory::is_state(const TensorRef& tensor) const {
  return std::ranges::any_of(
      state_, [&](const Binding& each) { return each.tensor.buffer == tensor.buffer; });
}

void CaseMemory::reset_state() {
  if (state_.empty()) return;
  // Another device may still be at work on an iteration.
  devices_.drain();
  for (const Binding& binding : state_) {
    devices_.heartbeat().before_host_work();
    fill(binding);
  }
  devices_.drain();
}

void CaseMemory::with_first_state(bool put_back, const std::function<void()>& work) {
  std::int64_t bytes = 0;
  for (const Binding& binding : state_) bytes += byte_count(type_of_ref(binding.tensor));
  std::vector<std::vector<std::byte>> copies;
  if (put_back && bytes > 0 && bytes <= available_memory() / 2) {
    for (const auto& [node, tensor] : state_) {
      devices_.heartbeat().before_host_work();
      owner(tensor).read(address(tensor), copies.emplace_back(byte_count(type_of_ref(tensor))));
    }
  }
  reset_state();
  work();
  if (put_back && copies.empty()) reset_state();
  for (std::size_t number = 0; number < copies.size(); ++number) {
    devices_.heartbeat().before_host_work();
    const TensorRef& tensor = state_[number].tensor;
    owner(tensor).write(address(tensor), copies[number]);
  }
}

void CaseMemory::save(const std::string& folder, const std::function<void()>& run_iteration) const {
  SavedFiles files;
  std::vector<std::string> loaded;
  // The files are written in the order of their names, so `inputs/` is done before the iteration.
  bool has_run = state_.empty();
  const auto add_result = [&](const std::string& name, const TensorRef& tensor) {
    files.emplace(name, [&, this](const std::string& path) {
      if (!std::exchange(has_run, true)) run_iteration();
      store(tensor, path);
    });
  };
  for (const Binding& binding : plan_.declarations) {
    const Node& node = plan_.graph[binding.node];
    const std::string name =
        fmt::format("{:03}_{}.npy", node.declaration->ordinal, node.declaration->name);
    // Of a declaration that several devices hold, this keeps the first copy.
    files.emplace("inputs/" + name,
                  [&, this](const std::string& path) { store(binding.tensor, path); });
    if (node.is_state) add_result("updated/" + name, binding.tensor);
    if (const auto* file = std::get_if<FileFill>(&node.declaration->initializer))
      loaded.push_back(file->path);
  }
  for (const auto& [name, tensor] : plan_.outputs)
    add_result(fmt::format("outputs/{}.npy", name), tensor);
  replace_saved_files(folder, files, loaded);
}

Address CaseMemory::address(BufferId buffer) const {
  return arenas_[plan_.buffers[buffer].arena].get() + plan_.buffers[buffer].offset;
}

Address CaseMemory::address(const TensorRef& tensor) const {
  return address(tensor.buffer) + byte_offset(tensor.dtype, tensor.offset);
}

Backend& CaseMemory::owner(const TensorRef& tensor) const {
  return devices_[plan_.device_of(tensor)];
}

void CaseMemory::fill(const Binding& binding, std::uint32_t generation) {
  const Declaration& declaration = *plan_.graph[binding.node].declaration;
  const TensorRef& tensor = binding.tensor;
  if (const auto* file = std::get_if<FileFill>(&declaration.initializer)) {
    load(tensor, *file);
    return;
  }
  owner(tensor).fill(address(tensor), tensor.dtype, element_count(tensor.shape),
                     declaration.initializer, {seed_, declaration.ordinal, generation});
}

void CaseMemory::fill(const ConstantTable& table) {
  constexpr std::int64_t piece_elements = 1 << 20;
  const TensorRef& tensor = table.tensor;
  const std::int64_t count = element_count(tensor.shape);
  const std::int64_t size = size_of(tensor.dtype);
  std::vector<std::byte> piece;
  for (std::int64_t first = 0; first < count; first += piece_elements) {
    devices_.heartbeat().before_host_work();
    piece.resize(std::min(piece_elements, count - first) * size);
    for (std::int64_t i = 0; i * size < std::ssize(piece); ++i)
      store_element(tensor.dtype, table.element(first + i), &piece[i * size]);
    owner(tensor).write(address(tensor) + first * size, piece);
  }
}

void CaseMemory::load(const TensorRef& tensor, const FileFill& file) {
  devices_.heartbeat().before_host_work();
  const TensorType type = type_of_ref(tensor);
  if (plan_.device_of(tensor).is_cpu()) {
    read_tensor_file(file, type, address(tensor));
    return;
  }
  std::vector<std::byte> staged(byte_count(type));
  read_tensor_file(file, type, staged.data());
  owner(tensor).write(address(tensor), staged);
}

void CaseMemory::store(const TensorRef& tensor, const std::string& path) const {
  devices_.heartbeat().before_host_work();
  const TensorType type = type_of_ref(tensor);
  if (plan_.device_of(tensor).is_cpu()) {
    write_npy(path, type, address(tensor));
    return;
  }
  std::vector<std::byte> staged(byte_count(type));
  owner(tensor).read(address(tensor), staged);
  write_npy(path, type, staged.data());
}

}  // namespace benchc
