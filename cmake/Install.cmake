# `cmake --install` and `cpack`. The component `program` is for users, and `development` for
# find_package(benchc).

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(data_folder ${CMAKE_INSTALL_DATADIR}/benchc)

# Libraries that were found outside the system's folders must still be found once installed.
set_target_properties(benchc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS benchc)
install(DIRECTORY examples DESTINATION ${data_folder})
install(FILES docs/result.schema.json DESTINATION ${data_folder})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES extras/bash/benchc DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY extras/vim DESTINATION ${data_folder})

# Only benchc::benchc has a header. The other libraries are exported because it links them.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/benchc)
set_target_properties(benchc_api PROPERTIES EXPORT_NAME benchc)
install(TARGETS benchc_api benchc_runtime benchc_report benchc_cpu benchc_cuda benchc_host benchc_files
  benchc_backend benchc_compiler benchc_dsl
  EXPORT benchcTargets
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/benchc COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/include/ TYPE INCLUDE COMPONENT development)
install(EXPORT benchcTargets NAMESPACE benchc:: DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(benchcConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/benchcConfig.cmake cmake/FindProtobufEitherWay.cmake
  ${PROJECT_BINARY_DIR}/benchcConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The benchc project" CACHE STRING "The maintainer that packages name")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME benchc)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
  "Compiles .bench scripts into verified benchmarks for CPUs and NVIDIA GPUs.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
# OpenBLAS is loaded at run time, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS libopenblas0-openmp)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libbenchc-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Static libraries and a header for find_package(benchc).")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  "libdnnl-dev, libffi-dev, libfmt-dev, libhwloc-dev, libhwy-dev, libonnx-dev, libopenblas-openmp-dev, libprotobuf-dev, libsleef-dev")

include(CPack)
