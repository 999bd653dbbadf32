#include "compiler/passes/assign_memory.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "compiler/passes/free_space.h"
#include "compiler/target/target.h"

namespace benchc {
namespace {

constexpr std::size_t forever = std::numeric_limits<std::size_t>::max();
/// A kernel with a larger result fills a GPU by itself.
constexpr std::int64_t largest_kept_apart = std::int64_t{1} << 20;
constexpr std::int64_t most_bytes_kept_apart = std::int64_t{16} << 20;

constexpr std::int64_t page_bytes = 4096;

bool takes_whole_pages(const BufferNeed& need) {
  return target_of(need.device).starts_large_buffers_on_pages && need.bytes >= 64 * page_bytes;
}

bool has_own_place(const BufferNeed& need) {
  return need.persistent || need.transferred || need.guarded;
}

/// For each buffer, the last kernel of the iteration that needs it.
std::vector<std::size_t> find_last_uses(const Plan& plan, const std::vector<BufferNeed>& needs) {
  std::vector<std::size_t> last_use(needs.size(), 0);
  std::size_t time = 0;
  for (const Step& step : plan.steps) {
    // Verification reads the sources just before the step.
    for (const Binding& source : step.sources) last_use[source.tensor.buffer] = time;
    for (const Kernel& kernel : step.kernels) {
      for (const TensorRef& input : kernel.inputs) last_use[input.buffer] = time;
      for (const TensorRef& output : kernel.outputs) last_use[output.buffer] = time;
      ++time;
    }
  }
  for (const PlanOutput& output : plan.outputs) last_use[output.tensor.buffer] = forever;
  for (BufferId id = 0; id < needs.size(); ++id) {
    if (has_own_place(needs[id])) last_use[id] = forever;
  }
  return last_use;
}

bool is_same_elements(const TensorRef& input, const TensorRef& output) {
  return input.offset == output.offset && input.dtype == output.dtype &&
         has_strides(input, output.strides);
}

class MemoryAssigner {
 public:
  MemoryAssigner(Plan& plan, const std::vector<BufferNeed>& needs, HostMemory host_memory,
                 bool for_branches)
      : plan_(plan),
        needs_(needs),
        last_use_(find_last_uses(plan, needs)),
        live_(needs.size()),
        room_for_branches_(for_branches ? most_bytes_kept_apart : 0) {
    std::map<std::pair<Device, bool>, std::uint32_t> arenas;
    const auto arena_key = [&](const BufferNeed& need) {
      return std::pair{need.device, need.transferred && need.device.is_cpu() &&
                                        host_memory == HostMemory::pinned};
    };
    for (const BufferNeed& need : needs) arenas[arena_key(need)];
    for (auto& [key, index] : arenas) {
      index = static_cast<std::uint32_t>(plan.arenas.size());
      plan.arenas.push_back({key.first, key.second});
    }
    spaces_.resize(arenas.size());
    for (const BufferNeed& need : needs) {
      plan.buffers.push_back({.arena = arenas[arena_key(need)], .bytes = need.bytes});
    }
  }

  void assign() {
    for (BufferId id = 0; id < needs_.size(); ++id) {
      if (!has_own_place(needs_[id])) continue;
      if (takes_whole_pages(needs_[id])) skip_to_page(space_of(id));
      const std::int64_t band = needs_[id].guarded ? guard_band_bytes : 0;
      plan_.buffers[id].offset =
          space_of(id).take_unused(checked_add(padded_bytes(id), 2 * band)) + band;
      live_[id] = true;
    }
    std::ranges::for_each(plan_.setup, [&](const Step& step) { lend_to_setup(step); });
    for (const Step& step : plan_.steps) {
      for (const Kernel& kernel : step.kernels) {
        for (const TensorRef& output : kernel.outputs) {
          if (!live_[output.buffer]) place_output(kernel, output);
        }
        if (&kernel == &step.kernels.front()) {
          for (const Binding& source : step.sources) release_if_dead(source.tensor.buffer);
        }
        for (const TensorRef& input : kernel.inputs) release_if_dead(input.buffer);
        for (const TensorRef& output : kernel.outputs) release_if_dead(output.buffer);
        ++time_;
      }
    }
    for (std::size_t arena = 0; arena < spaces_.size(); ++arena) {
      plan_.arenas[arena].bytes = spaces_[arena].size();
    }
  }

