# The library, its headers, and the package that find_package(omnizarr) finds.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/omnizarr)
set(find_commands "")
if(NOT BUILD_SHARED_LIBS)
  get_property(find_commands GLOBAL PROPERTY omnizarr_find_commands)
  list(PREPEND find_commands "find_dependency(PkgConfig)")
  list(REMOVE_DUPLICATES find_commands)
  list(JOIN find_commands "\n" find_commands)
endif()
configure_file(cmake/omnizarr-config.cmake.in omnizarr-config.cmake @ONLY)
write_basic_package_version_file(omnizarr-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS omnizarr EXPORT omnizarr-targets)
install(DIRECTORY include/omnizarr TYPE INCLUDE)
install(EXPORT omnizarr-targets NAMESPACE omnizarr:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/omnizarr-config.cmake
              ${PROJECT_BINARY_DIR}/omnizarr-config-version.cmake DESTINATION ${package_folder})
