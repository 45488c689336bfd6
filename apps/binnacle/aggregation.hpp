// The flags that `cells` and `grid` share.
#pragma once

#include <optional>

#include "command.hpp"

namespace cli {

struct Aggregation {
  explicit Aggregation(CLI::App& flags);

  /// The file for --image, if that is given.
  std::optional<hdf5::BytesWriter> begin_image(const hdf5::File& file, const Output& output,
                                               const Run& run) const;

  /// The end of a line of the report, for so many particles that are in no cell.
  std::string mention_of(std::int64_t left_out) const;

  std::vector<double> region;
  std::vector<std::string> sums;
  std::vector<std::string> means;
  std::string weight;
  std::string image;
};

}  // namespace cli
