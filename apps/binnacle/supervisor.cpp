#include "supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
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
#include <new>
#include <system_error>

#include "journal.hpp"
#include "report.hpp"
#include "watchdog.hpp"

namespace cli {
namespace {

constexpr std::array<int, 3> interrupts = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t is_interrupted = 0;
Journal* workers_journal = nullptr;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start");
}

void handle_interrupts(void (*handler)(int)) {
  for (const int number : interrupts) {
    // What nohup ignores stays ignored.
    if (std::signal(number, handler) == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);
  }
}

/// A closed standard stream would leave its number to the next file that is opened, and what is
/// printed would then go into that file. This fills it with one on which writes fail.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) require(open("/dev/null", O_RDONLY) == stream);
  }
}

struct Ending {
  int status = 0;  ///< as waitpid gives it
  bool has_hung = false;
  std::string messages;
};

/// Collects what the worker writes to `pipe` until it has ended.
Ending follow(pid_t worker, int pipe, const Journal& journal, bool has_watchdog) {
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
    ending.has_hung = ending.has_hung || (has_watchdog && watchdog.barks());
    if (ending.has_hung || (is_interrupted != 0 && !journal.is_finishing)) kill(worker, SIGKILL);
    has_ended = waitpid(worker, &ending.status, is_open ? WNOHANG : 0) != 0;
  }
}

/// Why the worker ended without a word of its own; empty if it did not.
std::string sudden_cause(const Ending& ending) {
  if (ending.has_hung) {
    return "HDF5 is caught in a loop; most likely the input file is corrupt (--no-watchdog lets it "
           "go on)";
  }
  if (!WIFSIGNALED(ending.status)) return "";
  const int number = WTERMSIG(ending.status);
  if (number == SIGKILL) return "killed; most likely memory ran out";
  if (number == SIGPIPE || number == SIGQUIT || number == SIGXCPU) return strsignal(number);
  constexpr std::size_t most_letters = 200;
  const std::string last_words =
      ending.messages.substr(0, std::min(ending.messages.find('\n'), most_letters));
  // HDF5 does not survive every allocation that fails.
  rlimit memory{};
  const bool is_limited = getrlimit(RLIMIT_AS, &memory) == 0 && memory.rlim_cur != RLIM_INFINITY;
  return "crashed (" + (last_words.empty() ? strsignal(number) : last_words) + "); " +
         (is_limited ? "most likely memory ran out under ulimit -v"
                     : "the input file may be corrupt");
}

int conclude(const Ending& ending, const Journal& journal, bool speaks) {
  for (std::size_t i = 0; i < journal.num_temporaries; ++i) unlink(journal.temporaries[i].data());
  const bool was_signalled = WIFSIGNALED(ending.status);
  const bool is_stopped = (is_interrupted != 0 && (was_signalled || !journal.is_finishing)) ||
                          (was_signalled && std::count(interrupts.begin(), interrupts.end(),
                                                       WTERMSIG(ending.status)) > 0);
  const std::string cause = is_stopped ? "interrupted" : sudden_cause(ending);
  if (cause.empty()) {
    std::fputs(ending.messages.c_str(), stderr);
    return WEXITSTATUS(ending.status);
  }
  if (isatty(STDERR_FILENO) != 0) std::fputs(erase_line, stderr);
  const bool has_no_reader = was_signalled && WTERMSIG(ending.status) == SIGPIPE;
  return (is_stopped && !speaks) || has_no_reader ? failure_status : report_failure(cause);
}

}  // namespace

int report_failure(const std::string& cause) {
  std::fprintf(stderr, "binnacle: %s\n", printable(cause).c_str());
  return failure_status;
}

void begin_finishing() {
  handle_interrupts(SIG_IGN);
  workers_journal->is_finishing = true;
}

int supervise(const Supervision& supervision, const std::function<int(int)>& work) {
  fill_closed_streams();
  void* const shared =
      mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED);
  auto* const journal = new (shared) Journal;
  std::array<int, 2> messages{};
  require(pipe(messages.data()) == 0);
  std::signal(SIGCHLD, SIG_DFL);
  handle_interrupts([](int) { is_interrupted = 1; });

  [[maybe_unused]] const pid_t supervisor = getpid();
  const pid_t worker = fork();
  require(worker >= 0);
  close(messages[worker == 0 ? 0 : 1]);
  if (worker > 0) {
    // The status must tell of the work, even if nobody reads the messages.
    std::signal(SIGPIPE, SIG_IGN);
    return conclude(follow(worker, messages[0], *journal, supervision.has_watchdog), *journal,
                    supervision.speaks);
  }

#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) std::_Exit(failure_status);
#endif
  handle_interrupts(SIG_DFL);
  // A write past the limit on file size then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const int terminal = isatty(STDERR_FILENO) != 0 ? dup(STDERR_FILENO) : -1;
  require(dup2(messages[1], STDERR_FILENO) >= 0);
  workers_journal = journal;
  binnacle::hdf5::set_monitor(journal);
  return work(terminal);
}

}  // namespace cli
