#include "compiler/elaborate/call_path.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "dsl/diagnostic.h"

namespace benchc::elaborate {
namespace {

constexpr std::size_t max_scope_depth = 16;
constexpr std::size_t max_scope_length = 256;

}  // namespace

void CallPath::enter(std::string_view function, std::vector<NamedValue> library_arguments) {
  std::string name = dsl::abbreviate(function);
  const std::uint32_t count = frames_.back().calls_made[name]++;
  push(std::move(name), count, std::move(library_arguments));
}

void CallPath::enter_layer(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  std::uint32_t count = 0;
  if (dot != std::string_view::npos && dot > 0) {
    const auto [end, error] = std::from_chars(name.begin() + dot + 1, name.end(), count);
    const bool is_count = error == std::errc() && end == name.end();
    count = is_count ? count : 0;
    name = is_count ? name.substr(0, dot) : name;
  }
  // These characters would change how the text of a scope is read.
  std::string plain = dsl::abbreviate(name);
  std::ranges::replace_if(
      plain, [](char each) { return each == '/' || each == '[' || each == ']' || each == '\n'; },
      '_');
  push(std::move(plain), count, {});
}

void CallPath::push(std::string name, std::uint32_t count,
                    std::vector<NamedValue> library_arguments) {
  const Frame& caller = frames_.back();
  Frame frame{caller.scope, caller.length + fmt::formatted_size("{}[{}]/", name, count)};
  if (frames_.size() <= max_scope_depth && frame.length <= max_scope_length) {
    frame.scope = std::make_shared<const CallScope>(
        CallScope{caller.scope, std::move(name), count, std::move(library_arguments)});
  }
  frames_.push_back(std::move(frame));
}

}  // namespace benchc::elaborate
