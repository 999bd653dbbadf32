# Chooses between the system's compiler and libraries and those that scripts/setup took from
# conda-forge. It runs before `project`, which settles the compiler.

set(BENCHC_CONDA ${CMAKE_CURRENT_SOURCE_DIR}/build/conda CACHE PATH "Where scripts/setup puts conda-forge's packages")
if(SKBUILD)
  # pip has no other step in which to get them, and must never ask for a password.
  set(BENCHC_CONDA ${CMAKE_BINARY_DIR}/conda)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env BENCHC_CONDA=${BENCHC_CONDA}
    ${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup --no-root build COMMAND_ERROR_IS_FATAL ANY)
endif()

if(EXISTS ${BENCHC_CONDA}/.installed)
  file(GLOB conda_compiler ${BENCHC_CONDA}/bin/*-conda-linux-gnu-gcc)
  string(REGEX REPLACE "gcc$" "" conda_tools ${conda_compiler})
  file(GLOB conda_roots ${BENCHC_CONDA}/targets/*-linux ${BENCHC_CONDA}/*-conda-linux-gnu/sysroot/usr)
  set(CMAKE_C_COMPILER ${conda_tools}gcc CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER ${conda_tools}g++ CACHE FILEPATH "")
  # One header or library of the system would tie the program to the system's C library.
  set(CMAKE_PREFIX_PATH ${BENCHC_CONDA} ${conda_roots})
  set(CMAKE_FIND_ROOT_PATH ${BENCHC_CONDA})
  foreach(kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
  endforeach()
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath,${BENCHC_CONDA}/lib -Wl,--as-needed")
endif()

function(benchc_require_version name found least)
  if(found VERSION_LESS least)
    message(FATAL_ERROR "benchc needs ${name} ${least} or later, and found ${found}. "
                        "scripts/setup gets what is needed, without root if necessary.")
  endif()
endfunction()

# Sets `result` to the number that `header` defines as `macro`.
function(benchc_read_define result header macro)
  file(STRINGS ${header} line REGEX "^#define +${macro} +[0-9]+" LIMIT_COUNT 1)
  string(REGEX MATCH "[0-9]+" number "${line}")
  set(${result} ${number} PARENT_SCOPE)
endfunction()

# For a library without a CMake package, whose header defines <prefix>_MAJOR and <prefix>_MINOR.
function(benchc_require_header_version name header prefix least)
  benchc_read_define(major ${header} ${prefix}_MAJOR)
  benchc_read_define(minor ${header} ${prefix}_MINOR)
  benchc_require_version(${name} ${major}.${minor} ${least})
endfunction()
