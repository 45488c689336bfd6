find_program(H5DIFF h5diff REQUIRED)

function(add_mpcd_run name folder threads)
  add_test(NAME "${name}" COMMAND ${CMAKE_COMMAND}
    -DMPCD=$<TARGET_FILE:binnacle-mpcd> -DBINNACLE=$<TARGET_FILE:binnacle_cli> -DH5DIFF=${H5DIFF}
    -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${folder} "-DTHREADS=${threads}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/run_mpcd.cmake)
endfunction()

add_mpcd_run("mpcd writes a snapshot that binnacle reads" one 1)
add_mpcd_run("mpcd gives the same bits at 1 and 3 and 8 threads" several "1;3;8")
if(NOT Kokkos_ENABLE_OPENMP)
  set_tests_properties("mpcd gives the same bits at 1 and 3 and 8 threads" PROPERTIES DISABLED ON)
endif()