 private:
  FreeSpace& space_of(BufferId id) { return spaces_[plan_.buffers[id].arena]; }

  [[nodiscard]] std::int64_t alignment_of(BufferId id) const {
    return takes_whole_pages(needs_[id]) ? page_bytes : buffer_alignment;
  }

  [[nodiscard]] std::int64_t padded_bytes(BufferId id) const {
    return checked_multiply(divide_up(needs_[id].bytes, alignment_of(id)), alignment_of(id));
  }

  std::int64_t take_place(BufferId id) {
    return space_of(id).take(padded_bytes(id), alignment_of(id));
  }

  static void skip_to_page(FreeSpace& space) {
    if (const std::int64_t used = space.size() % page_bytes; used > 0)
      space.take_unused(page_bytes - used);
  }

  /// What a step of the set-up needs only for itself lies where the iteration's values will.
  void lend_to_setup(const Step& step) {
    std::set<BufferId> lent;
    for (const Kernel& kernel : step.kernels) {
      for (const TensorRef& output : kernel.outputs) {
        if (!live_[output.buffer]) lent.insert(output.buffer);
      }
    }
    for (const BufferId id : lent) plan_.buffers[id].offset = take_place(id);
    for (const BufferId id : lent)
      space_of(id).give_back(plan_.buffers[id].offset, padded_bytes(id));
  }

  /// A loop that reduces or looks up keeps its inputs, so that verification can tell whether it
  /// wrote every element.
  [[nodiscard]] bool can_overwrite(const Kernel& kernel, BufferId id,
                                   const TensorRef& output) const {
    const auto* const loop = std::get_if<LoopKernel>(&kernel.operation);
    if (loop == nullptr || loop->program.has(Instruction::Kind::reduce) ||
        loop->program.has(Instruction::Kind::lookup)) {
      return false;
    }
    return live_[id] && last_use_[id] == time_ && needs_[id].bytes == needs_[output.buffer].bytes &&
           std::ranges::all_of(kernel.inputs, [&](const TensorRef& input) {
             return input.buffer != id || is_same_elements(input, output);
           });
  }

  void place_output(const Kernel& kernel, const TensorRef& output) {
    live_[output.buffer] = true;
    std::int64_t& offset = plan_.buffers[output.buffer].offset;
    for (const TensorRef& input : kernel.inputs) {
      if (!can_overwrite(kernel, input.buffer, output)) continue;
      offset = plan_.buffers[input.buffer].offset;
      live_[input.buffer] = false;
      return;
    }
    offset = take_place(output.buffer);
  }

  void release_if_dead(BufferId id) {
    if (!live_[id] || last_use_[id] != time_) return;
    live_[id] = false;
    if (padded_bytes(id) <= std::min(room_for_branches_, largest_kept_apart)) {
      room_for_branches_ -= padded_bytes(id);
      return;
    }
    space_of(id).give_back(plan_.buffers[id].offset, padded_bytes(id));
  }

  Plan& plan_;
  const std::vector<BufferNeed>& needs_;
  std::vector<std::size_t> last_use_;
  std::vector<bool> live_;
  std::int64_t room_for_branches_;
  std::vector<FreeSpace> spaces_;
  std::size_t time_ = 0;
};

}  // namespace

void assign_memory(Plan& plan, const std::vector<BufferNeed>& needs, HostMemory host_memory,
                   bool for_branches) {
  MemoryAssigner(plan, needs, host_memory, for_branches).assign();
}

}  // namespace benchc
