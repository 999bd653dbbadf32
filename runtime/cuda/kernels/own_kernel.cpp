// A user's kernel on a GPU.

#include <fmt/format.h>

#include "runtime/backend/own_code.h"
#include "runtime/cuda/device/queued_launch.h"
#include "runtime/cuda/kernels/own_source.h"
#include "runtime/cuda/kernels/prepare.h"

namespace benchc::cuda {
namespace {

constexpr std::int64_t usual_shared_bytes = 48 << 10;

struct LoadedKernel {
  explicit LoadedKernel(KernelArguments given) : arguments(std::move(given)) {}

  KernelArguments arguments;
  std::vector<void*> addresses = arguments.addresses();
  Owned<CUmodule> module;
  CUfunction function = nullptr;
};

void check_parameters(const Driver& api, CUfunction function, const Kernel& kernel) {
  if (api.cuFuncGetParamInfo.unchecked == nullptr) return;
  const auto& own = std::get<OwnKernel>(kernel.operation);
  std::vector<std::size_t> sizes;
  for (std::size_t offset = 0, size = 0;
       api.cuFuncGetParamInfo.unchecked(function, sizes.size(), &offset, &size) == CUDA_SUCCESS;)
    sizes.push_back(size);
  if (sizes.size() != kernel.inputs.size() + kernel.outputs.size() + own.numbers.size()) {
    throw DeviceError(
        DeviceError::Kind::failed,
        fmt::format(
            "it has {} parameters, but gets {} for arguments, {} for results and {} for 'args'",
            sizes.size(), kernel.inputs.size(), kernel.outputs.size(), own.numbers.size()));
  }
  for (std::size_t number = 0; number < sizes.size(); ++number) {
    if (sizes[number] == sizeof(std::int64_t)) continue;
    throw DeviceError(
        DeviceError::Kind::failed,
        fmt::format(
            "its parameter {} has {} bytes, but each must be a pointer, a long long or a double",
            number + 1, sizes[number]));
  }
}

void load_own_kernel(Context& context, const Kernel& kernel, LoadedKernel& loaded) {
  const Driver& api = context.api;
  const auto& own_kernel = std::get<OwnKernel>(kernel.operation);
  const auto [image, symbol] = build_own_module(own_kernel, context.gpu.capability);
  try {
    CUmodule module = nullptr;
    api.cuModuleLoadData(&module, image.c_str());
    loaded.module = own(module, api.cuModuleUnload);
    if (api.cuModuleGetFunction.unchecked(&loaded.function, module, symbol.c_str()) != CUDA_SUCCESS)
      throw DeviceError(DeviceError::Kind::failed,
                        "its file has no kernel of that name; in C++ it must be extern \"C\"");
    check_parameters(api, loaded.function, kernel);
    const bool fits = own_kernel.shared_bytes <= usual_shared_bytes ||
                      api.cuFuncSetAttribute.unchecked(
                          loaded.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          static_cast<int>(own_kernel.shared_bytes)) == CUDA_SUCCESS;
    if (!fits)
      throw DeviceError(DeviceError::Kind::failed,
                        fmt::format("a block on this GPU cannot have {} bytes of shared memory",
                                    own_kernel.shared_bytes));
  } catch (const DeviceError& error) {
    refuse_kernel(own_kernel, error.what());
  }
}

std::vector<std::uint64_t> digests_of_results(Context& context, const Kernel& kernel,
                                              const Operands& operands) {
  std::vector<std::uint64_t> digests;
  for (std::size_t number = 0; number < kernel.outputs.size(); ++number) {
    const TensorRef& output = kernel.outputs[number];
    digests.push_back(
        run_survey(context, operands.outputs[number], output.dtype, element_count(output.shape))
            .digest);
  }
  return digests;
}

/// A library can queue work on any stream, so each call waits for the whole GPU. A graph need not,
/// as it has only what joins the stream that was captured.
std::unique_ptr<Launch> prepare_own_library(const Request& request, const OwnKernel& own) {
  Context& context = request.context;
  KernelArguments arguments(own, request.operands);
  arguments.add_pointer(context.stream());
  auto submit = [&context, call = bind_library_function(own, own.path, std::move(arguments)),
                 kernel = request.kernel, operands = request.operands, is_first = true]() mutable {
    // The library may wait for the GPU itself.
    context.release_queue();
    call();
    if (context.capturing) return;
    context.make_current();
    const auto on_stream =
        is_first ? digests_of_results(context, kernel, operands) : std::vector<std::uint64_t>();
    context.api.cuCtxSynchronize();
    if (std::exchange(is_first, false) &&
        on_stream != digests_of_results(context, kernel, operands))
      refuse_kernel(
          std::get<OwnKernel>(kernel.operation),
          "it works on another stream than the one that it is given, and does not wait for that");
  };
  return make_launch(context, {own_kernel_name(own)}, std::move(submit));
}

}  // namespace

std::unique_ptr<Launch> prepare_own_kernel(const Request& request) {
  Context& context = request.context;
  const auto& own = std::get<OwnKernel>(request.kernel.operation);
  const CostTimer timer(request.costs.jit);
  if (own.form == OwnKernel::Form::library) return prepare_own_library(request, own);
  const auto loaded = std::make_shared<LoadedKernel>(KernelArguments(own, request.operands));
  load_own_kernel(context, request.kernel, *loaded);
  return make_launch(context, {own_kernel_name(own)}, [&context, loaded, own] {
    const auto& [grid, block] = std::tie(own.grid, own.block);
    try {
      context.api.cuLaunchKernel(loaded->function, grid[0], grid[1], grid[2], block[0], block[1],
                                 block[2], own.shared_bytes, context.stream(),
                                 loaded->addresses.data(), nullptr);
    } catch (const DeviceError& error) {
      if (error.kind() == DeviceError::Kind::lost) throw;
      refuse_kernel(own, fmt::format("{}; check 'grid', 'block' and 'shared'", error.what()));
    }
  });
}

}  // namespace benchc::cuda
