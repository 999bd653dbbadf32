#pragma once

// A peak's basis is all that the cache of peaks keeps of how it was found, so these functions both
// write a measured peak's basis and read it.

#include <string>
#include <string_view>

#include "runtime/backend/device_info.h"

namespace benchc {

/// `method` is a phrase such as `copy loop, 2 threads`.
std::string measured_basis(std::string_view method);
/// The basis of a rate of multiply-adds that never leave the registers.
std::string register_loop_basis(DType dtype, int threads);
void mark_as_disturbed(Peak& peak);

/// Whether nothing can be much faster. What was measured with a library's product, with memory or
/// on a busy machine may be well under the truth. So may a loop of integer dot products, since
/// narrower instructions do more at once.
bool is_firm(const Peak& peak);

}  // namespace benchc
