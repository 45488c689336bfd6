#include "supervisor.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <sstream>
#include <system_error>

#include "hdf5/base/journal.hpp"
#include "report.hpp"

namespace cli {
namespace {

using binnacle::hdf5::detail::Journal;

constexpr std::array<int, 3> interrupts = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t is_interrupted = 0;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start");
}

void handle_interrupts(void (*handler)(int)) {
  for (const int number : interrupts) {
    // What nohup ignores stays ignored.
    if (std::signal(number, handler) == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);
  }
}

/// The time that a process's first thread has computed, which leaves out any wait for a disk. It
/// stays 0 on a system without Linux's /proc.
double user_seconds(pid_t process) {
  const std::string id = std::to_string(process);
  std::string line;
  std::getline(std::ifstream("/proc/" + id + "/task/" + id + "/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 14; ++field) fields >> skipped;
  double ticks = 0;
  fields >> ticks;
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

/// Tells when one HDF5 call has computed for far longer than its data can explain.
class Watchdog {
 public:
  Watchdog(pid_t worker, const Journal& journal) : worker_(worker), journal_(journal) {}

  bool barks() {
    constexpr double least_seconds = 5;
    constexpr double slowest_bytes_a_second = 1e6;
    const double now = user_seconds(worker_);
    if (journal_.depth == 0 || journal_.steps != steps_) {
      steps_ = journal_.steps;
      since_ = now;
    }
    return now - since_ > least_seconds + journal_.bytes / slowest_bytes_a_second;
  }

 private:
  pid_t worker_;
  const Journal& journal_;
  std::uint64_t steps_ = 0;
  double since_ = 0;
};

struct Ending {
  int status = 0;  ///< as waitpid gives it
  bool has_hung = false;
  std::string messages;
};

/// Collects what the worker writes to `pipe` until it has ended.
Ending follow(pid_t worker, int pipe, const Journal& journal) {
  constexpr int milliseconds = 100;
  Ending ending;
  Watchdog watchdog(worker, journal);
  // A program that the worker has started may keep the pipe open after it.
  for (bool has_ended = false, is_open = true;;) {
    pollfd request{pipe, POLLIN, 0};
    if (is_open && poll(&request, 1, has_ended ? 0 : milliseconds) > 0) {
      std::array<char, 4096> text{};
      const ssize_t size = read(pipe, text.data(), text.size());
      is_open = size > 0;
      if (is_open) ending.messages.append(text.data(), static_cast<std::size_t>(size));
    } else if (has_ended) {
      return ending;
    }
    if (has_ended) continue;
    ending.has_hung = ending.has_hung || watchdog.barks();
    if (ending.has_hung || is_interrupted != 0) kill(worker, SIGKILL);
    has_ended = waitpid(worker, &ending.status, is_open ? WNOHANG : 0) != 0;
  }
}

/// Why the worker ended without a word of its own; empty if it did not.
std::string sudden_cause(const Ending& ending) {
  if (ending.has_hung) return "HDF5 is caught in a loop; most likely the input file is corrupt";
  if (!WIFSIGNALED(ending.status)) return "";
  const int number = WTERMSIG(ending.status);
  if (number == SIGKILL) return "killed; most likely memory ran out";
  if (number == SIGPIPE || number == SIGQUIT || number == SIGXCPU) return strsignal(number);
  constexpr std::size_t most_letters = 200;
  const std::string last_words =
      ending.messages.substr(0, std::min(ending.messages.find('\n'), most_letters));
  return "crashed (" + (last_words.empty() ? strsignal(number) : last_words) +
         "); the input file may be corrupt";
}

int conclude(const Ending& ending, const Journal& journal, bool speaks) {
  const bool is_stopped = is_interrupted != 0 || (WIFSIGNALED(ending.status) &&
                                                  std::count(interrupts.begin(), interrupts.end(),
                                                             WTERMSIG(ending.status)) > 0);
  std::string cause = is_stopped ? "interrupted" : sudden_cause(ending);
  const int status = cause.empty() ? WEXITSTATUS(ending.status) : failure_status;
  for (std::size_t i = 0; i < journal.num_files; ++i) {
    const char* const temporary = journal.files[i].temporary.data();
    const char* const path = journal.files[i].path.data();
    if (status == 0 && cause.empty() && std::rename(temporary, path) != 0) {
      cause = std::string("cannot write ") + path + ": " + std::strerror(errno);
    }
    unlink(temporary);
  }
  if (cause.empty()) {
    std::fputs(ending.messages.c_str(), stderr);
    return status;
  }
  if (isatty(STDERR_FILENO) != 0) std::fputs(erase_line, stderr);
  const bool has_no_reader = WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGPIPE;
  return (is_stopped && !speaks) || has_no_reader ? failure_status : report_failure(cause);
}

}  // namespace

int report_failure(const std::string& cause) {
  std::fprintf(stderr, "binnacle: %s\n", printable(cause).c_str());
  return failure_status;
}

int supervise(bool speaks, const std::function<void(int)>& work) {
  void* const shared =
      mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED);
  auto* const journal = new (shared) Journal;
  std::array<int, 2> messages{};
  require(pipe(messages.data()) == 0);
  std::signal(SIGCHLD, SIG_DFL);
  handle_interrupts([](int) { is_interrupted = 1; });

  const pid_t worker = fork();
  require(worker >= 0);
  close(messages[worker == 0 ? 0 : 1]);
  if (worker > 0) return conclude(follow(worker, messages[0], *journal), *journal, speaks);

#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  handle_interrupts(SIG_DFL);
  // A write past the limit on file size then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const int terminal = isatty(STDERR_FILENO) != 0 ? dup(STDERR_FILENO) : -1;
  require(dup2(messages[1], STDERR_FILENO) >= 0);
  binnacle::hdf5::detail::journal = journal;
  work(terminal);
  return 0;
}

}  // namespace cli
