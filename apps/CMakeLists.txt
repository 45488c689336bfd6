if(BINNACLE_ENABLE_APPS AND BINNACLE_ENABLE_HDF5)
  add_subdirectory(binnacle)
endif()
