// The vertices of a VTKHDF file. A vertex is a cell that is a list of points: `Connectivity` holds
// all the lists in turn, as row numbers, and `Offsets` says where each list begins.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

/// The datasets in the group of the vertices that `write_vertices` replaces.
std::vector<std::string> vertex_datasets(const std::string& group);

/// Writes the vertices of `source` to the group `copy`, with only the points in the ascending rows
/// `taken`. A vertex that has no point left is dropped. Cells of any other kind are an Error.
void write_vertices(const Node& source, const std::vector<std::uint64_t>& taken, hid_t copy);

}  // namespace binnacle::hdf5::detail
