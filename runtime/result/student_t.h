#pragma once

#include <cstddef>

namespace benchc {

/// What Student's t exceeds with the probability `tail`, for one degree of freedom or more.
double student_t(std::size_t freedom, double tail = 0.025);

}  // namespace benchc
