// The copy of everything in a file but the rows that move.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/formats/layout.hpp"
#include "hdf5/write/fields.hpp"
#include "hdf5/write/places.hpp"

namespace binnacle::hdf5::detail {

struct CopyPlan {
  /// For each set of the layout, its rows in the copy; none if it is copied as it is.
  std::vector<std::optional<std::int64_t>> rows;
  std::vector<std::string> left_out;
  std::vector<std::string> edited;  ///< objects that will be written to, and so must be local
  FieldChoice fields;
};

/// An empty dataset in the copy that waits for an array's rows.
struct Target {
  ArrayPtr array;
  std::string path;
};

/// Copies the layout's files into one, and returns the targets of each set.
std::vector<std::vector<Target>> copy_tree(const Layout& layout, const CopyPlan& plan, hid_t copy,
                                           Places& places, std::vector<std::string>& warnings);

}  // namespace binnacle::hdf5::detail
