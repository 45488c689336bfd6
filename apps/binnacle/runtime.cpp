#include "runtime.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <optional>

#include "hdf5/base/pending_file.hpp"
#include "hdf5/stream.hpp"
#include "ranks.hpp"
#include "supervisor.hpp"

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

std::unique_ptr<Ranks> make_ranks([[maybe_unused]] bool with_peers) {
#ifdef BINNACLE_CLI_MPI
  if (with_peers) return mpi_ranks();
#endif
  return one_rank();
}

std::string back_end(const Ranks& ranks) {
  const auto several = [](int count, const char* what) {
    return count > 1 ? ", " + std::to_string(count) + what : "";
  };
  return Exec::name() + several(Exec().concurrency(), " threads") + several(ranks.size(), " ranks");
}

/// Flushes standard output, and returns why it could not be written, or nothing.
std::string printing_fault() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return "";
  return std::string("cannot print: ") + std::strerror(errno);
}

/// Names the files, and prints the report. Returns the cause of a failure, or nothing.
std::string finish(const std::vector<std::function<void()>>& commits, Report& report) {
  if (commits.empty()) {
    report.finish();
    return printing_fault();
  }
  begin_finishing();
  try {
    for (const auto& commit : commits) commit();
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

int run(const Arguments& arguments, const std::vector<std::string>& kokkos_flags, bool with_peers,
        int terminal) {
  hdf5::detail::start_hdf5_without_shutdown();
  const std::unique_ptr<Ranks> ranks = make_ranks(with_peers);
  const bool leads = ranks->leads();
  // A damaged input can crash HDF5 as late as when it is closed, so the files are named after that.
  std::vector<std::function<void()>> commits;
  hdf5::detail::held_commits = &commits;
  std::optional<Report> report;
  std::optional<std::string> failure;
  try {
    with_kokkos(kokkos_flags, [&] {
      report.emplace(back_end(*ranks), arguments.quiet || arguments.json, leads ? terminal : -1);
      arguments.command(arguments, *ranks, *report);
      report->end_phase();
    });
  } catch (const std::bad_alloc&) {
    failure = "memory ran out";
  } catch (const std::exception& error) {
    failure = error.what();
  }
  hdf5::detail::held_commits = nullptr;

  // One failing rank gives the status, since the launcher would stop it if another came first.
  const Outcome outcome = ranks->end(failure.has_value());
  if (outcome == Outcome::failed_here) return report_failure(*failure);
  if (outcome == Outcome::failed_elsewhere || !leads) return 0;
  const std::string cause = finish(commits, *report);
  return cause.empty() ? 0 : report_failure(cause);
}

}  // namespace cli
