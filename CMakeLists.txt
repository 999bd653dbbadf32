cmake_minimum_required(VERSION 3.22)
include(cmake/Dependencies.cmake)
project(benchc VERSION 0.1.0 DESCRIPTION "A benchmark compiler for tensor workloads" LANGUAGES C CXX)

option(BENCHC_TESTS "Build the tests" OFF)
option(BENCHC_WERROR "Treat compiler warnings as errors" OFF)
option(BENCHC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
option(BENCHC_UNITY "Compile each folder as one file, which is faster from scratch" ${is_release})

include(cmake/Targets.cmake)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  benchc_require_version(GCC ${CMAKE_CXX_COMPILER_VERSION} 12)
endif()
find_package(fmt 9 REQUIRED)

add_subdirectory(dsl)
add_subdirectory(compiler)
add_subdirectory(runtime)
add_subdirectory(api)
add_subdirectory(cli)

if(BENCHC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
