# One library under the names of all that it stands in for, so that they share one state.

find_program(FAKE_CUDA_COMPILER g++)
find_library(FAKE_CUDA_FIBERS boost_context)
if(NOT (BENCHC_CUDNN_INCLUDE_DIRS AND FAKE_CUDA_COMPILER AND FAKE_CUDA_FIBERS))
  message(STATUS "No fake CUDA: it needs a build with CUDA and cuDNN, g++ and Boost.Context")
  return()
endif()

set(folder ${CMAKE_CURRENT_BINARY_DIR}/lib)
benchc_sources(sources .)
add_library(fake_cuda SHARED ${sources})
benchc_join_folders(fake_cuda)
set_target_properties(fake_cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(fake_cuda SYSTEM
  PUBLIC ${BENCHC_CUDA_INCLUDE_DIRS} ${BENCHC_CUDNN_INCLUDE_DIRS})
target_link_libraries(fake_cuda PRIVATE fmt::fmt ${FAKE_CUDA_FIBERS} ${CMAKE_DL_LIBS})
# Sanitizers cannot follow its fibers or its protected memory.
target_compile_options(fake_cuda PRIVATE -fno-sanitize=all -fno-semantic-interposition)
target_link_options(fake_cuda PRIVATE -fno-sanitize=all
  LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Tests spend their time in these, whatever the build type.
set_source_files_properties(core/numbers.cpp cudnn/evaluate.cpp kernels/access.cpp kernels/grid.cpp
  PROPERTIES COMPILE_OPTIONS "-O2;-ftree-vectorize")

configure_file(kernels/prelude.inc ${folder}/prelude.inc COPYONLY)
file(CREATE_LINK ${FAKE_CUDA_COMPILER} ${folder}/g++ SYMBOLIC)
foreach(name cuda.so.1 nvidia-ml.so.1 nvrtc.so.12 nvrtc.so.13 cublasLt.so.12 cublasLt.so.13
    cudnn.so.9 cudnn_graph.so.9 cudnn_heuristic.so.9 cudnn_engines_precompiled.so.9
    cudnn_engines_runtime_compiled.so.9)
  file(CREATE_LINK libfake_cuda.so ${folder}/lib${name} SYMBOLIC)
endforeach()
configure_file(fake-cuda.in ${PROJECT_BINARY_DIR}/bin/fake-cuda @ONLY)
