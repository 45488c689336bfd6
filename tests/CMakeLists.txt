find_package(Catch2 REQUIRED)

# Catch2's runner needs no Kokkos, which keeps it from a GPU compiler, and gains nothing from -O or a
# sanitizer.
add_library(binnacle_test_run OBJECT support/run.cpp)
target_include_directories(binnacle_test_run PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(binnacle_test_run PRIVATE cxx_std_17)
target_compile_options(binnacle_test_run PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-fno-sanitize=all>)
target_compile_definitions(binnacle_test_run PRIVATE BINNACLE_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_link_libraries(binnacle_test_run PRIVATE Catch2::Catch2)
binnacle_compile_options(binnacle_test_run)

# A program with a main() of its own does not take this one.
add_library(binnacle_test_main STATIC support/main.cpp support/data.cpp $<TARGET_OBJECTS:binnacle_test_run>)
target_include_directories(binnacle_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(binnacle_test_main PUBLIC Catch2::Catch2 binnacle::binnacle)
target_compile_definitions(binnacle_test_main PUBLIC BINNACLE_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
set_target_properties(binnacle_test_main PROPERTIES UNITY_BUILD OFF)
binnacle_compile_options(binnacle_test_main)

# Builds a Catch2 program and gives each of its cases a CTest entry, so that a skipped case shows
# as skipped. The names are read from the sources, because a GPU build cannot list them on a
# machine without that GPU. A name sits on the macro's line and has no comma or bracket.
function(binnacle_add_tests target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE binnacle_test_main binnacle::binnacle)
  binnacle_compile_options(${target})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} cases REGEX "^(TEMPLATE_|TUNED_|ABORT_)?TEST_CASE\\(")
    foreach(case IN LISTS cases)
      if(NOT case MATCHES "^(TEMPLATE_|TUNED_|ABORT_)?TEST_CASE\\(\"([^\",]+)\"")
        message(FATAL_ERROR "${source}: cannot read the name in ${case}")
      endif()
      set(names "${CMAKE_MATCH_2}")
      set(suffix "")
      if(CMAKE_MATCH_1 STREQUAL "ABORT_")
        # CTest fails a program that aborts, so a shell stands between.
        string(REGEX REPLACE ".*: " "binnacle: [^\n]*" message "${names}")
        add_test(NAME "${names}" COMMAND sh -c "\"$@\"; true" sh $<TARGET_FILE:${target}> "${names}")
        set_tests_properties("${names}" PROPERTIES PASS_REGULAR_EXPRESSION "${message}"
                             SKIP_REGULAR_EXPRESSION "SKIPPED: ")
        continue()
      elseif(CMAKE_MATCH_1 STREQUAL "TUNED_")
        set(names "${names} - Usual" "${names} - Tiny")
      elseif(CMAKE_MATCH_1)
        set(suffix " - *")
      endif()
      foreach(name IN LISTS names)
        add_test(NAME "${name}" COMMAND ${target} "${name}${suffix}")
        set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
      endforeach()
    endforeach()
  endforeach()
endfunction()

binnacle_add_tests(binnacle-tests
  core/core_test.cpp core/overlap_test.cpp
  team/team_test.cpp
  sort/sort_test.cpp sort/sort_types_test.cpp sort/merge_sort_test.cpp sort/counting_test.cpp
  group/bin_test.cpp group/permute_test.cpp group/group_reduce_test.cpp group/group_by_test.cpp
  group/regroup_test.cpp
  space/space_test.cpp space/grid_test.cpp
  mesh/deposit_test.cpp mesh/stencil_test.cpp mesh/interpolate_test.cpp
  apps/mpcd/fluid_test.cpp
  search/neighbor_test.cpp apps/md/md_test.cpp)
# As one unity file, it would keep a single core busy for minutes.
set_target_properties(binnacle-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 9)
binnacle_add_tests(binnacle-contract-tests
  contracts/calls.cpp contracts/contracts_test.cpp contracts/preconditions_test.cpp
  contracts/large_test.cpp sort/edge_test.cpp)
# These two are programs of their own, because they compile the library differently.
binnacle_add_tests(binnacle-fast-math-tests core/fast_math_test.cpp)
target_compile_options(binnacle-fast-math-tests PRIVATE -O2 -ffast-math)
# These replace the back end's teams with their own, so a serial build is enough for them.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_SYCL
   AND NOT Kokkos_ENABLE_OPENMP AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  binnacle_add_tests(binnacle-device-tests devices/devices_test.cpp devices/fibers.cpp)
endif()
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  add_test(NAME "two processes on one GPU get the same bits again and again"
           COMMAND sh -c "\"$@\" & \"$@\" && wait $!" sh $<TARGET_FILE:binnacle-contract-tests>
           "*on two instances at once")
endif()
if(Kokkos_ENABLE_OPENMP)
  set_tests_properties("TeamRank by match in a warp of 64 host threads" PROPERTIES
    ENVIRONMENT OMP_NUM_THREADS=64)
endif()

# Lets Open MPI run as root, with more ranks than there are cores, and with the leaks that it has.
# In a chroot without /sys, its hwloc would add a complaint to the messages that tests compare.
set(binnacle_mpi_test_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 HWLOC_HIDE_ERRORS=2
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe ASAN_OPTIONS=detect_leaks=0)
if(BINNACLE_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
if(BINNACLE_ENABLE_KERNELS)
  binnacle_add_tests(binnacle-kernels-tests kernels/kernels_test.cpp)
  target_link_libraries(binnacle-kernels-tests PRIVATE binnacle::kernels)
endif()
if(BINNACLE_ENABLE_BENCH)
  add_test(NAME "every benchmark case agrees with its peer" COMMAND binnacle-bench --shrink 14 --once)
endif()
if(BINNACLE_ENABLE_APPS)
  add_test(NAME "the examples run" COMMAND binnacle-example)
  add_test(NAME "both loops of the tutorial agree" COMMAND binnacle-example-tutorial)
  add_test(NAME "the example of blocks runs" COMMAND binnacle-example-blocks)
  add_test(NAME "the example of neighbors runs" COMMAND binnacle-example-neighbors)
  add_test(NAME "the team example runs" COMMAND binnacle-example-team)
endif()

# package/run builds this as a project of its own. Here it only gives clang-tidy its flags.
add_executable(binnacle-consumer EXCLUDE_FROM_ALL package/consumer.cpp)
target_link_libraries(binnacle-consumer PRIVATE binnacle::binnacle)
binnacle_compile_options(binnacle-consumer)

if(BINNACLE_ENABLE_HDF5)
  add_subdirectory(hdf5)
  if(BINNACLE_ENABLE_APPS)
    add_subdirectory(apps/binnacle)
    add_subdirectory(apps/mpcd)
    add_subdirectory(apps/md)
  endif()
endif()
