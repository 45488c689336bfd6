#include "watchdog.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace cli {
namespace {

/// The time that a thread has computed, which leaves out any wait for a disk.
double user_seconds(const std::string& folder) {
  std::string line;
  std::getline(std::ifstream(folder + "/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 14; ++field) fields >> skipped;
  double ticks = 0;
  fields >> ticks;
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

/// How often a thread has called the system to read or to write; 0 if the system does not tell.
std::uint64_t reads_and_writes(const std::string& folder) {
  std::ifstream counters(folder + "/io");
  std::uint64_t total = 0;
  std::uint64_t value = 0;
  for (std::string name; counters >> name >> value;) {
    if (name == "syscr:" || name == "syscw:") total += value;
  }
  return total;
}

}  // namespace

Watchdog::Watchdog(pid_t worker, const Journal& journal)
    : folder_("/proc/" + std::to_string(worker) + "/task/" + std::to_string(worker)),
      journal_(journal) {}

bool Watchdog::barks() {
  constexpr double least_seconds = 5;
  constexpr double slowest_bytes_per_second = 1e6;
  // At level 9, deflate falls to some hundred kilobytes per second on data that it finds hard.
  constexpr double slowest_filter_bytes_per_second = 1e4;
  const double now = user_seconds(folder_);
  const std::uint64_t calls = reads_and_writes(folder_);
  const std::uint64_t progress = journal_.steps + calls;
  if (journal_.anything.depth == 0 || calls == 0 || progress != progress_) {
    progress_ = progress;
    since_ = now;
  }
  const double filtered_bytes = journal_.filters.depth > 0 ? journal_.filters.bytes.load() : 0;
  return now - since_ > least_seconds + journal_.anything.bytes / slowest_bytes_per_second +
                            filtered_bytes / slowest_filter_bytes_per_second;
}

}  // namespace cli
