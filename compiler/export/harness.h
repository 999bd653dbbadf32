#pragma once

#include <string_view>

namespace benchc::exporter {

/// Each is the text of the Python file of its name.
std::string_view harness_text();
std::string_view variants_text();
std::string_view measuring_text();
std::string_view command_text();
std::string_view quantized_text();
std::string_view training_text();

}  // namespace benchc::exporter
