# A user's project, which CI builds against an installed binnacle.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

find_package(binnacle REQUIRED COMPONENTS hdf5)
add_executable(consumer ../../apps/examples/replacements.cpp)
target_link_libraries(consumer PRIVATE binnacle::binnacle binnacle::hdf5)
