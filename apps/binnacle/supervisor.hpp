// A run is two processes. One does the work. The other outlives it however it ends, removes any
// temporary file that it has left, and says in one line what went wrong.
#pragma once

#include <functional>
#include <string>

namespace cli {

constexpr int failure_status = 1;

struct Supervision {
  /// Without this, an interrupt is left for another rank to report.
  bool speaks = true;
  /// Whether the worker is stopped when HDF5 seems to be caught in a loop.
  bool has_watchdog = true;
};

/// Runs `work` in a new process, and returns the exit status that it gives. Whatever `work` writes
/// to standard error is held back until it ends, and cut to a line if it crashes; it is given the
/// terminal's descriptor, or -1 if there is none.
int supervise(const Supervision& supervision, const std::function<int(int terminal)>& work);

/// Called by the worker once its work has succeeded. No interrupt stops it after that.
void begin_finishing();

/// Prints the one line of a failure, and returns its status.
int report_failure(const std::string& cause);

}  // namespace cli
