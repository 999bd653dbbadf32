#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/cuda/kernels/choose.h"

// All that the rest of the back end knows of cuDNN. Everything throws DeviceError if it is missing,
// or if this build has no cuDNN.
namespace benchc::cuda {

std::string cudnn_version();
std::string cudnn_path();

/// Gives the context its handle, which the functions below need.
void open_cudnn(Context& context);

/// Which of cuDNN's lists: those that it expects to be fast, or those that run nearly anything.
enum class Engines : std::uint8_t { ranked, fallback };

/// cuDNN applies the `fused` part of the epilogue, and a generated kernel the rest.
std::vector<Candidate> cudnn_convolutions(const Request& request, const LibraryEpilogue& fused,
                                          Engines engines);
std::vector<Candidate> cudnn_conv_gradients(const Request& request, Engines engines);
/// Of an attention or its gradient. Scales scores by `scale`, since the heads may have been padded.
/// A mask is additive, and has size 1 where it is broadcast. The result of a query that sees no key
/// is unspecified.
std::vector<Candidate> cudnn_attentions(const Request& request, double scale);

}  // namespace benchc::cuda
