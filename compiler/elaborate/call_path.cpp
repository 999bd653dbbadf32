#include "compiler/elaborate/call_path.h"

#include <fmt/core.h>

#include "dsl/diagnostic.h"

namespace benchc::elaborate {
namespace {

constexpr std::size_t max_scope_depth = 16;
constexpr std::size_t max_scope_length = 256;

}  // namespace

void CallPath::enter(std::string_view function, std::vector<NamedValue> library_arguments) {
  Frame& caller = frames_.back();
  std::string name = dsl::abbreviate(function);
  const std::uint32_t count = caller.calls_made[name]++;
  Frame frame{caller.scope, caller.length + fmt::formatted_size("{}[{}]/", name, count)};
  if (frames_.size() <= max_scope_depth && frame.length <= max_scope_length) {
    frame.scope = std::make_shared<const CallScope>(
        CallScope{caller.scope, std::move(name), count, std::move(library_arguments)});
  }
  frames_.push_back(std::move(frame));
}

}  // namespace benchc::elaborate
