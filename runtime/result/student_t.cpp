// Boost.Math is slow to compile, so no other file includes it.
#include "runtime/result/student_t.h"

#include <boost/math/distributions/students_t.hpp>

namespace benchc {

double student_t(std::size_t freedom, double tail) {
  namespace math = boost::math;
  using InDoubles = math::policies::policy<math::policies::promote_double<false>>;
  return quantile(math::students_t_distribution<double, InDoubles>(static_cast<double>(freedom)),
                  1 - tail);
}

}  // namespace benchc
