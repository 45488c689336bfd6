// What an earlier run has stored in the group /binnacle.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

constexpr std::int32_t format_version = 1;

/// The groups under /binnacle/sets, by the path of the set that each describes. A /binnacle that
/// this version did not write is an Error.
std::map<std::string, std::string> stored_entries(const Node& root);

/// The particle axes that the entries record, by set. A /binnacle of another version has none.
std::map<std::string, int> stored_particle_axes(const Node& root);

/// What lies under /binnacle that a sort does not write: the paths of objects, and path@name for
/// attributes. The entries whose paths are in `skipped` are not looked at.
std::vector<std::string> additions_to_index(const Node& root, const std::set<std::string>& skipped);

/// None if the entry has no cell index. A malformed one is an Error.
std::optional<CellGrid> stored_grid(const Node& entry);

}  // namespace binnacle::hdf5::detail
