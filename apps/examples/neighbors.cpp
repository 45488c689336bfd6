// Counts the neighbors of a cubic lattice in both ways that docs/neighbors.md describes.
#include <Kokkos_Core.hpp>
#include <binnacle/binnacle.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;

/// Both ways must find the six nearest points of each.
bool both_find_six(const Kokkos::View<double* [3]>& x, double side) {
  const int n = static_cast<int>(x.extent(0));
  const Kokkos::View<double*> mass("mass", n);
  Kokkos::deep_copy(mass, 1.0);
  const Kokkos::View<double*> around("around", n);
  const Kokkos::View<double*> density("density", n);
  const double radius = 1.25;

  // [neighbor_list]
  binnacle::Workspace ws{Exec()};  // keep both from step to step
  binnacle::NeighborList<Exec::memory_space> list;
  const binnacle::Box<3> box{{0, 0, 0}, {side, side, side}, {true, true, true}};

  binnacle::neighbor_list(ws, x, box, radius, list);
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        for (auto k = list.offsets(i); k < list.offsets(i + 1); ++k)
          around(i) += mass(list.indices(k));
      });
  // [neighbor_list]

  // [cell_list]
  binnacle::CellList<3, Exec::memory_space> cells;

  binnacle::cell_list(ws, x, box, radius, cells);
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        double sum = 0;
        cells.for_each_neighbor(i, [&](int j, const Kokkos::Array<double, 3>& /*d*/, double r2) {
          sum += mass(j) * (radius * radius - r2);
        });
        density(i) = sum;
      });
  // [cell_list]

  int wrong = 0;
  Kokkos::parallel_reduce(
      n,
      KOKKOS_LAMBDA(int i, int& count) {
        count += around(i) == 6 && density(i) == 6 * (radius * radius - 1) ? 0 : 1;
      },
      wrong);
  return wrong == 0;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double* [3]> x("x", 1000);
  Kokkos::parallel_for(
      1000, KOKKOS_LAMBDA(int i) {
        const int place[] = {i / 100, i / 10 % 10, i % 10};
        for (int axis = 0; axis < 3; ++axis) x(i, axis) = place[axis];
      });
  return both_find_six(x, 10) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
