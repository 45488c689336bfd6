find_package(CLI11 REQUIRED)
add_executable(binnacle-mpcd main.cpp)
target_link_libraries(binnacle-mpcd PRIVATE binnacle::binnacle binnacle::hdf5 CLI11::CLI11)
binnacle_compile_options(binnacle-mpcd)
