#pragma once

#include <functional>
#include <memory>

#include "runtime/cuda/device/context.h"

namespace benchc::cuda {

/// A launch that runs `submit` with its context current. What `submit` owns is released only once
/// the queue is idle.
std::unique_ptr<Launch> make_launch(const Context& context, LaunchInfo info,
                                    std::function<void()> submit);

/// Backend::capture.
std::unique_ptr<Launch> capture_graph(Context& context, const std::function<void()>& enqueue_all);

/// Makes a graph in which launches wait only for those that they share memory with. It gives null
/// if that is a chain anyway.
std::unique_ptr<Launch> capture_branches(Context& context, std::span<Launch* const> launches);

}  // namespace benchc::cuda
