// The driver's calls for loading and launching kernels.

#include <dlfcn.h>

#include "tests/fake_cuda/core/options.h"
#include "tests/fake_cuda/core/stream.h"
#include "tests/fake_cuda/kernels/compile.h"
#include "tests/fake_cuda/kernels/grid.h"

using namespace fake_cuda;

namespace {

struct Module {
  Gpu* gpu = nullptr;
  void* library = nullptr;
  bool cooperative = false;
  bool loaded = true;
  std::vector<CUfunction> functions;
};

struct Function {
  std::shared_ptr<Module> module;
  std::string name;
  const KernelEntry* entry = nullptr;
  unsigned most_dynamic_shared = 48 << 10;
};

Handles<Module, CUDA_ERROR_INVALID_HANDLE> module_handles("module");
Handles<Function, CUDA_ERROR_INVALID_HANDLE> function_handles("function");

void check_launch_shape(const KernelEntry& entry, Extent grid, Extent block) {
  const auto fits = [](Extent extent, Extent most) {
    return extent.count() > 0 && extent.x <= most.x && extent.y <= most.y && extent.z <= most.z;
  };
  require(fits(grid, {0x7FFFFFFF, 65535, 65535}), CUDA_ERROR_INVALID_VALUE,
          "the grid is empty or too large");
  require(fits(block, {1024, 1024, 64}) && block.count() <= 1024, CUDA_ERROR_INVALID_VALUE,
          "the block is empty or too large");
  require(block.count() <= entry.most_threads, CUDA_ERROR_INVALID_VALUE,
          "the block is larger than the kernel's launch bounds");
}

/// The driver copies the values during the call.
std::vector<std::vector<std::byte>> copy_arguments(const KernelEntry& entry, void** arguments) {
  std::vector<std::vector<std::byte>> copies;
  std::size_t total = 0;
  for (const unsigned* size = entry.parameter_sizes; *size != 0; ++size) {
    require(arguments != nullptr, CUDA_ERROR_INVALID_VALUE, "the kernel's arguments are missing");
    const auto* first = static_cast<const std::byte*>(arguments[copies.size()]);
    copies.emplace_back(first, first + *size);
    total += *size;
  }
  require(total <= 4096, CUDA_ERROR_INVALID_VALUE, "the arguments take more than 4 KiB");
  return copies;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return driver_call(__func__, [&] {
    Gpu& gpu = current_gpu();
    const std::optional<Program> program = decode_cubin(static_cast<const char*>(image));
    if (!program) refuse(CUDA_ERROR_INVALID_IMAGE, "not a whole cubin from the fake NVRTC");
    if (program->arch / 10 != options().arch / 10 || program->arch > options().arch) {
      refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, "the cubin is for another architecture");
    }
    const HostBuild build = build_for_host(*program);
    void* library = build.path.empty() ? nullptr : dlopen(build.path.c_str(), RTLD_NOW);
    if (library == nullptr) {
      misuse(CUDA_ERROR_INVALID_IMAGE, build.path.empty() ? build.log : dlerror());
    }
    const bool cooperative = program->source.find("__sync") != std::string::npos ||
                             program->source.find("__shfl") != std::string::npos;
    module_handles.create(handle) = {&gpu, library, cooperative};
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return driver_call(__func__, [&] {
    Module& module = module_handles[handle];
    module.gpu->check_health();
    require(module.gpu == &current_gpu(), CUDA_ERROR_INVALID_CONTEXT,
            "the module belongs to another context than the current one");
    forbid_any_capture("unloading a module");
    wait_for(*module.gpu);
    module.loaded = false;
    dlclose(module.library);
    for (CUfunction function : module.functions) function_handles.destroy(function);
    module_handles.destroy(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module_handle, const char* name) {
  return driver_call(__func__, [&] {
    load_lazily(current_gpu());
    const std::shared_ptr<Module>& module = module_handles.share(module_handle);
    const void* entry = dlsym(module->library, fmt::format("fake_entry_{}", name).c_str());
    if (entry == nullptr) refuse(CUDA_ERROR_NOT_FOUND, "no kernel has this symbol");
    function_handles.create(handle) = {module, name, static_cast<const KernelEntry*>(entry)};
    module->functions.push_back(*handle);
  });
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t number, size_t* offset, size_t* size) {
  return driver_call(__func__, [&] {
    const unsigned* sizes = function_handles[handle].entry->parameter_sizes;
    for (*offset = 0; *sizes != 0 && number > 0; --number, ++sizes) *offset += *sizes;
    if (*sizes == 0) refuse(CUDA_ERROR_INVALID_VALUE, "the kernel has fewer parameters");
    *offset = (*offset + *sizes - 1) / *sizes * *sizes;
    *size = *sizes;
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return driver_call(__func__, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_NOT_SUPPORTED,
            "the attribute is not modelled");
    const int arch = options().arch;
    const int most_kib = arch < 80                  ? 64
                         : arch == 80 || arch == 87 ? 163
                         : arch < 90 || arch >= 120 ? 99
                                                    : 227;
    if (value > most_kib << 10)
      refuse(CUDA_ERROR_INVALID_VALUE, "a block cannot have so much shared memory");
    function_handles[handle].most_dynamic_shared = value;
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream_handle, void** arguments, void** extra) {
  return driver_call(__func__, [&] {
    Stream& stream = current_stream_at(stream_handle);
    const Function& function = function_handles[handle];
    require(function.module->gpu == stream.gpu, CUDA_ERROR_INVALID_HANDLE,
            "the kernel was loaded in another context");
    require(extra == nullptr, CUDA_ERROR_NOT_SUPPORTED, "`extra` is not modelled");
    require(shared_bytes <= function.most_dynamic_shared, CUDA_ERROR_INVALID_VALUE,
            "the launch asks for more shared memory than the kernel's attribute allows");
    const KernelLaunch launch{function.entry,
                              {grid_x, grid_y, grid_z},
                              {block_x, block_y, block_z},
                              function.module->cooperative,
                              copy_arguments(*function.entry, arguments)};
    check_launch_shape(*launch.entry, launch.grid, launch.block);
    submit(stream, {"kernel", function.name, [launch, module = function.module](Gpu& gpu) {
                      if (!module->loaded) throw DeviceFault{.reason = "its module was unloaded"};
                      return run_grid(gpu, launch);
                    }});
  });
}
