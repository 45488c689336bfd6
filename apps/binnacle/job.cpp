#include "job.hpp"

namespace cli {
namespace {

/// The leader goes first, so that a file that crashes HDF5 is reported once.
hdf5::File open_on_all(const Arguments& arguments, const Ranks& ranks, Report& report) {
  std::optional<hdf5::File> file;
  ranks.on_leader([&] { file = open_input(arguments, report); });
  ranks.together([&] {
    if (!file) file = open_input(arguments, report);
  });
  return *file;
}

}  // namespace

Job::Job(const Arguments& arguments, const Ranks& all_ranks, Report& its_report)
    : ranks(all_ranks), report(its_report), file(open_on_all(arguments, ranks, report)) {}

void Job::require_feasible(const hdf5::Set& set, int level, double bytes_a_particle) const {
  const int finest = hdf5::detail::finest_level(set.dimension);
  if (level > finest) {
    throw hdf5::Error("--level is at most " + std::to_string(finest) + " for " + set.path +
                      ", which is " + std::to_string(set.dimension) + "-D");
  }
  ranks.together([&] {
    hdf5::detail::require_memory(
        bytes_a_particle * static_cast<double>(ranks.share(set.count).size()),
        set.path + ", with " + std::to_string(set.count) + " particles,");
  });
}

void Job::begin_output(const Arguments& arguments, hdf5::Writer::Contents contents) {
  ranks.on_leader(
      [&] { writer.emplace(file, arguments.output, contents, write_options(arguments, report)); });
}

void Job::commit() {
  report.begin("write");
  ranks.on_leader([&] { report.warn(writer->commit()); });
}

}  // namespace cli
