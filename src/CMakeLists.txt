# A parallel HDF5 includes mpi.h and links MPI, though binnacle uses none of its parallel calls.
set(hdf5 HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  list(APPEND hdf5 MPI::MPI_CXX)
endif()

# The code that needs no Kokkos is a target of its own, which keeps it from a GPU compiler.
add_library(binnacle_hdf5_host OBJECT
  hdf5/base/blocks.cpp
  hdf5/base/handle.cpp
  hdf5/base/node.cpp
  hdf5/base/pending_file.cpp
  hdf5/base/rows.cpp
  hdf5/base/system.cpp
  hdf5/base/text.cpp
  hdf5/base/values.cpp
  hdf5/data/array.cpp
  hdf5/data/fields.cpp
  hdf5/data/quantity.cpp
  hdf5/data/sources.cpp
  hdf5/data/storage.cpp
  hdf5/formats/arrangement.cpp
  hdf5/formats/gadget.cpp
  hdf5/formats/h5md.cpp
  hdf5/formats/h5part.cpp
  hdf5/formats/labels.cpp
  hdf5/formats/layout.cpp
  hdf5/formats/names.cpp
  hdf5/formats/openpmd.cpp
  hdf5/formats/phantom.cpp
  hdf5/formats/plain.cpp
  hdf5/formats/plain_set.cpp
  hdf5/formats/positions.cpp
  hdf5/formats/survey.cpp
  hdf5/formats/vtkhdf.cpp
  hdf5/read/entries.cpp
  hdf5/read/file.cpp
  hdf5/read/input.cpp
  hdf5/write/corrections.cpp
  hdf5/write/datasets.cpp
  hdf5/write/entry.cpp
  hdf5/write/extract.cpp
  hdf5/write/fields.cpp
  hdf5/write/gather.cpp
  hdf5/write/output.cpp
  hdf5/write/output_corrections.cpp
  hdf5/write/output_file.cpp
  hdf5/write/output_rows.cpp
  hdf5/write/places.cpp
  hdf5/write/snapshot.cpp
  hdf5/write/swift_cells.cpp
  hdf5/write/tree_copy.cpp
  hdf5/write/vertices.cpp
  hdf5/write/writer.cpp)
target_include_directories(binnacle_hdf5_host PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_features(binnacle_hdf5_host PRIVATE cxx_std_17)
target_link_libraries(binnacle_hdf5_host PRIVATE ${hdf5} ${binnacle_openmp})
target_compile_options(binnacle_hdf5_host PRIVATE -Wno-unknown-pragmas)
set_target_properties(binnacle_hdf5_host PROPERTIES POSITION_INDEPENDENT_CODE ON)
binnacle_compile_options(binnacle_hdf5_host)

add_library(binnacle_hdf5 STATIC
  hdf5/grid/block_reader.cpp
  hdf5/grid/grid_file.cpp
  hdf5/grid/grid_sets.cpp
  hdf5/grid/gridding.cpp
  hdf5/grid/plan.cpp
  hdf5/read/domain.cpp
  hdf5/sets/bin_set.cpp
  hdf5/sets/choices.cpp
  hdf5/sets/order.cpp
  hdf5/sets/sort_set.cpp
  hdf5/write/cut.cpp
  $<TARGET_OBJECTS:binnacle_hdf5_host>)
target_include_directories(binnacle_hdf5 PRIVATE .)
target_link_libraries(binnacle_hdf5 PUBLIC binnacle::binnacle PRIVATE ${hdf5})
# This passes on OpenMP's library without its flag, which is not for a GPU compiler.
set_property(TARGET binnacle_hdf5 APPEND PROPERTY INTERFACE_LINK_LIBRARIES
             $<LINK_ONLY:${binnacle_openmp}>)
if(BINNACLE_ENABLE_MPI)
  # This file stays an object of its own, so only a program that uses it has to link MPI.
  target_sources(binnacle_hdf5 PRIVATE hdf5/sets/mpi_ranks.cpp)
  set_source_files_properties(hdf5/sets/mpi_ranks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(binnacle_hdf5 PRIVATE $<BUILD_INTERFACE:binnacle::mpi>)
endif()
set_target_properties(binnacle_hdf5 PROPERTIES POSITION_INDEPENDENT_CODE ON)
binnacle_compile_options(binnacle_hdf5)
binnacle_export_library(binnacle_hdf5 hdf5)
