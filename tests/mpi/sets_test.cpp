#include "hdf5/check_sets.hpp"
#include "mpi/ranks.hpp"
#include "support/temporary_folder.hpp"

TEST_CASE("a File on a communicator is sorted and binned as by one process") {
  namespace hdf5 = binnacle::hdf5;
  const auto& world = test::world();
  // All ranks use the first one's folder, which goes last.
  const test::TemporaryFolder own;
  std::string folder = own.path;
  folder.resize(4096);
  MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  folder.resize(folder.find('\0'));

  const test::sets::Crew crew{world.rank(), world.size(),
                              [&](const std::string& path) { return hdf5::File(world, path); },
                              [] { MPI_Barrier(MPI_COMM_WORLD); }};
  test::sets::check_all(crew, folder);

  // What fails on the first rank alone is an Error on all.
  CHECK_THROWS_AS(crew.open(folder + "/absent"), hdf5::Error);
  const hdf5::File file(MPI_COMM_WORLD, folder + "/in");
  CHECK_THROWS_AS(hdf5::Writer(file, folder + "/sorted", hdf5::Writer::Contents::cells),
                  hdf5::Error);
  crew.wait_for_all();
}
