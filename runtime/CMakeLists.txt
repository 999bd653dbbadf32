find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)
find_library(FFI_LIBRARY ffi REQUIRED)
find_path(FFI_INCLUDE_DIR ffi.h REQUIRED)

benchc_library(benchc_files FOLDERS files)
benchc_library(benchc_backend FOLDERS backend PUBLIC benchc_compiler benchc_files
  PRIVATE ${FFI_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(benchc_backend SYSTEM PRIVATE ${FFI_INCLUDE_DIR})

add_subdirectory(host)
add_subdirectory(cpu)
add_subdirectory(cuda)

benchc_library(benchc_report FOLDERS result report
  PUBLIC benchc_compiler benchc_files
  PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads)
# Apart from its folder, Boost.Math is not compiled again whenever a neighbour changes.
set_source_files_properties(result/student_t.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(result/origin.cpp PROPERTIES COMPILE_DEFINITIONS BENCHC_VERSION="${PROJECT_VERSION}")

benchc_library(benchc_runtime FOLDERS analysis execute npy selftest session timing verify
  PUBLIC benchc_report benchc_cpu benchc_cuda PRIVATE Threads::Threads)
