include(CMakePackageConfigHelpers)

set(binnacle_config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/binnacle)
configure_package_config_file(cmake/binnacle-config.cmake.in binnacle-config.cmake
  INSTALL_DESTINATION ${binnacle_config_folder})
write_basic_package_version_file(binnacle-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(DIRECTORY include/binnacle TYPE INCLUDE)
install(EXPORT binnacle-targets NAMESPACE binnacle:: DESTINATION ${binnacle_config_folder})
install(FILES
  ${PROJECT_BINARY_DIR}/binnacle-config.cmake
  ${PROJECT_BINARY_DIR}/binnacle-config-version.cmake
  cmake/binnacle-dependencies.cmake
  DESTINATION ${binnacle_config_folder})
install(FILES LICENSE TYPE DOC)
