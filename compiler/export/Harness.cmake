# Builds the Python that exported scripts are made of into the compiler library.
foreach(name harness quantized training)
  set(python_file ${CMAKE_CURRENT_LIST_DIR}/${name}.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${python_file})
  file(READ ${python_file} ${name}_text)
endforeach()
file(CONFIGURE OUTPUT harness_text.cpp @ONLY CONTENT [[
#include "compiler/export/harness.h"

std::string_view benchc::exporter::harness_text() { return R"python(@harness_text@)python"; }
std::string_view benchc::exporter::quantized_text() { return R"python(@quantized_text@)python"; }
std::string_view benchc::exporter::training_text() { return R"python(@training_text@)python"; }
]])
target_sources(benchc_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/harness_text.cpp)
