// Damage to a file can make HDF5 loop for ever. The watchdog tells such a loop from slow work.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "journal.hpp"

namespace cli {

/// A worker makes progress whenever HDF5 returns, reads or writes. Between two such moments, a
/// healthy file gives it at most one dataset to go through, and one chunk to pass through a filter.
/// The watchdog needs Linux's /proc, and never barks without it.
class Watchdog {
 public:
  Watchdog(pid_t worker, const Journal& journal);

  /// Whether the worker has computed without progress for far longer than its data can explain.
  bool barks();

 private:
  std::string folder_;
  const Journal& journal_;
  std::uint64_t progress_ = 0;
  double since_ = 0;
};

}  // namespace cli
