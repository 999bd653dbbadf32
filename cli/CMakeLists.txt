find_package(CLI11 2.1 REQUIRED)

benchc_sources(sources .)
add_executable(benchc ${sources})
benchc_join_folders(benchc)
target_link_libraries(benchc PRIVATE benchc_runtime CLI11::CLI11)
target_compile_definitions(benchc PRIVATE BENCHC_VERSION="${PROJECT_VERSION}")
