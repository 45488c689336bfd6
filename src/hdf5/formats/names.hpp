// The names by which positions, velocities and masses are recognised where no standard fixes them.
#pragma once

#include <string>
#include <vector>

#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {

/// One field with all the components, or a field for each.
using Candidate = std::vector<std::string>;

/// Every way to find the role among these fields, in any letter case.
std::vector<Candidate> candidates_for(Role role, const std::vector<Field>& fields);

/// Gives the set the roles that its fields' names show. Positions that can be read in several ways
/// are an Error, unless the request chooses.
void assign_by_names(SetLayout& set, const Request& request);

}  // namespace binnacle::hdf5::detail
