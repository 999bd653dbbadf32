#include "runtime/cuda/cudnn/candidates.h"

namespace benchc::cuda {
namespace {

[[noreturn]] void refuse_without_cudnn() {
  throw DeviceError(
      DeviceError::Kind::failed,
      "this benchc was built without cuDNN; install the headers of cuDNN 9.8 or later, "
      "or set CUDNN_HOME, and build it again");
}

}  // namespace

std::string cudnn_version() { refuse_without_cudnn(); }

std::string cudnn_path() { refuse_without_cudnn(); }

void open_cudnn(Context& /*context*/) { refuse_without_cudnn(); }

std::vector<Candidate> cudnn_convolutions(const Request& /*request*/,
                                          const LibraryEpilogue& /*fused*/, Engines /*engines*/) {
  refuse_without_cudnn();
}

std::vector<Candidate> cudnn_conv_gradients(const Request& /*request*/, Engines /*engines*/) {
  refuse_without_cudnn();
}

std::vector<Candidate> cudnn_attentions(const Request& /*request*/, double /*scale*/) {
  refuse_without_cudnn();
}

}  // namespace benchc::cuda
