#include "launch.hpp"

#ifdef BINNACLE_CLI_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace cli {
namespace {

/// The value of the first of these variables that is set.
std::string first_of(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return value;
  }
  return "";
}

}  // namespace

#ifdef BINNACLE_CLI_MPI

Launch find_launch() {
  const std::string rank = first_of({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
  if (rank.empty()) return {};
  return {first_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) != "1", rank == "0"};
}

void start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
}

Outcome end_mpi(bool has_failed) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(20);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int own = has_failed ? rank : size;
  int first_failed = own;
  // The library works on a duplicate of this communicator, so none of its calls can meet this one.
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&own, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;) {
    if (has_failed && Clock::now() > deadline) return Outcome::failed_here;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  MPI_Finalize();
  if (first_failed == size) return Outcome::succeeded;
  return first_failed == rank ? Outcome::failed_here : Outcome::failed_elsewhere;
}

#else

Launch find_launch() { return {}; }

#endif

void choose_file_threads(const std::vector<std::string>& kokkos_flags, bool has_peers) {
  constexpr std::string_view prefix = "--kokkos-num-threads=";
  std::string count = first_of({"KOKKOS_NUM_THREADS"});
  for (const std::string& flag : kokkos_flags) {
    if (flag.rfind(prefix, 0) == 0) count = flag.substr(prefix.size());
  }
  if (count.empty() && has_peers && first_of({"OMP_NUM_THREADS"}).empty()) count = "1";
#ifdef _OPENMP
  if (std::atoi(count.c_str()) > 0) omp_set_num_threads(std::atoi(count.c_str()));
#endif
}

}  // namespace cli
