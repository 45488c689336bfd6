#include <CLI/CLI.hpp>
#include <ostream>

#include "commands.hpp"

namespace cli {
namespace {

constexpr int usage_status = 2;

CLI::App* add_command(CLI::App& app, Arguments& arguments, const std::string& name,
                      const std::string& description, decltype(Arguments::command) run,
                      const std::string& examples) {
  CLI::App* command = app.add_subcommand(name, description);
  command->footer("Examples:\n" + examples);
  command->callback([&arguments, run] { arguments.command = run; });
  // Lets --quiet follow the command's name.
  command->fallthrough();
  return command;
}

/// An option that takes one word each time that it is given.
template <class T>
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<T>& list,
                      const std::string& type, const std::string& description) {
  return command.add_option(name, list, description)->allow_extra_args(false)->type_name(type);
}

void add_input(CLI::App& command, Arguments& arguments) {
  hdf5::ReadOptions& read = arguments.read;
  const std::string group = "Overrides of what the file says";
  command.add_option("IN", arguments.input, "A particle file")->required();
  add_list(command, "--set", read.sets, "PATH", "A set, or a group of sets; may be repeated")
      ->group(group);
  add_list(command, "--positions", read.positions, "F|X,Y,Z", "An (N, D) field, or one an axis")
      ->delimiter(',')
      ->group(group);
  command.add_option("--mass", read.mass, "A field, or the mass of every particle")
      ->type_name("F|NUMBER")
      ->group(group);
  add_list(command, "--box", read.box, "L|X0,X1,...", "The box: its side, or each axis's bounds")
      ->delimiter(',')
      ->group(group);
  const auto set_periodic = [&read](const std::string& axes) {
    if (axes != "none" && axes.find_first_not_of("xyz,") != std::string::npos) {
      throw CLI::ValidationError("--periodic", "takes letters of xyz, or none");
    }
    read.periodic = axes == "none" ? "" : axes;
  };
  command.add_option_function<std::string>("--periodic", set_periodic, "The periodic axes")
      ->type_name("xyz|xy|...|none")
      ->group(group);
  command.add_option("--frame", read.frame, "The frame or step, from 0; -1 is the last")
      ->type_name("K")
      ->group(group);
}

void add_output(CLI::App& command, Arguments& arguments) {
  command.add_option("OUT", arguments.output, "The file to write")->required();
  command.add_flag("-f,--force", arguments.force, "Replace an existing file");
}

CLI::Option* add_level(CLI::App& command, Arguments& arguments, const std::string& description) {
  return command.add_option("--level", arguments.level, description)
      ->check(CLI::Range(0, 31).description(""))
      ->type_name("L");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      add_command(app, arguments, "generate", "Write a GADGET-style snapshot of a model", generate,
                  "  binnacle generate sphere.hdf5 --model plummer -n 1000000");
  add_output(*command, arguments);
  command->add_option("--model", arguments.model, "The distribution")
      ->required()
      ->check(CLI::IsMember({"plummer", "uniform", "clumps"}));
  command->add_option("-n", arguments.count, "The number of particles, up to 2^48")
      ->required()
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 48).description(""));
  command->add_option("--seed", arguments.seed, "Equal seeds give equal files (default 1)");

  command = add_command(app, arguments, "info", "Show a file's sets, counts, box and fields", info,
                        "  binnacle info snap_010.0.hdf5\n"
                        "  binnacle info table.h5 --positions px,py,pz --json");
  add_input(*command, arguments);
  command->add_flag("--json", arguments.json, "Write JSON");

  command = add_command(app, arguments, "sort", "Copy a file, with its rows in curve order", sort,
                        "  binnacle sort snap.hdf5 sorted.hdf5\n"
                        "  binnacle sort run.h5md sorted.h5md --curve hilbert --frame 0");
  add_input(*command, arguments);
  add_output(*command, arguments);
  command->add_option("--curve", arguments.curve, "The curve (default morton)")
      ->check(CLI::IsMember({"morton", "hilbert"}));
  add_level(*command, arguments, "The index has 2^L cells an axis (default: 64 particles a cell)");

  command = add_command(app, arguments, "cells", "Add the particles up per cell", cells,
                        "  binnacle cells snap.hdf5 cells.hdf5 --level 8 --image density.png\n"
                        "  binnacle cells snap.hdf5 gas.hdf5 --level 5 --set /PartType0 --mean "
                        "Density");
  add_input(*command, arguments);
  add_output(*command, arguments);
  add_level(*command, arguments, "The box is cut into 2^L cells an axis")->required();
  add_list(*command, "--sum", arguments.sums, "F", "Add a field's sum; may be repeated");
  add_list(*command, "--mean", arguments.means, "F", "Add a field's mean; may be repeated");
  command->add_option("--image", arguments.image, "Draw the projected density")->type_name("PNG");

  command = add_command(app, arguments, "extract",
                        "Copy the particles of a region out of a sorted file", extract,
                        "  binnacle extract sorted.hdf5 core.hdf5 --region=-1,1,-1,1,-1,1\n"
                        "  binnacle extract sorted.hdf5 edge.hdf5 --region 0.9,0.1,0,1,0,1");
  add_input(*command, arguments);
  add_output(*command, arguments);
  add_list(*command, "--region", arguments.region, "X0,X1,Y0,Y1,Z0,Z1",
           "[X0, X1) on each axis; X0 > X1 crosses a periodic edge")
      ->delimiter(',')
      ->required();
}

void check_counts(const Arguments& arguments) {
  const auto is_pairs = [](const std::vector<double>& list) {
    return list.size() % 2 == 0 && list.size() <= 6;
  };
  if (!is_pairs(arguments.region))
    throw CLI::ValidationError("--region", "takes 2 numbers an axis");
  if (!is_pairs(arguments.read.box) && arguments.read.box.size() != 1) {
    throw CLI::ValidationError("--box", "takes one side, or 2 numbers an axis");
  }
}

}  // namespace

std::optional<int> parse(const std::vector<const char*>& words, Arguments& arguments,
                         std::ostream& out, std::ostream& errors) {
  CLI::App app("Sorts the particles of HDF5 files along a curve, and adds them up per cell.",
               "binnacle");
  app.set_version_flag("--version", "binnacle " BINNACLE_VERSION);
  app.add_flag("-q,--quiet", arguments.quiet, "Print only warnings and errors");
  app.add_flag("--no-watchdog", arguments.no_watchdog,
               "Never stop HDF5 when it seems to be caught in a loop");
  app.require_subcommand(0, 1);
  add_commands(app, arguments);
  app.footer(
      "Examples:\n"
      "  binnacle generate sphere.hdf5 --model plummer -n 1000000\n"
      "  binnacle info sphere.hdf5\n"
      "  binnacle sort sphere.hdf5 sorted.hdf5\n"
      "  binnacle cells sorted.hdf5 cells.hdf5 --level 9 --image density.png\n"
      "  binnacle extract sorted.hdf5 core.hdf5 --region=-1,1,-1,1,-1,1\n\n"
      "Each command has a --help. Flags that start with --kokkos- go to Kokkos.");
  try {
    app.parse(static_cast<int>(words.size()), words.data());
    if (arguments.command == nullptr) throw CLI::RequiredError("A command");
    check_counts(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request, out, errors);
  } catch (const CLI::ParseError& error) {
    errors << "binnacle: " << printable(error.what()) << " (see --help)\n";
    return usage_status;
  }
  return std::nullopt;
}

}  // namespace cli
