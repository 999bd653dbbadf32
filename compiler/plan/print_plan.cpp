#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/overloaded.h"
#include "compiler/plan/epilogue.h"
#include "compiler/plan/print.h"
#include "dsl/literal.h"

namespace benchc {
namespace {

/// `b3+16:f32[2, 3]`, then the layout unless it is row-major.
std::string tensor_text(const TensorRef& ref) {
  std::string text = fmt::format("b{}", ref.buffer);
  if (ref.offset != 0) text += fmt::format("+{}", ref.offset);
  text += ":" + to_string(TensorType{ref.dtype, ref.shape});
  if (is_row_major(ref)) return text;
  if (is_channels_last(ref)) {
    return text + "{nhwc}";
  }
  return fmt::format("{}{{{}}}", text, fmt::join(ref.strides, ", "));
}

std::string tensors_text(const std::vector<TensorRef>& tensors) {
  std::string text;
  for (const TensorRef& tensor : tensors) text += (text.empty() ? "" : ", ") + tensor_text(tensor);
  return text;
}

std::string with_options(std::string_view name, const std::vector<std::string>& options) {
  return options.empty() ? std::string(name)
                         : fmt::format("{}<{}>", name, fmt::join(options, ", "));
}

std::string product_text(const Kernel& kernel, std::string_view name,
                         std::vector<std::string> options, bool frozen_weights) {
  if (frozen_weights) options.emplace_back("frozen");
  const LibraryEpilogue part = library_part(kernel);
  if (epilogue_rest(kernel, part, kernel.output())) {
    options.push_back(epilogue_text(epilogue_program(kernel)));
  } else {
    if (part.bias) options.emplace_back("bias");
    if (part.residual) options.emplace_back("residual");
    if (part.activation != Activation::none) {
      options.emplace_back(elementwise_function(part.activation).name);
    }
    if (part.ceiling) options.push_back(fmt::format("at most {:.7g}", *part.ceiling));
  }
  return with_options(name, options);
}

std::string quantized_matmul_text(const QuantizedMatmulKernel& matmul) {
  std::vector<std::string> factors;
  for (const QuantizedFactor& factor : matmul.factors) {
    std::string text(to_string(factor.dtype));
    if (factor.zero) text = fmt::format("({} - x{})", text, *factor.zero);
    factors.push_back(factor.scale ? fmt::format("{} * x{}", text, *factor.scale) : text);
  }
  return with_options("quantized_matmul", factors);
}

std::string attention_text(std::string_view name, const AttentionKernel& attention) {
  std::vector<std::string> options;
  if (attention.causal) options.emplace_back("causal");
  if (attention.window) options.push_back(fmt::format("window {}", *attention.window));
  if (attention.scale) options.push_back(fmt::format("scale {:.7g}", *attention.scale));
  return with_options(name, options);
}

template <class Convolution>
std::vector<std::string> window_options(const Convolution& conv) {
  std::vector<std::string> options;
  const auto unless_default = [&](std::string_view name, const Pair& pair, std::int64_t usual) {
    if (pair != Pair{usual, usual})
      options.push_back(fmt::format("{} {}x{}", name, pair[0], pair[1]));
  };
  unless_default("stride", conv.stride, 1);
  unless_default("padding", conv.padding, 0);
  unless_default("dilation", conv.dilation, 1);
  if (conv.groups != 1) options.push_back(fmt::format("groups {}", conv.groups));
  return options;
}

std::string operation_text(const Kernel& kernel) {
  return std::visit(
      Overloaded{
          [](const LoopKernel& loop) { return loop_text(loop); },
          [&](const MatmulKernel& matmul) {
            return product_text(kernel, "matmul", {}, matmul.frozen_weights);
          },
          [](const QuantizedMatmulKernel& matmul) { return quantized_matmul_text(matmul); },
          [&](const ConvKernel& conv) {
            return product_text(kernel, "conv", window_options(conv), conv.frozen_weights);
          },
          [](const ConvGradientKernel& conv) {
            return with_options(
                conv.of == ConvGradientKernel::Of::images ? "image_gradient" : "filter_gradient",
                window_options(conv));
          },
          [](const AttentionKernel& attention) { return attention_text("attention", attention); },
          [](const AttentionGradientKernel& gradient) {
            return attention_text("attention_gradient", gradient.forward);
          },
          [](const ScatterKernel&) { return std::string("scatter_add"); },
          [](const ScanKernel&) { return std::string("scan"); },
          [](const OwnKernel& own) {
            return fmt::format("kernel<{}, {}>", dsl::quote(own.path), dsl::quote(own.entry));
          },
          [](const TopKKernel& top) {
            return std::string(top.largest ? "topk" : "topk<smallest>");
          },
          [](const TransferKernel& transfer) {
            return fmt::format("transfer<{} to {}>", to_string(transfer.source),
                               to_string(transfer.destination));
          },
      },
      kernel.operation);
}

std::string step_text(const std::string& label, const Step& step) {
  std::string text = fmt::format("{}: {} on {}", label, step.name, to_string(step.device));
  if (!step.waits.empty()) text += fmt::format(", after step {}", fmt::join(step.waits, ", "));
  text += fmt::format("  # line {}{}{}\n", step.location.line, step.scope.empty() ? "" : ", in ",
                      step.scope);
  for (const Kernel& kernel : step.kernels) {
    text += fmt::format("  {} = {}({})\n", tensors_text(kernel.outputs), operation_text(kernel),
                        tensors_text(kernel.inputs));
  }
  return text;
}

std::string memory_text(const Plan& plan) {
  std::string text;
  for (std::size_t index = 0; index < plan.arenas.size(); ++index) {
    const Arena& arena = plan.arenas[index];
    text += fmt::format("arena on {}{}: {} bytes\n", to_string(arena.device),
                        arena.pinned ? ", pinned" : "", arena.bytes);
    for (std::size_t id = 0; id < plan.buffers.size(); ++id) {
      const Buffer& buffer = plan.buffers[id];
      if (buffer.arena != index) continue;
      text += fmt::format("  b{}: {} bytes at {}\n", id, buffer.bytes, buffer.offset);
    }
  }
  return text;
}

}  // namespace

std::string print_plan(const Plan& plan) {
  std::string text;
  for (const Binding& binding : plan.declarations) {
    const Node& node = plan.graph[binding.node];
    text +=
        fmt::format("{} {} = {} on {}\n", to_string(node.declaration->role), node.declaration->name,
                    tensor_text(binding.tensor), to_string(node.device));
  }
  for (const ConstantTable& table : plan.tables) {
    text += fmt::format("table {} on {}\n", tensor_text(table.tensor),
                        to_string(plan.device_of(table.tensor)));
  }
  for (const Step& step : plan.setup) text += step_text("setup", step);
  for (std::size_t id = 0; id < plan.steps.size(); ++id) {
    text += step_text(fmt::format("step {}", id), plan.steps[id]);
  }
  for (const PlanOutput& output : plan.outputs) {
    text += fmt::format("output {} = {}\n", output.name, tensor_text(output.tensor));
  }
  return text + memory_text(plan);
}

}  // namespace benchc
