#pragma once

#include <cuda.h>

#include <string>

#include "runtime/cuda/libraries/shared_library.h"

namespace benchc::cuda {

template <>
[[noreturn]] void throw_failure(CUresult status, const char* call);

/// Constructing it runs `cuInit`.
struct Driver {
  static LibrarySearch search() { return {{"libcuda.so.1"}, {}, "install the NVIDIA driver"}; }
  explicit Driver(SharedLibrary file);

  SharedLibrary library;
  /// The newest CUDA that it supports, such as 13000.
  int version = 0;

  BENCHC_IMPORT(cuInit);
  BENCHC_IMPORT(cuDriverGetVersion);
  BENCHC_IMPORT(cuGetErrorName);
  BENCHC_IMPORT(cuGetErrorString);

  BENCHC_IMPORT(cuDeviceGetCount);
  BENCHC_IMPORT(cuDeviceGet);
  BENCHC_IMPORT(cuDeviceGetName);
  BENCHC_IMPORT(cuDeviceGetAttribute);
  BENCHC_IMPORT(cuDeviceTotalMem);
  BENCHC_IMPORT(cuDeviceGetPCIBusId);
  BENCHC_IMPORT(cuDeviceCanAccessPeer);
  BENCHC_IMPORT(cuDevicePrimaryCtxRetain);
  BENCHC_IMPORT(cuCtxSetCurrent);
  /// The plain symbol is that of every driver, and waits for the current context.
  Function<CUresult()> cuCtxSynchronize{library.require({"cuCtxSynchronize"}), "cuCtxSynchronize"};
  BENCHC_IMPORT(cuCtxEnablePeerAccess);

  BENCHC_IMPORT(cuMemGetInfo);
  BENCHC_IMPORT(cuMemAlloc);
  BENCHC_IMPORT(cuMemFree);
  BENCHC_IMPORT(cuMemHostAlloc);
  BENCHC_IMPORT(cuMemFreeHost);
  BENCHC_IMPORT(cuMemsetD8Async);
  BENCHC_IMPORT(cuMemcpyAsync);
  BENCHC_IMPORT(cuMemcpyHtoDAsync);
  BENCHC_IMPORT(cuMemcpyDtoHAsync);

  BENCHC_IMPORT(cuStreamCreate);
  BENCHC_IMPORT(cuStreamDestroy);
  BENCHC_IMPORT(cuStreamSynchronize);
  BENCHC_IMPORT(cuStreamQuery);
  BENCHC_IMPORT(cuStreamWaitEvent);
  BENCHC_IMPORT(cuStreamBeginCapture);
  BENCHC_IMPORT(cuStreamEndCapture);

  BENCHC_IMPORT(cuGraphCreate);
  BENCHC_IMPORT(cuGraphAddChildGraphNode);
  BENCHC_IMPORT(cuGraphGetNodes);
  BENCHC_IMPORT(cuGraphInstantiateWithFlags);
  BENCHC_IMPORT(cuGraphUpload);
  BENCHC_IMPORT(cuGraphLaunch);
  BENCHC_IMPORT(cuGraphDestroy);
  BENCHC_IMPORT(cuGraphExecDestroy);

  BENCHC_IMPORT(cuEventCreate);
  BENCHC_IMPORT(cuEventDestroy);
  BENCHC_IMPORT(cuEventRecord);
  BENCHC_IMPORT(cuEventQuery);
  /// Drivers before 12.8 have only the plain symbol, which has the same signature.
  Function<decltype(::cuEventElapsedTime)> cuEventElapsedTime{
      library.require({"cuEventElapsedTime_v2", "cuEventElapsedTime"}), "cuEventElapsedTime"};

  BENCHC_IMPORT(cuModuleLoadData);
  BENCHC_IMPORT(cuModuleUnload);
  BENCHC_IMPORT(cuModuleGetFunction);
  BENCHC_IMPORT(cuFuncSetAttribute);
  /// Its `unchecked` is null before CUDA 12.4.
  Function<CUresult(CUfunction, std::size_t, std::size_t*, std::size_t*)> cuFuncGetParamInfo{
      library.find({"cuFuncGetParamInfo"}), "cuFuncGetParamInfo"};
  BENCHC_IMPORT(cuLaunchKernel);
};

inline const Driver& driver() { return loaded<Driver>(); }

inline CUdeviceptr device_pointer(const std::byte* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

/// Whether the process cannot use the device again after this status.
bool is_sticky(CUresult status);

/// `13.0` for 13000.
std::string cuda_version_text(int version);

/// `stem.so.13` and `stem.so.12`, best first, without one that is too new for the driver or for
/// every GPU, if there is a driver.
std::vector<std::string> sonames_for_driver(const std::string& stem);

}  // namespace benchc::cuda
