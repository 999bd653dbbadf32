find_package(pegtl 3.2 QUIET)
if(NOT pegtl_FOUND)
  add_library(taocpp::pegtl INTERFACE IMPORTED)
  target_include_directories(taocpp::pegtl INTERFACE ${PROJECT_SOURCE_DIR}/third_party/pegtl)
endif()
# ICU's UTF-8 and UTF-16 codecs are all in its headers, so nothing of it is linked.
find_path(ICU_INCLUDE_DIR unicode/utf8.h REQUIRED)

benchc_library(benchc_dsl FOLDERS . PRIVATE $<BUILD_INTERFACE:taocpp::pegtl>)
target_include_directories(benchc_dsl SYSTEM PRIVATE ${ICU_INCLUDE_DIR})
