# Builds the Python that exported scripts are made of into the compiler library.
set(definitions "")
foreach(name harness variants measuring command quantized training)
  set(python_file ${CMAKE_CURRENT_LIST_DIR}/${name}.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${python_file})
  file(READ ${python_file} text)
  string(APPEND definitions
    "std::string_view benchc::exporter::${name}_text() { return R\"python(${text})python\"; }\n")
endforeach()
file(CONFIGURE OUTPUT harness_text.cpp @ONLY CONTENT [[
#include "compiler/export/harness.h"

@definitions@]])
target_sources(benchc_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/harness_text.cpp)
