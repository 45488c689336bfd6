// The group /binnacle.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

/// The groups under /binnacle/sets, by the path of the set that each describes. A /binnacle that
/// this version did not write is an Error.
std::map<std::string, std::string> stored_entries(const Node& root);

/// None if the entry has no cell index. A malformed one is an Error.
std::optional<CellGrid> stored_grid(const Node& entry);

/// Makes /binnacle and its group of sets.
void create_index(hid_t file);

std::string entry_path(std::size_t number);
void create_entry(hid_t file, std::size_t number, const Set& set);

/// `offsets` has one more row than `keys`.
void write_entry_cells(hid_t entry, const CellGrid& grid, Indices keys, Indices offsets,
                       bool with_offsets);

}  // namespace binnacle::hdf5::detail
