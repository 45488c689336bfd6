#include "command.hpp"

#include <string_view>
#include <utility>

namespace cli {

Command::Command(CLI::App& app, const std::string& name, const std::string& description,
                 const std::string& examples)
    : flags(*app.add_subcommand(name, description)) {
  flags.footer("Examples:\n" + examples);
  // Lets --quiet follow the command's name.
  flags.fallthrough();
}

CLI::Option* add_list(CLI::App& flags, const std::string& name, std::vector<std::string>& list,
                      const std::string& type, const std::string& description) {
  return flags.add_option(name, list, description)->allow_extra_args(false)->type_name(type);
}

CLI::Option* add_bounds(CLI::App& flags, const std::string& name, std::vector<double>& bounds,
                        bool may_be_side, const std::string& description) {
  const auto take = [&bounds, name, may_be_side](const std::vector<double>& list) {
    if ((list.size() % 2 != 0 || list.size() > 6) && !(may_be_side && list.size() == 1)) {
      throw CLI::ValidationError(
          name,
          std::string("takes ") + (may_be_side ? "one side, or " : "") + "2 numbers per axis");
    }
    bounds = list;
  };
  return flags.add_option_function<std::vector<double>>(name, take, description)
      ->allow_extra_args(false)
      ->delimiter(',');
}

CLI::Option* add_level(CLI::App& flags, hdf5::SetOptions& options, const std::string& description) {
  return flags.add_option("--level", options.level, description)
      ->check(CLI::Range(0, 31).description(""))
      ->type_name("L");
}

Input::Input(CLI::App& flags) {
  const std::string group = "Overrides of what the file says";
  flags.add_option("IN", path, "A particle file")->required();
  add_list(flags, "--set", options.sets, "PATH", "A set, or a group of sets; may be repeated")
      ->group(group);
  add_list(flags, "--positions", options.positions, "F|X,Y,Z", "An (N, D) field, or one per axis")
      ->delimiter(',')
      ->group(group);
  flags.add_option("--mass", options.mass, "A field, or the mass of every particle")
      ->type_name("F|NUMBER")
      ->group(group);
  add_bounds(flags, "--box", options.box, true, "The box: its side, or each axis's bounds")
      ->type_name("L|X0,X1,...")
      ->group(group);
  const auto set_periodic = [this](const std::string& axes) {
    if (axes != "none" && axes.find_first_not_of("xyz,") != std::string::npos) {
      throw CLI::ValidationError("--periodic", "takes letters of xyz, or none");
    }
    options.periodic = axes == "none" ? "" : axes;
  };
  flags.add_option_function<std::string>("--periodic", set_periodic, "The periodic axes")
      ->type_name("xyz|xy|...|none")
      ->group(group);
  flags.add_option("--frame", options.frame, "The frame or step, from 0; -1 is the last")
      ->type_name("K")
      ->group(group);
  flags
      .add_option("--particle-axis", options.particle_axis,
                  "The positions' axis of particles, from 0")
      ->check(CLI::Range(0, 31).description(""))
      ->type_name("K")
      ->group(group);
  flags.add_flag("--skip-invalid", options.skip_invalid, "Treat non-finite positions as dead")
      ->group(group);
}

hdf5::File Input::open(const Run& run) const {
  run.report.begin("open");
#ifdef BINNACLE_CLI_MPI
  hdf5::File file =
      run.ranks != nullptr ? hdf5::File(*run.ranks, path, options) : hdf5::File(path, options);
#else
  hdf5::File file(path, options);
#endif
  run.report.warn(with_flags(file.warnings()));
  return file;
}

void Input::report_box(const Run& run, const hdf5::File& file, const hdf5::Set& set) const {
  if (const std::string why = file.why_periodic(set); !why.empty()) {
    run.report.note(set.path + ": " + with_flags(why));
  }
  warn_of_strays(run, file, set);
}

void Input::warn_of_strays(const Run& run, const hdf5::File& file, const hdf5::Set& set) const {
  if (options.box.empty() && !options.skip_invalid) return;
  const hdf5::Strays strays = file.strays(set);
  const auto some = [&](std::int64_t count) {
    return set.path + " has " + std::to_string(count) + " of its " + std::to_string(set.count) +
           " particles ";
  };
  if (strays.invalid > 0 && options.skip_invalid) {
    run.report.warn({some(strays.invalid) + "at non-finite positions, and they count as dead"});
  }
  if (strays.outside > 0) {
    run.report.warn({some(strays.outside) +
                     "outside --box, and they are folded into it or put in its edge cells: to "
                     "leave them out, give --region to cells, grid or extract"});
  }
}

Output::Output(CLI::App& flags) {
  flags.add_option("OUT", path, "The file to write")->required();
  flags.add_flag("-f,--force", force, "Replace an existing file");
}

hdf5::WriteOptions Output::options(const Run& run) const {
  return {force, [&run](double share) { run.report.progress(share); },
          [&run](std::function<void()> give_name) { run.namings.push_back(std::move(give_name)); }};
}

std::function<void(const std::string&, double)> progress_of(const Run& run) {
  return [&run](const std::string& phase, double share) {
    run.report.begin(phase);
    if (share > 0) run.report.progress(share);
  };
}

hdf5::SetOptions reporting(hdf5::SetOptions options, const Run& run) {
  options.progress = progress_of(run);
  return options;
}

std::string summary_of(const hdf5::Set& set, const hdf5::CellIndex& index) {
  return set.path + ": " + std::to_string(set.count) + " particles, " +
         std::to_string(index.num_cells) + " occupied cells at level " +
         std::to_string(index.level);
}

std::string with_flags(std::string message) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"ReadOptions::periodic = \"\"", "--periodic none"},
      {"ReadOptions::periodic", "--periodic"},
      {"ReadOptions::sets", "--set"},
      {"ReadOptions::positions", "--positions"},
      {"ReadOptions::mass", "--mass"},
      {"ReadOptions::box", "--box"},
      {"ReadOptions::frame", "--frame"},
      {"ReadOptions::skip_invalid", "--skip-invalid"},
      {"ReadOptions::particle_axis", "--particle-axis"},
      {"WriteOptions::replace", "--force"},
      {"SetOptions::level", "--level"},
      {"SetOptions::region", "--region"},
      {"SetOptions::weight", "--weight"},
      {"GriddingOptions::region", "--region"},
      {"GriddingOptions::cells", "--cells"},
      {"GriddingOptions::weight", "--weight"},
      {"ExtractOptions::region", "--region"},
      {"ExtractOptions::sphere", "--sphere"},
      {"ExtractOptions::fields", "--fields"}};
  for (const auto& [option, flag] : spellings) {
    for (std::size_t at = 0; (at = message.find(option, at)) != std::string::npos;) {
      message.replace(at, option.size(), flag);
    }
  }
  return message;
}

std::vector<std::string> with_flags(std::vector<std::string> messages) {
  for (std::string& message : messages) message = with_flags(message);
  return messages;
}

}  // namespace cli
