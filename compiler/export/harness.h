#pragma once

#include <string_view>

namespace benchc::exporter {

/// The text of harness.py, of quantized.py and of training.py.
std::string_view harness_text();
std::string_view quantized_text();
std::string_view training_text();

}  // namespace benchc::exporter
