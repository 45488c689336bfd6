find_package(CLI11 REQUIRED)
add_executable(binnacle-md main.cpp)
target_link_libraries(binnacle-md PRIVATE binnacle::binnacle binnacle::hdf5 CLI11::CLI11)
binnacle_compile_options(binnacle-md)
