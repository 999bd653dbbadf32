#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace benchc::importer {

/// Any text as a name that a script can bind.
std::string identifier_for(std::string_view text);

/// Hands out identifiers that differ from one another.
class Names {
 public:
  std::string take(std::string_view text);

 private:
  std::set<std::string> taken_{"dtype", "lowest"};
  std::map<std::string, int> repeats_;
};

}  // namespace benchc::importer
