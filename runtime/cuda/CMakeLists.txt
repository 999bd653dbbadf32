# Only headers are needed to build: every NVIDIA library is loaded at run time.
set(BENCHC_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set_property(CACHE BENCHC_CUDA PROPERTY STRINGS AUTO ON OFF)

# Sets `result` to the folders of the given headers, or to nothing if one of them is missing.
function(benchc_find_cuda_headers result)
  set(${result} "" PARENT_SCOPE)
  foreach(header ${ARGN})
    string(MAKE_C_IDENTIFIER "BENCHC_FOLDER_OF_${header}" folder)
    find_path(${folder} ${header} PATH_SUFFIXES include
      HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ENV CUDNN_HOME ENV CONDA_PREFIX
      PATHS /usr/local/cuda /opt/cuda)
    mark_as_advanced(${folder})
    if(NOT ${folder})
      set(missing_header ${header} PARENT_SCOPE)
      return()
    endif()
    list(APPEND folders ${${folder}})
  endforeach()
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

if(BENCHC_CUDA)
  benchc_find_cuda_headers(cuda_folders cuda.h cublasLt.h nvrtc.h crt/host_defines.h)
  set(cuda_problem "${missing_header} was not found; set CUDA_HOME")
else()
  set(cuda_problem "BENCHC_CUDA is off")
endif()
if(cuda_folders)
  benchc_read_define(cuda_version ${BENCHC_FOLDER_OF_cuda_h}/cuda.h CUDA_VERSION)
  if(NOT cuda_version GREATER_EQUAL 12000)
    set(cuda_problem "the headers in ${BENCHC_FOLDER_OF_cuda_h} are older than CUDA 12")
    set(cuda_folders "")
  endif()
endif()

# The tests use these. Each is empty if that part is not built.
set(BENCHC_CUDA_INCLUDE_DIRS "${cuda_folders}" CACHE INTERNAL "")
set(BENCHC_CUDNN_INCLUDE_DIRS "" CACHE INTERNAL "")

if(NOT cuda_folders)
  if(BENCHC_CUDA AND NOT BENCHC_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "BENCHC_CUDA is on, but ${cuda_problem}")
  endif()
  message(STATUS "Building for the CPU only: ${cuda_problem}")
  benchc_library(benchc_cuda FOLDERS no_cuda PUBLIC benchc_backend)
  return()
endif()

benchc_find_cuda_headers(cudnn_folders cudnn_graph.h cudnn_version.h)
if(cudnn_folders)
  benchc_read_define(cudnn_major ${BENCHC_FOLDER_OF_cudnn_version_h}/cudnn_version.h CUDNN_MAJOR)
  benchc_read_define(cudnn_minor ${BENCHC_FOLDER_OF_cudnn_version_h}/cudnn_version.h CUDNN_MINOR)
endif()
if(cudnn_major EQUAL 9 AND cudnn_minor GREATER_EQUAL 8)
  message(STATUS "Building with CUDA and cuDNN: ${BENCHC_FOLDER_OF_cuda_h}")
  set(BENCHC_CUDNN_INCLUDE_DIRS "${cudnn_folders}" CACHE INTERNAL "")
  set(cudnn_sources cudnn)
else()
  message(WARNING "Building without GPU convolutions or fused attention: the headers of cuDNN 9.8 "
                  "or a later 9.x were not found; set CUDNN_HOME")
  set(cudnn_sources no_cudnn)
endif()

benchc_library(benchc_cuda FOLDERS libraries device kernels ${cudnn_sources}
  PUBLIC benchc_backend PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(benchc_cuda SYSTEM PRIVATE ${cuda_folders} ${BENCHC_CUDNN_INCLUDE_DIRS})
