find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

# The code that needs no Kokkos is a target of its own, which keeps it from a GPU compiler.
add_library(binnacle_cli_host OBJECT arguments.cpp extract.cpp image.cpp info.cpp main.cpp report.cpp
            supervisor.cpp watchdog.cpp)
target_include_directories(binnacle_cli_host PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_compile_features(binnacle_cli_host PRIVATE cxx_std_17)
target_compile_definitions(binnacle_cli_host PRIVATE BINNACLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(binnacle_cli_host PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PNG::PNG)
binnacle_compile_options(binnacle_cli_host)
# These two run once, and optimising their header-only libraries is most of their build time.
set_source_files_properties(arguments.cpp info.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(binnacle_cli cell_sums.cpp cells.cpp generate.cpp job.cpp one_rank.cpp order.cpp
               runtime.cpp sort.cpp $<TARGET_OBJECTS:binnacle_cli_host>)
target_include_directories(binnacle_cli PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(binnacle_cli PRIVATE binnacle::hdf5 PNG::PNG)
if(BINNACLE_ENABLE_MPI)
  target_sources(binnacle_cli PRIVATE mpi_ranks.cpp)
  target_link_libraries(binnacle_cli PRIVATE binnacle::mpi)
  set_source_files_properties(main.cpp runtime.cpp PROPERTIES COMPILE_DEFINITIONS BINNACLE_CLI_MPI)
endif()
set_target_properties(binnacle_cli PROPERTIES OUTPUT_NAME binnacle)
binnacle_compile_options(binnacle_cli)
install(TARGETS binnacle_cli)
