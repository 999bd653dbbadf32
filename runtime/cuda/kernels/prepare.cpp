#include "runtime/cuda/kernels/prepare.h"

#include <fmt/format.h>

#include <map>
#include <numeric>

namespace benchc::cuda {

void require_matrix_dtype(const Request& request) {
  const DeviceInfo& info = request.context.info;
  const DType dtype = product_types(request.kernel).operand;
  static const std::map<DType, int> first_capability{{DType::i8, 61},     {DType::tf32, 80},
                                                     {DType::bf16, 80},   {DType::f8e4m3, 89},
                                                     {DType::f8e5m2, 89}, {DType::f4e2m1, 100}};
  const auto first = first_capability.find(dtype);
  if (first == first_capability.end() || request.context.gpu.capability >= first->second) return;
  throw DeviceError(
      DeviceError::Kind::unsupported,
      fmt::format("{} matrix arithmetic needs sm_{} or later, and {} is {}", to_string(dtype),
                  first->second, to_string(info.device), info.architecture));
}

std::int64_t alignment_of(Address address, std::int64_t limit) {
  return std::gcd(limit, reinterpret_cast<std::intptr_t>(address));
}

}  // namespace benchc::cuda
