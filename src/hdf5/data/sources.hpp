// The other files that an HDF5 file refers to, and where HDF5 finds them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdf5/base/blocks.hpp"
#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

/// One source of a virtual dataset, as the dataset names it. Either name may be a pattern in which
/// %b stands for 0, 1, 2 and so on.
struct Mapping {
  std::string file;
  std::string path;
  /// The part of the virtual dataset that the source lies in.
  Block bounds;

  bool is_pattern() const { return (file + path).find("%b") != std::string::npos; }
};

/// A name from a mapping, with `number` in the place of %b.
std::string with_number(const std::string& name, int number);

/// None if the dataset is not virtual.
std::vector<Mapping> mappings_of(const Node& dataset);

/// The file of one of the dataset's mappings, with `number` in the place of %b; none if it is
/// missing.
std::optional<std::string> source_file(const Node& dataset, const Mapping& mapping, int number = 0);

/// The files of a dataset with external storage. They need not exist.
std::vector<std::string> external_storage_of(const Node& dataset);

/// Throws an Error if `output` is one of `inputs`. If it may be replaced, that also holds for any
/// file that they refer to, at any depth: by a virtual dataset, an external link or external
/// storage.
void require_not_a_source(const std::string& output, bool replace,
                          const std::vector<std::string>& inputs);

}  // namespace binnacle::hdf5::detail
