# What pip puts into the Python package: the program, and every library that it loads.

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  \"${PROJECT_SOURCE_DIR}/scripts/gather\" --relink \"${PROJECT_BINARY_DIR}\"
  \"\${CMAKE_INSTALL_PREFIX}/benchc\")")
install(DIRECTORY examples DESTINATION benchc)
install(FILES third_party/pegtl/LICENSE DESTINATION benchc/licenses RENAME pegtl)
install(PROGRAMS python/launcher.sh DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME benchc)
