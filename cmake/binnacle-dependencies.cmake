# Finds and repairs packages. Shared by the build and by the installed config.

# Debian 12's Kokkos::kokkos names an include folder that does not exist, while its
# Kokkos_INCLUDE_DIRS is right.
function(binnacle_mend_kokkos)
  get_target_property(imported Kokkos::kokkos IMPORTED)
  get_target_property(folders Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
  if(imported AND folders AND Kokkos_INCLUDE_DIRS AND NOT EXISTS "${folders}/Kokkos_Core.hpp")
    get_filename_component(right "${Kokkos_INCLUDE_DIRS}" ABSOLUTE)
    if(EXISTS "${right}/Kokkos_Core.hpp")
      set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${right}")
    endif()
  endif()
endfunction()

# The Kokkos Kernels inside Trilinos 13 has variables but no Kokkos::kokkoskernels.
macro(binnacle_find_kokkos_kernels)
  if(NOT TARGET Kokkos::kokkoskernels)
    find_package(KokkosKernels REQUIRED)
  endif()
  if(NOT TARGET Kokkos::kokkoskernels)
    add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
    target_link_libraries(Kokkos::kokkoskernels INTERFACE ${KokkosKernels_LIBRARIES})
  endif()
endmacro()

# binnacle uses MPI's C interface alone. A project that has found MPI keeps its own settings.
macro(binnacle_find_mpi)
  if(NOT TARGET MPI::MPI_CXX)
    set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's C++ bindings")
    find_package(MPI ${ARGN} COMPONENTS CXX)
  endif()
endmacro()
