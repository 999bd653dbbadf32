#include "runtime/backend/own_code.h"

#include <dlfcn.h>
#include <ffi.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "dsl/errors.h"
#include "dsl/source.h"

namespace benchc {
namespace {

constexpr std::size_t largest_kernel_file = std::size_t{1} << 30;

struct BoundCall {
  explicit BoundCall(KernelArguments given) : arguments(std::move(given)) {}

  KernelArguments arguments;
  std::vector<void*> addresses = arguments.addresses();
  std::vector<ffi_type*> types;
  ffi_cif signature{};
};

}  // namespace

void require_suitable_file(const OwnKernel& kernel, Device device) {
  if (device.is_cpu() ? kernel.runs_on_cpu() : kernel.runs_on_gpu()) return;
  throw DeviceError(
      DeviceError::Kind::unsupported,
      fmt::format("'{}' needs {}", kernel.path, device.is_cpu() ? "a GPU" : "--device cpu"));
}

void refuse_kernel(const OwnKernel& kernel, const std::string& problem) {
  throw DeviceError(DeviceError::Kind::failed,
                    fmt::format("cannot use the kernel '{}'\n{}\n{}", kernel.entry, kernel.origin,
                                problem.substr(0, problem.find_last_not_of('\n') + 1)));
}

std::string read_kernel_file(const OwnKernel& kernel) {
  try {
    std::string bytes =
        dsl::read_bytes(std::filesystem::path(".") / kernel.path, largest_kernel_file);
    if (bytes.size() > largest_kernel_file)
      refuse_kernel(kernel, "its file is past the limit of 1 GiB");
    return bytes;
  } catch (const UsageError& error) {
    refuse_kernel(kernel, error.what());
  }
}

std::string own_kernel_name(const OwnKernel& kernel) {
  return fmt::format("own kernel {} of {}", kernel.entry,
                     std::filesystem::path(kernel.path).filename().string());
}

KernelArguments::KernelArguments(const OwnKernel& kernel, const Operands& operands) {
  for (Address input : operands.inputs) add_pointer(input);
  for (Address output : operands.outputs) add_pointer(output);
  for (const auto& number : kernel.numbers)
    std::visit([&](auto value) { values_.emplace_back(value); }, number);
}

std::vector<void*> KernelArguments::addresses() {
  std::vector<void*> all;
  all.reserve(values_.size());
  for (Argument& each : values_)
    all.push_back(std::visit([](auto& value) -> void* { return &value; }, each));
  return all;
}

std::function<void()> bind_library_function(const OwnKernel& kernel, const std::string& path,
                                            KernelArguments arguments) {
  void* const library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW);
  if (library == nullptr) refuse_kernel(kernel, dlerror());
  void* const function = dlsym(library, kernel.entry.c_str());
  if (function == nullptr)
    refuse_kernel(kernel, fmt::format("'{}' has no function of that name; in C++ it must be extern "
                                      "\"C\", and it must not be static",
                                      kernel.path));

  const auto call = std::make_shared<BoundCall>(std::move(arguments));
  const std::array types{&ffi_type_pointer, &ffi_type_sint64, &ffi_type_double};
  for (const KernelArguments::Argument& each : call->arguments.values())
    call->types.push_back(types.at(each.index()));
  if (ffi_prep_cif(&call->signature, FFI_DEFAULT_ABI, call->types.size(), &ffi_type_void,
                   call->types.data()) != FFI_OK)
    refuse_kernel(kernel, "its arguments cannot be passed");
  return [call, function] {
    ffi_call(&call->signature, FFI_FN(function), nullptr, call->addresses.data());
  };
}

}  // namespace benchc
