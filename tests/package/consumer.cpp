#include <binnacle/binnacle.hpp>
#include <iostream>
#ifdef WITH_hdf5
#include <binnacle/hdf5/hdf5.hpp>
#endif
#ifdef WITH_mpi
#include <binnacle/mpi/mpi.hpp>
#endif
#ifdef WITH_kernels
#include <binnacle/kernels/kernels.hpp>
#endif

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int n = 1000;
  const Kokkos::View<int*> keys("keys", n);
  const Kokkos::View<int*> values("values", n);
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        keys(i) = n - i;
        values(i) = i;
      });
  binnacle::sort_by_key(Kokkos::DefaultExecutionSpace(), keys, values);
  const auto sorted = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), values);
  for (int i = 0; i < n; ++i) {
    if (sorted(i) != n - 1 - i) return 1;
  }
#ifdef WITH_hdf5
  const binnacle::hdf5::File file(argv[1]);
  const binnacle::hdf5::Set& set = file.sets().at(0);
  const auto rows = binnacle::hdf5::sort_set({}, file, set).permutation();
  if (rows.size() == 0 || static_cast<std::int64_t>(rows.size()) != set.count) return 1;
#endif
#if defined(WITH_hdf5) && defined(WITH_mpi)
  // This only has to link.
  if (argc > 2) return binnacle::hdf5::File(MPI_COMM_WORLD, argv[2]).sets().empty() ? 1 : 0;
#endif
#ifdef WITH_mpi
  int initialised = 1;
  MPI_Initialized(&initialised);
  if (initialised != 0) return 1;
#endif
  std::cout << "the consumer sorted\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
