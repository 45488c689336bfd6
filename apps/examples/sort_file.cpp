// Usage: binnacle-example-file IN OUT. Sorts a particle file, finds its densest cell, and maps it.
// The docs quote what lies between the [markers].
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <binnacle/hdf5/hdf5.hpp>
#include <iostream>
#include <numeric>

void run_example(const char* input, const char* output) {
  // [sort_file]
  namespace hdf5 = binnacle::hdf5;
  const Kokkos::DefaultExecutionSpace exec;
  const hdf5::File file(input);  // over MPI: file(MPI_COMM_WORLD, input)

  hdf5::Writer writer(file, output, hdf5::Writer::Contents::everything, {/*replace=*/true});
  for (const hdf5::Set& set : file.sets()) {
    const hdf5::SortedSet sorted = hdf5::sort_set(exec, file, set);
    hdf5::write_set(writer, sorted);
  }
  writer.commit();
  // [sort_file]

  // [bin_file]
  hdf5::SetOptions options;
  options.level = 3;
  const hdf5::BinnedSet cells = hdf5::bin_set(exec, file, file.sets()[0], options);
  const auto density = cells.density();  // a View with a row for each of cells.index().keys

  double densest = 0;
  cells.visit(density,
              [&](const auto& /*center*/, double value) { densest = std::max(densest, value); });
  // [bin_file]
  std::cout << cells.index().num_cells << " cells are occupied, and the densest has " << densest
            << '\n';

  // [grid_file]
  hdf5::GriddingOptions map;
  map.cells = {1, 64, 64};  // projected along x
  const hdf5::GriddedSets grid = hdf5::grid_sets(exec, file, map);
  const auto masses = grid.values("mass");  // on the host, and indexed as (z, y, x)
  // [grid_file]
  std::cout << "The map has a mass of "
            << std::accumulate(masses.data(), masses.data() + masses.size(), 0.0) << '\n';
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 3) throw std::invalid_argument("usage: binnacle-example-file IN OUT");
  run_example(argv[1], argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
