// A run is two processes. One does the work. The other outlives it however it ends, gives its files
// their names or removes them, and says in one line what went wrong.
#pragma once

#include <functional>
#include <string>

namespace cli {

constexpr int failure_status = 1;

/// Runs `work` in a new process, and returns the exit status. Unless `speaks`, an interrupt is left
/// for another rank to report. Whatever `work` writes to standard error is held back until it ends,
/// and cut to a line if it crashes; it is given the terminal's descriptor, or -1 if there is none.
int supervise(bool speaks, const std::function<void(int terminal)>& work);

/// Prints the one line of a failure, and returns its status.
int report_failure(const std::string& cause);

}  // namespace cli
