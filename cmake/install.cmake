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

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR binnacle)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_IGNORE_FILES "/build/" "/\\\\.git/")
  include(CPack)
endif()
