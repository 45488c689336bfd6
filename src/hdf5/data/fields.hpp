// The quantities that a dataset holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdf5/data/quantity.hpp"

namespace binnacle::hdf5::detail {

/// What one value of a datatype holds: a single field without a name, or the members of a compound.
/// A member of a member is named outer/inner. One that consists of x, y and perhaps z is also a
/// vector under its own name.
std::vector<Field> fields_in(hid_t type);

/// The same fields of a whole array, with `name` before their names. If `frame_axis` is given, they
/// are those of one frame.
std::vector<Quantity> quantities_of(const ArrayPtr& array, const std::string& name,
                                    std::optional<int> frame_axis = std::nullopt,
                                    std::int64_t frame = 0);

/// One component of a quantity.
Quantity component_of(const Quantity& quantity, std::int64_t component, const std::string& name);

}  // namespace binnacle::hdf5::detail
