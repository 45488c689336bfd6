binnacle_add_tests(test_hdf5 views.cpp)
target_link_libraries(test_hdf5 PRIVATE binnacle::hdf5)
