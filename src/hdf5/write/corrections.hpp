// Numbers in a copy that the moving of rows has made false.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {

/// Sets the counter, if the object at `path` has it, and widens an attribute that is too narrow.
void set_counter(hid_t file, const std::string& path, const Counter& counter, std::uint64_t count);

/// Replaces each row number in a dataset by `new_rows` of it. Other values are fill, and stay.
void renumber(hid_t file, const std::string& path, const std::vector<std::int64_t>& new_rows);

}  // namespace binnacle::hdf5::detail
