#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#include "binnacle/hdf5/detail/system.hpp"
#include "commands.hpp"
#include "runtime.hpp"

namespace {

constexpr int failure_status = 1;

[[noreturn]] void end_at_once(std::string_view line) {
  binnacle::hdf5::detail::PendingFile::remove_all();
  const auto say = [](std::string_view text) {
    return write(STDERR_FILENO, text.data(), text.size());
  };
  if (isatty(STDERR_FILENO) != 0) say("\r\033[K");
  say(line);
  _exit(failure_status);
}

void on_interrupt(int) { end_at_once("binnacle: interrupted\n"); }

// HDF5 trusts some of what it reads, and so a damaged file can crash it.
void on_crash(int) { end_at_once("binnacle: crashed; most likely the input file is corrupt\n"); }

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup ignores stays ignored.
    if (std::signal(number, on_interrupt) == SIG_IGN && number == SIGHUP)
      std::signal(number, SIG_IGN);
  }
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) std::signal(number, on_crash);
  // A write past the limit on file size then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

/// Skips the exit handlers: HDF5's crashes on a file that it could not flush.
[[noreturn]] void fail(const std::string& cause) {
  end_at_once("binnacle: " + cli::printable(cause) + "\n");
}

int run(int argc, char** argv) {
  std::vector<const char*> own;
  std::vector<std::string> for_kokkos;
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]).substr(0, 9) == "--kokkos-") {
      for_kokkos.emplace_back(argv[i]);
    } else {
      own.push_back(argv[i]);
    }
  }
  if (own.size() == 1 && !for_kokkos.empty()) {
    cli::with_kokkos(for_kokkos, [](const std::string&) {});
    return 0;
  }

  cli::Arguments arguments;
  if (const auto status = cli::parse(own, arguments)) return *status;
  cli::with_kokkos(for_kokkos, [&](const std::string& back_end) {
    handle_signals();
    cli::Report report(back_end, arguments.quiet || arguments.json);
    arguments.command(arguments, report);
    report.finish();
  });
  if (std::fflush(stdout) != 0) fail(std::string("cannot print: ") + std::strerror(errno));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "");
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    fail("out of memory");
  } catch (const std::exception& error) {
    fail(error.what());
  }
}
