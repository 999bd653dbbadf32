find_package(OpenMP 4.5 REQUIRED COMPONENTS CXX)
find_package(hwy 1.0 CONFIG REQUIRED)
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
benchc_require_header_version(SLEEF ${SLEEF_INCLUDE_DIR}/sleef.h SLEEF_VERSION 3.5)
# oneDNN's own CMake package asks for OpenCL's headers, which its CPU engine does not need.
find_path(DNNL_INCLUDE_DIR dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
benchc_require_header_version(oneDNN ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h DNNL_VERSION 2.6)

benchc_library(benchc_cpu FOLDERS . PUBLIC benchc_host
  PRIVATE hwy::hwy OpenMP::OpenMP_CXX ${DNNL_LIBRARY} ${SLEEF_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(benchc_cpu SYSTEM PRIVATE
  ${DNNL_INCLUDE_DIR} ${SLEEF_INCLUDE_DIR})
# Unoptimised SIMD wrappers are far too slow even for tests.
target_compile_options(benchc_cpu PRIVATE -O2)
if(BENCHC_SANITIZE)
  # UBSan's checks in every inlined vector operation take far too long to compile. ASan's remain.
  file(GLOB simd_sources simd/*.cpp)
  set_source_files_properties(${simd_sources} PROPERTIES COMPILE_OPTIONS "-O1;-g0;-fno-sanitize=undefined")
endif()

# OpenBLAS is one more candidate for a product. Only its OpenMP build shares our pool of threads.
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-openmp openblas)
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp)
if(OPENBLAS_INCLUDE_DIR AND OPENBLAS_LIBRARY)
  target_include_directories(benchc_cpu SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
  target_compile_definitions(benchc_cpu PRIVATE BENCHC_OPENBLAS_PATH="${OPENBLAS_LIBRARY}")
endif()
