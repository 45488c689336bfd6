find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

# The code that needs no Kokkos is a target of its own, which keeps it from a GPU compiler.
add_library(binnacle_cli_host OBJECT image.cpp launch.cpp report.cpp supervisor.cpp watchdog.cpp)
target_include_directories(binnacle_cli_host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(binnacle_cli_host PRIVATE cxx_std_17)
target_link_libraries(binnacle_cli_host PRIVATE PNG::PNG ${binnacle_openmp})
binnacle_compile_options(binnacle_cli_host)

add_executable(binnacle_cli aggregation.cpp cells.cpp command.cpp extract.cpp generate.cpp grid.cpp
               info.cpp main.cpp run.cpp sort.cpp $<TARGET_OBJECTS:binnacle_cli_host>)
target_compile_definitions(binnacle_cli PRIVATE BINNACLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(binnacle_cli PRIVATE binnacle_model_snapshot binnacle::hdf5 HDF5::HDF5
                      CLI11::CLI11 nlohmann_json::nlohmann_json PNG::PNG)
if(BINNACLE_ENABLE_MPI)
  foreach(target binnacle_cli binnacle_cli_host)
    target_compile_definitions(${target} PRIVATE BINNACLE_CLI_MPI)
  endforeach()
  target_link_libraries(binnacle_cli_host PRIVATE MPI::MPI_CXX)
  target_link_libraries(binnacle_cli PRIVATE binnacle::mpi)
elseif(HDF5_IS_PARALLEL)
  target_link_libraries(binnacle_cli PRIVATE MPI::MPI_CXX)
endif()
# These files do no heavy work, and their header-only libraries are most of their build time. So
# they are compiled as one, and not optimised.
target_compile_options(binnacle_cli PRIVATE -O0)
set_target_properties(binnacle_cli PROPERTIES OUTPUT_NAME binnacle UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
binnacle_compile_options(binnacle_cli)
install(TARGETS binnacle_cli)
