#include "compiler/import/names.h"

#include <fmt/format.h>

#include "compiler/elaborate/builtins.h"

namespace benchc::importer {

std::string identifier_for(std::string_view text) {
  constexpr std::size_t longest_name = 80;
  static const std::set<std::string_view> keywords{"and", "else", "for", "gpu", "if",
                                                   "in",  "not",  "or",  "nn",  "on"};
  const auto is_digit = [](char each) { return each >= '0' && each <= '9'; };
  std::string name;
  // The end of a long name tells the most.
  for (const char each : text.substr(text.size() - std::min(text.size(), longest_name))) {
    if (is_digit(each) || (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z')) {
      name += each;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.empty() || is_digit(name.front())) name.insert(0, "t");
  return keywords.contains(name) || elaborate::find_constant(name) ? name + '_' : name;
}

std::string Names::take(std::string_view text) {
  const std::string stem = identifier_for(text);
  std::string name = stem;
  while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++repeats_[stem]);
  return name;
}

}  // namespace benchc::importer
