#include "order.hpp"

namespace cli {
namespace {

/// The finest level that has 64 particles a cell on average.
int default_level(const hdf5::Set& set) {
  int level = 0;
  for (std::int64_t cells = set.count / 64; (cells >>= set.dimension) > 0;) ++level;
  return level;
}

}  // namespace

void sort(const Arguments& arguments, Report& report) {
  const hdf5::File file = open_input(arguments, report);
  for (const hdf5::Set& set : file.sets()) {
    require_feasible(set, arguments.level.value_or(0), bytes_to_order);
  }
  report.begin("copy");
  hdf5::Writer writer(file, arguments.output, hdf5::Writer::Contents::everything,
                      write_options(arguments, report));
  const Exec exec;
  for (const hdf5::Set& set : file.sets()) {
    OrderOptions options;
    if (arguments.curve == "hilbert") options.curve = binnacle::Curve::hilbert;
    options.level = arguments.level.value_or(default_level(set));
    const Numbers permutation = find_order(exec, file, set, options, writer, report).permutation;
    report.begin("write");
    hdf5::write_rows(exec, writer, set, permutation);
  }
  report.warn(writer.commit());
}

}  // namespace cli
