#include <clocale>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "runtime.hpp"
#include "supervisor.hpp"

namespace {

/// This process's place among those that a launcher has started.
struct Launch {
  bool has_peers = false;
  bool leads = true;
};

/// Asks the environment, because starting MPI takes longer than many whole runs.
Launch find_launch() {
#ifdef BINNACLE_CLI_MPI
  const auto first_of = [](std::initializer_list<const char*> names) -> std::string_view {
    for (const char* name : names) {
      if (const char* value = std::getenv(name)) return value;
    }
    return "";
  };
  const std::string_view rank = first_of({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
  if (!rank.empty()) return {first_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) != "1", rank == "0"};
#endif
  return {};
}

int start(int argc, char** argv) {
  std::vector<const char*> own;
  std::vector<std::string> for_kokkos;
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]).substr(0, 9) == "--kokkos-") {
      for_kokkos.emplace_back(argv[i]);
    } else {
      own.push_back(argv[i]);
    }
  }
  const Launch launch = find_launch();
  if (own.size() == 1 && !for_kokkos.empty()) {
    if (launch.leads) cli::pass_to_kokkos(for_kokkos);
    return 0;
  }

  cli::Arguments arguments;
  std::ostream nowhere(nullptr);
  if (const auto status = cli::parse(own, arguments, launch.leads ? std::cout : nowhere,
                                     launch.leads ? std::cerr : nowhere)) {
    return launch.leads ? *status : 0;
  }
  const bool is_shared = arguments.command == cli::sort || arguments.command == cli::cells;
  if (!launch.leads && !is_shared) return 0;
  return cli::supervise({launch.leads, !arguments.no_watchdog}, [&](int terminal) {
    return cli::run(arguments, for_kokkos, launch.has_peers && is_shared, terminal);
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "");
  try {
    return start(argc, argv);
  } catch (const std::exception& error) {
    return cli::report_failure(error.what());
  }
}
