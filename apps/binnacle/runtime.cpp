#include "runtime.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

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

/// One failing rank gives the status, since the launcher would stop it if another came first. The
/// exit handlers are skipped: HDF5's crashes on a file that it could not flush.
[[noreturn]] void fail(const Ranks& ranks, const std::string& cause) {
  std::_Exit(ranks.end(true) ? report_failure(cause) : 0);
}

}  // namespace

void pass_to_kokkos(const std::vector<std::string>& flags) {
  with_kokkos(flags, [] {});
}

void run(const Arguments& arguments, const std::vector<std::string>& kokkos_flags, bool with_peers,
         int terminal) {
  const std::unique_ptr<Ranks> ranks = make_ranks(with_peers);
  try {
    with_kokkos(kokkos_flags, [&] {
      Report report(back_end(*ranks), arguments.quiet || arguments.json,
                    ranks->leads() ? terminal : -1);
      arguments.command(arguments, *ranks, report);
      if (ranks->leads()) report.finish();
    });
  } catch (const std::bad_alloc&) {
    fail(*ranks, "out of memory");
  } catch (const std::exception& error) {
    fail(*ranks, error.what());
  }
  if (std::fflush(stdout) != 0) fail(*ranks, std::string("cannot print: ") + std::strerror(errno));
  ranks->end(false);
}

}  // namespace cli
