// What the commands share. Each has a file of its own, in which it declares its flags.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "binnacle/hdf5/hdf5.hpp"
#include "report.hpp"

namespace cli {

namespace hdf5 = binnacle::hdf5;

/// What a command works with while Kokkos is running.
struct Run {
  Report& report;
  const binnacle::mpi::Communicator* ranks;  ///< null unless the ranks of a launcher share the run
  /// The steps that name the finished files. They are taken last, if all else has succeeded.
  std::vector<std::function<void()>>& namings;
};

class Command {
 public:
  Command(CLI::App& app, const std::string& name, const std::string& description,
          const std::string& examples);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  bool is_chosen() const { return flags.parsed(); }
  /// Whether all the ranks of a launcher take part. Otherwise the first works alone.
  virtual bool is_shared() const { return false; }
  /// Whether its output leaves no room for the report.
  virtual bool is_quiet() const { return false; }

  virtual void work(const Run& run) const = 0;

 protected:
  CLI::App& flags;
};

std::unique_ptr<Command> generate_command(CLI::App& app);
std::unique_ptr<Command> info_command(CLI::App& app);
std::unique_ptr<Command> sort_command(CLI::App& app);
std::unique_ptr<Command> cells_command(CLI::App& app);
std::unique_ptr<Command> grid_command(CLI::App& app);
std::unique_ptr<Command> extract_command(CLI::App& app);

/// IN, and the overrides of what it says.
struct Input {
  explicit Input(CLI::App& flags);
  hdf5::File open(const Run& run) const;

  /// Collective. Warns of the particles that --skip-invalid passes over or that lie outside --box.
  /// It reads nothing if the set's positions have been read.
  void warn_of_strays(const Run& run, const hdf5::File& file, const hdf5::Set& set) const;
  /// The same, with a note if the box is taken as periodic although nobody says that it is.
  void report_box(const Run& run, const hdf5::File& file, const hdf5::Set& set) const;

  std::string path;
  hdf5::ReadOptions options;
};

/// OUT and --force.
struct Output {
  explicit Output(CLI::App& flags);
  hdf5::WriteOptions options(const Run& run) const;

  std::string path;
  bool force = false;
};

/// An option that takes one word each time that it is given.
CLI::Option* add_list(CLI::App& flags, const std::string& name, std::vector<std::string>& list,
                      const std::string& type, const std::string& description);

/// An option that takes two bounds per axis, or else one side if it `may_be_side`.
CLI::Option* add_bounds(CLI::App& flags, const std::string& name, std::vector<double>& bounds,
                        bool may_be_side, const std::string& description);

CLI::Option* add_level(CLI::App& flags, hdf5::SetOptions& options, const std::string& description);

/// A progress callback that tells the report.
std::function<void(const std::string&, double)> progress_of(const Run& run);

/// `options`, with the report as their progress callback.
hdf5::SetOptions reporting(hdf5::SetOptions options, const Run& run);

/// The report's line for a set that has been sorted or binned.
std::string summary_of(const hdf5::Set& set, const hdf5::CellIndex& index);

/// A message of the library, with flags in place of the options that it names.
std::string with_flags(std::string message);
std::vector<std::string> with_flags(std::vector<std::string> messages);

}  // namespace cli
