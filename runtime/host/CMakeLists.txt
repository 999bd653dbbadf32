find_package(OpenMP 4.5 REQUIRED COMPONENTS CXX)
find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_path(HWLOC_CONFIG_DIR hwloc/autogen/config.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
benchc_require_header_version(hwloc ${HWLOC_CONFIG_DIR}/hwloc/autogen/config.h HWLOC_VERSION 2.8)

benchc_library(benchc_host FOLDERS . PUBLIC benchc_backend PRIVATE OpenMP::OpenMP_CXX ${HWLOC_LIBRARY})
target_include_directories(benchc_host SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
target_compile_options(benchc_host PRIVATE -O2)
