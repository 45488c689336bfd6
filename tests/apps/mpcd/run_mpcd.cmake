# Runs MPCD at each of THREADS, and requires snapshots that BINNACLE reads and H5DIFF finds equal.
file(MAKE_DIRECTORY ${FOLDER})
foreach(threads IN LISTS THREADS)
  set(snapshot ${FOLDER}/${threads}.hdf5)
  set(ENV{OMP_NUM_THREADS} ${threads})
  execute_process(COMMAND ${MPCD} ${snapshot} --steps 12 --reproducible --force
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${BINNACLE} info ${snapshot} OUTPUT_VARIABLE info
    COMMAND_ERROR_IS_FATAL ANY)
  if(NOT info MATCHES "40960")
    message(FATAL_ERROR "binnacle info does not find 40960 particles:\n${info}")
  endif()
  execute_process(COMMAND ${H5DIFF} ${FOLDER}/1.hdf5 ${snapshot} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
