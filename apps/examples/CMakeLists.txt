add_executable(binnacle-example replacements.cpp)
target_link_libraries(binnacle-example PRIVATE binnacle::binnacle)
binnacle_compile_options(binnacle-example)
