#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/graph.h"

namespace benchc::elaborate {

/// The calls of a script's functions that are under way, which name the layer that an op is in.
/// Every step repeats its scope, so long names are cut, and a call that would make the scope too
/// deep or too long stays in that of its caller.
class CallPath {
 public:
  void enter(std::string_view function, std::vector<NamedValue> library_arguments = {});
  /// A number after the last dot stands for the count, so one name is always the same layer.
  void enter_layer(std::string_view name);
  void leave() { frames_.pop_back(); }
  void leave_all() { frames_.resize(1); }

  /// Null at the top level.
  [[nodiscard]] const std::shared_ptr<const CallScope>& scope() const {
    return frames_.back().scope;
  }

 private:
  struct Frame {
    std::shared_ptr<const CallScope> scope;
    /// The text of its scope would be this long without limits.
    std::size_t length = 0;
    std::map<std::string, std::uint32_t> calls_made;
  };

  void push(std::string name, std::uint32_t count, std::vector<NamedValue> library_arguments);

  std::vector<Frame> frames_ = std::vector<Frame>(1);
};

}  // namespace benchc::elaborate
