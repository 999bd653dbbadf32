# With BENCHC_LIBFUZZER, which `tests/fuzz/run` sets, these are libFuzzer programs. Otherwise they
# replay the seeds and seeded mutations of them, with any compiler, as part of the test suite.
option(BENCHC_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)

add_library(fuzz_replay OBJECT EXCLUDE_FROM_ALL replay.cpp)
target_include_directories(fuzz_replay PRIVATE ${PROJECT_SOURCE_DIR})

function(benchc_fuzz_target name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  if(BENCHC_LIBFUZZER)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  endif()
endfunction()

benchc_fuzz_target(script benchc_compiler 300)
benchc_fuzz_target(result benchc_report 100)
benchc_fuzz_target(model benchc_compiler 1000)
target_link_libraries(fuzz_model PRIVATE benchc_files)
benchc_fuzz_target(npy benchc_compiler 2000)

# The rest of the runtime is slow to build with instrumentation, and not needed.
file(GLOB npy_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/npy/*.cpp)
target_sources(fuzz_npy PRIVATE ${npy_sources})
target_link_libraries(fuzz_npy PRIVATE benchc_files)
