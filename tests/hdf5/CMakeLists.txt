binnacle_add_tests(test_hdf5 views.cpp sets_test.cpp pending_file_test.cpp)
target_include_directories(test_hdf5 PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_hdf5 PRIVATE binnacle::hdf5)
