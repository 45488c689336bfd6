cmake_minimum_required(VERSION 3.21)
project(binnacle VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Sorts particles and aggregates them per cell, with Kokkos")

option(BINNACLE_ENABLE_HDF5 "Build binnacle::hdf5" ${PROJECT_IS_TOP_LEVEL})
option(BINNACLE_ENABLE_KERNELS "Provide binnacle::kernels, on Kokkos Kernels" OFF)
option(BINNACLE_ENABLE_APPS "Build the apps and examples" ${PROJECT_IS_TOP_LEVEL})
option(BINNACLE_ENABLE_BENCH "Build binnacle-bench" OFF)
option(BINNACLE_ENABLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BINNACLE_WARNINGS_AS_ERRORS "Fail on a warning in binnacle's own programs" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(GNUInstallDirs)
include(cmake/binnacle-kokkos.cmake)
include(cmake/targets.cmake)

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
binnacle_mend_kokkos()

add_library(binnacle INTERFACE)
target_include_directories(binnacle INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(binnacle INTERFACE cxx_std_17)
target_link_libraries(binnacle INTERFACE Kokkos::kokkos)
binnacle_export_library(binnacle binnacle)

if(BINNACLE_ENABLE_KERNELS)
  binnacle_find_kokkos_kernels()
  add_library(binnacle_kernels INTERFACE)
  target_link_libraries(binnacle_kernels INTERFACE binnacle::binnacle Kokkos::kokkoskernels)
  binnacle_export_library(binnacle_kernels kernels)
endif()
if(BINNACLE_ENABLE_HDF5)
  # FindHDF5 tests the C library with the C compiler.
  enable_language(C)
  add_subdirectory(src)
endif()
add_subdirectory(apps)
if(BINNACLE_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
