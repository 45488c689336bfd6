// Sorting and adding up over MPI ranks. The docs quote what lies between the [markers].
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <binnacle/mpi/mpi.hpp>
#include <iostream>

bool run_example() {
  // Each rank starts with 4096 unit masses, 8 in each cell of level 3.
  const std::int64_t n = 4096;
  Kokkos::View<double* [3]> x("x", n);
  Kokkos::View<double*> mass("mass", n);
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        for (int axis = 0; axis < 3; ++axis) x(i, axis) = ((i >> 4 * axis) % 16 + 0.5) / 16;
        mass(i) = 1;
      });
  const binnacle::Box<3> box{{0, 0, 0}, {1, 1, 1}};

  // [ranks]
  namespace mpi = binnacle::mpi;
  const mpi::Communicator comm(MPI_COMM_WORLD);  // keep these three from step to step
  binnacle::Workspace<> ws;
  mpi::Exchange<> exchange;

  mpi::spatial_sort(ws, comm, x, box, exchange);
  Kokkos::resize(x, std::max(n, exchange.size()));
  Kokkos::resize(mass, std::max(n, exchange.size()));
  exchange.forward(ws, x, mass);  // this rank now has exchange.size() particles
  // [ranks]

  // [cells]
  const auto keys = exchange.keys();
  const auto cell = binnacle::computed(
      keys.size(), KOKKOS_LAMBDA(std::int64_t i) { return keys(i) >> 3 * (21 - 3); });
  const auto live =
      Kokkos::subview(mass, std::pair<std::int64_t, std::int64_t>(0, exchange.size()));
  const auto cells = mpi::group_by(ws, comm, cell, live, binnacle::Sum{});
  // [cells]

  const auto masses = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), cells.results);
  return masses.size() > 0 && masses(masses.size() - 1) == 8 * comm.size();
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const bool right = run_example();
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
