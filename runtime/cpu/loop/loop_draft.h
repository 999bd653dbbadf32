#pragma once

#include <utility>
#include <vector>

#include "runtime/cpu/kernels.h"

namespace benchc::cpu {

/// A loop that is put together from another's instructions and inputs.
struct LoopDraft {
  LoopKernel loop;
  std::vector<TensorRef> inputs;
  std::vector<Address> addresses;

  Slot append(Instruction instruction) {
    loop.program.instructions.push_back(std::move(instruction));
    return static_cast<Slot>(loop.program.instructions.size() - 1);
  }
  Slot append(Instruction reader, TensorRef input, Address address) {
    reader.input = add_input(std::move(input), address);
    return append(std::move(reader));
  }
  std::uint32_t add_input(TensorRef input, Address address) {
    inputs.push_back(std::move(input));
    addresses.push_back(address);
    return static_cast<std::uint32_t>(inputs.size() - 1);
  }

  /// Leaves out what no result needs.
  void drop_unused() {
    const std::vector all_inputs = std::exchange(inputs, {});
    const std::vector all_addresses = std::exchange(addresses, {});
    for (const std::uint32_t input : remove_unused(loop.program))
      add_input(all_inputs[input], all_addresses[input]);
  }

  std::unique_ptr<Launch> finish(Prepare* prepare, std::vector<TensorRef> outputs,
                                 std::vector<Address> results, const Context& context) && {
    drop_unused();
    return prepare({std::move(loop), std::move(inputs), std::move(outputs)},
                   {std::move(addresses), std::move(results)}, context);
  }
};

}  // namespace benchc::cpu
