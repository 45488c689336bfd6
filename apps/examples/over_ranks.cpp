// Sorting and adding up over MPI ranks. The docs quote what lies between the [markers].
#include <Kokkos_Core.hpp>
#include <binnacle/mpi/mpi.hpp>
#include <iostream>
#include <utility>

bool run_example() {
  // Rank r starts with 4096 (2 r + 1) unit masses, as many in each cell of level 3.
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::int64_t n = 4096 * (2 * rank + 1);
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

  for (int step = 0; step < 3; ++step) {
    // The first n rows are this rank's particles. Any rows after them are spare room.
    const auto live = Kokkos::subview(x, std::pair<std::int64_t, std::int64_t>(0, n), Kokkos::ALL);
    mpi::spatial_sort(ws, comm, live, box, exchange);
    n = exchange.size();
    if (n > static_cast<std::int64_t>(mass.size())) {
      Kokkos::resize(x, n);
      Kokkos::resize(mass, n);
    }
    exchange.forward(ws, x, mass);
  }
  // [ranks]

  // [cells]
  const auto keys = exchange.keys();
  const auto cell = binnacle::computed(
      n, KOKKOS_LAMBDA(std::int64_t i) { return keys(i) >> 3 * (21 - 3); });
  const auto live_mass = Kokkos::subview(mass, std::pair<std::int64_t, std::int64_t>(0, n));
  const auto cells = mpi::group_by(ws, comm, cell, live_mass, binnacle::Sum{});
  // [cells]

  const auto masses = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), cells.results);
  const int ranks = comm.size();
  return n == 4096 * ranks && masses.size() > 0 && masses(masses.size() - 1) == 8 * ranks * ranks;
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
