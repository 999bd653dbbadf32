#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/backend/tuner.h"
#include "runtime/cuda/kernels/prepare.h"

namespace benchc::cuda {

/// Has the tuner choose. Libraries offer candidates that fail only when launched, so each is run
/// once.
std::unique_ptr<Launch> choose_launch(const Request& request,
                                      const std::vector<CandidateGroup>& groups,
                                      const std::string& refusal);

/// Times two graphs by turns. The first wins a tie.
std::unique_ptr<Launch> quicker_of(Context& context, std::unique_ptr<Launch> first,
                                   std::unique_ptr<Launch> second);

}  // namespace benchc::cuda
