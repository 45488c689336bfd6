// This process's place among the ranks of a launcher such as mpiexec, and its threads.
#pragma once

#include <string>
#include <vector>

namespace cli {

struct Launch {
  bool has_peers = false;
  bool leads = true;
};

/// Asks the environment, because starting MPI takes longer than many whole runs. A build without
/// MPI has no peers.
Launch find_launch();

void start_mpi();

enum class Outcome { succeeded, failed_here, failed_elsewhere };

/// Ends MPI. The rank that reports a failure is the first of those that have failed, or one that
/// has failed while the others are still at work after 20 seconds.
Outcome end_mpi(bool has_failed);

/// For a Kokkos that does not use OpenMP. It gives the threads that read and gather the count that
/// the user has given Kokkos. Without any count, a rank that has peers takes one thread.
void choose_file_threads(const std::vector<std::string>& kokkos_flags, bool has_peers);

}  // namespace cli
