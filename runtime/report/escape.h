#pragma once

// Text from scripts and result files stays text in every output.

#include <string>
#include <string_view>

namespace benchc {

/// Valid UTF-8 on one line, with U+FFFD in place of control codes and stray bytes.
std::string printable_line(std::string_view text);

/// Lines are kept.
std::string escape_html(std::string_view text);
std::string escape_markdown(std::string_view text);
/// For text that one of those two has escaped, since both would drop its leading spaces.
std::string keep_indent(std::string_view escaped);
/// Quoted where needed, and never taken for a formula by a spreadsheet.
std::string escape_csv(std::string_view text);

}  // namespace benchc
