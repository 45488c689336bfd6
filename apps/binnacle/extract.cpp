#include "commands.hpp"

namespace cli {

void extract(const Arguments& arguments, const Ranks&, Report& report) {
  report.begin("extract");
  const hdf5::Extraction result = hdf5::extract(arguments.input, arguments.output, arguments.region,
                                                arguments.read, write_options(arguments, report));
  report.warn(result.warnings);
  report.note(std::to_string(result.rows_written) + " particles in the region, of " +
              std::to_string(result.rows_read) + " rows read");
}

}  // namespace cli
