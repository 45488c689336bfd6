set(BINNACLE_SNAPSHOTS "" CACHE PATH "A folder of real particle files to test the command line on")

# The first python3 on the PATH need not be the one that the system's h5py is for.
function(binnacle_python_has_h5py accepted candidate)
  execute_process(COMMAND ${candidate} -c "import h5py" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
  set(validator VALIDATOR binnacle_python_has_h5py)
endif()
find_program(BINNACLE_PYTHON python3 ${validator} DOC "A Python with h5py and numpy" REQUIRED)

set(environment BINNACLE=$<TARGET_FILE:binnacle_cli> BINNACLE_SNAPSHOTS=${BINNACLE_SNAPSHOTS}
    BINNACLE_EXAMPLE=$<TARGET_FILE:binnacle-example-file>)
foreach(topic boxes copy extract faults formats full_disk gadget grid interface layouts memory
        memory_limit nothing_lost old_files ranks readers real_files swift vtkhdf)
  add_test(NAME "command line: ${topic}"
           COMMAND ${BINNACLE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties("command line: ${topic}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT "${environment}")
endforeach()
# The longest start first, so that no core is idle at the end.
set_tests_properties("command line: nothing_lost" "command line: real_files" PROPERTIES COST 100)
if(BINNACLE_ENABLE_MPI)
  set_property(TEST "command line: ranks" "command line: swift"
               APPEND PROPERTY ENVIRONMENT ${binnacle_mpi_test_environment}
               MPIEXEC=${MPIEXEC_EXECUTABLE} MPIEXEC_NUMPROC_FLAG=${MPIEXEC_NUMPROC_FLAG})
endif()
