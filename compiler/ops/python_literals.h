#pragma once

// Values as Python source. A user's text only ever appears in a literal made here.

#include <string>
#include <string_view>

#include "compiler/ir/graph.h"

namespace benchc::exporter {

/// In printable ASCII. Bytes that are not UTF-8, as in some paths, are kept as Python keeps them.
std::string python_string(std::string_view text);
std::string python_float(double number);
std::string python_bool(bool truth);
std::string python_dtype(DType dtype);

}  // namespace benchc::exporter
