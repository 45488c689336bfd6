#include <clocale>
#include <iostream>
#include <string_view>

#include "run.hpp"
#include "supervisor.hpp"

namespace {

constexpr int usage_status = 2;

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
  cli::Launch launch = cli::find_launch();
  if (own.size() == 1 && !for_kokkos.empty()) {
    if (launch.leads) cli::pass_to_kokkos(for_kokkos);
    return 0;
  }

  CLI::App app("Sorts the particles of HDF5 files along a curve, and adds them up per cell.",
               "binnacle");
  app.set_version_flag("--version", "binnacle " BINNACLE_VERSION);
  bool is_quiet = false;
  bool has_no_watchdog = false;
  app.add_flag("-q,--quiet", is_quiet, "Print only warnings and errors");
  app.add_flag("--no-watchdog", has_no_watchdog,
               "Never stop HDF5 when it seems to be caught in a loop");
  app.require_subcommand(0, 1);
  const std::unique_ptr<cli::Command> commands[] = {
      cli::generate_command(app), cli::info_command(app), cli::sort_command(app),
      cli::cells_command(app),    cli::grid_command(app), cli::extract_command(app)};
  app.footer(
      "Examples:\n"
      "  binnacle generate sphere.hdf5 --model plummer -n 1000000\n"
      "  binnacle info sphere.hdf5\n"
      "  binnacle sort sphere.hdf5 sorted.hdf5\n"
      "  binnacle cells sorted.hdf5 cells.hdf5 --level 9 --image density.png\n"
      "  binnacle grid sphere.hdf5 core.vtkhdf --cells 128 --region=-2,2,-2,2,-2,2\n"
      "  binnacle extract sorted.hdf5 core.hdf5 --region=-1,1,-1,1,-1,1\n\n"
      "Each command has a --help. Flags that start with --kokkos- go to Kokkos.");

  const cli::Command* command = nullptr;
  try {
    app.parse(static_cast<int>(own.size()), own.data());
    for (const auto& each : commands) {
      if (each->is_chosen()) command = each.get();
    }
    if (command == nullptr) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    return launch.leads ? app.exit(request) : 0;
  } catch (const CLI::ParseError& error) {
    if (!launch.leads) return 0;
    std::cerr << "binnacle: " << cli::printable(error.what()) << " (see --help)\n";
    return usage_status;
  }

  if (!command->is_shared()) {
    if (!launch.leads) return 0;
    launch.has_peers = false;
  }
  return cli::supervise({launch.leads, !has_no_watchdog}, [&](int terminal) {
    return cli::run(*command, for_kokkos, launch, is_quiet || command->is_quiet(), terminal);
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
