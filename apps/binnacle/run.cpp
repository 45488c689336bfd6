#include "run.hpp"

#include <hdf5.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>
#include <optional>

#include "supervisor.hpp"
#ifdef BINNACLE_CLI_MPI
#include "binnacle/mpi/communicator.hpp"
#endif

namespace cli {
namespace {

void with_kokkos(std::vector<std::string> flags, const std::function<void()>& work) {
  // Kokkos's advice on thread binding is for those who tune it.
  if (flags.empty()) flags.emplace_back("--kokkos-disable-warnings");
  flags.insert(flags.begin(), "binnacle");
  std::vector<char*> words(flags.size() + 1);
  for (std::size_t i = 0; i < flags.size(); ++i) words[i] = flags[i].data();
  int count = static_cast<int>(flags.size());
  const Kokkos::ScopeGuard kokkos(count, words.data());
  work();
}

std::string back_end(int ranks) {
  const auto several = [](int count, const char* what) {
    return count > 1 ? ", " + std::to_string(count) + what : "";
  };
  using Exec = Kokkos::DefaultExecutionSpace;
  return Exec::name() + several(Exec().concurrency(), " threads") + several(ranks, " ranks");
}

/// Flushes standard output, and returns why it could not be written, or nothing.
std::string printing_fault() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return "";
  return std::string("cannot print: ") + std::strerror(errno);
}

/// Names the files, and prints the report. Returns the cause of a failure, or nothing.
std::string finish(const std::vector<std::function<void()>>& namings, Report& report) {
  if (namings.empty()) {
    report.finish();
    return printing_fault();
  }
  begin_finishing();
  try {
    for (const auto& give_name : namings) give_name();
  } catch (const hdf5::Error& error) {
    return error.what();
  }
  // The files are what was asked for, so a report that cannot be printed is no failure.
  std::signal(SIGPIPE, SIG_IGN);
  report.finish();
  const std::string fault = printing_fault();
  if (!fault.empty()) std::fprintf(stderr, "binnacle: warning: %s\n", fault.c_str());
  return "";
}

}  // namespace

void pass_to_kokkos(const std::vector<std::string>& flags) {
  with_kokkos(flags, [] {});
}

int run(const Command& command, const std::vector<std::string>& kokkos_flags, Launch launch,
        bool is_quiet, int terminal) {
  // Shutting HDF5 down crashes after a write has failed, so nothing ever does. This must come
  // before MPI starts, or a parallel HDF5 has MPI_Finalize shut it down.
  H5dont_atexit();
  H5open();
#ifndef KOKKOS_ENABLE_OPENMP
  choose_file_threads(kokkos_flags, launch.has_peers);
#endif
  const binnacle::mpi::Communicator* ranks = nullptr;
  int num_ranks = 1;
#ifdef BINNACLE_CLI_MPI
  std::optional<binnacle::mpi::Communicator> world;
  if (launch.has_peers) {
    start_mpi();
    ranks = &world.emplace();
    num_ranks = ranks->size();
    launch.leads = ranks->rank() == 0;
  }
#endif

  // A damaged input can crash HDF5 as late as when it is closed, so the files are named after that.
  std::vector<std::function<void()>> namings;
  std::optional<Report> report;
  std::optional<std::string> failure;
  try {
    with_kokkos(kokkos_flags, [&] {
      report.emplace(back_end(num_ranks), is_quiet, launch.leads ? terminal : -1);
      command.work({*report, ranks, namings});
      report->end_phase();
    });
  } catch (const std::bad_alloc&) {
    failure = "memory ran out";
  } catch (const std::exception& error) {
    failure = error.what();
  }

  // One failing rank gives the status, since the launcher would stop it if another came first.
  Outcome outcome = failure ? Outcome::failed_here : Outcome::succeeded;
#ifdef BINNACLE_CLI_MPI
  if (world) outcome = end_mpi(failure.has_value());
#endif
  if (outcome == Outcome::failed_here) return report_failure(with_flags(*failure));
  if (outcome == Outcome::failed_elsewhere || !launch.leads) return 0;
  const std::string cause = finish(namings, *report);
  return cause.empty() ? 0 : report_failure(with_flags(cause));
}

}  // namespace cli
