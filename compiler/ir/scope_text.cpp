#include "compiler/ir/scope_text.h"

#include <fmt/format.h>

namespace benchc {

std::string scope_text(const Node& node) {
  std::string text;
  for (const CallScope* call = node.scope.get(); call != nullptr; call = call->caller.get()) {
    text.insert(0, fmt::format("{}[{}]{}", call->function, call->count, text.empty() ? "" : "/"));
  }
  return text;
}

}  // namespace benchc
