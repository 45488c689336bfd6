#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "binnacle/hdf5/file.hpp"
#include "binnacle/hdf5/writer.hpp"
#include "report.hpp"

namespace cli {

namespace hdf5 = binnacle::hdf5;

class Ranks;

/// What the command line asks for. Each command reads its own part.
struct Arguments {
  void (*command)(const Arguments&, const Ranks&, Report&) = nullptr;
  std::string input;
  std::string output;
  hdf5::ReadOptions read;
  bool force = false;
  bool quiet = false;
  bool no_watchdog = false;

  std::string model;
  std::int64_t count = 0;
  std::uint64_t seed = 1;

  bool json = false;

  std::string curve = "morton";
  std::optional<int> level;
  std::vector<std::string> sums;
  std::vector<std::string> means;
  std::string image;

  std::vector<double> region;
};

/// The exit status if parsing has ended the run, as help and bad usage do.
std::optional<int> parse(const std::vector<const char*>& words, Arguments& arguments,
                         std::ostream& out, std::ostream& errors);

void generate(const Arguments& arguments, const Ranks& ranks, Report& report);
void info(const Arguments& arguments, const Ranks& ranks, Report& report);
void sort(const Arguments& arguments, const Ranks& ranks, Report& report);
void cells(const Arguments& arguments, const Ranks& ranks, Report& report);
void extract(const Arguments& arguments, const Ranks& ranks, Report& report);

inline hdf5::WriteOptions write_options(const Arguments& arguments, Report& report) {
  return {arguments.force, [&report](double share) { report.progress(share); }};
}

inline hdf5::File open_input(const Arguments& arguments, Report& report) {
  report.begin("open");
  hdf5::File file(arguments.input, arguments.read);
  report.warn(file.warnings());
  return file;
}

}  // namespace cli
