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

/// The same for components that are numbered from 0 or 1, such as x1, x2, x3. Such names have other
/// uses, so they are a last resort.
std::vector<Candidate> numbered_candidates_for(Role role, const std::vector<Field>& fields);

/// Gives the set the positions that have been found. Several are an Error, unless the request
/// chooses.
void assign_found_positions(SetLayout& set, const std::vector<Candidate>& found,
                            const Request& request);

/// Gives the set each of these two roles if its fields' names show it in just one way.
void assign_mass_and_velocity(SetLayout& set);

/// Gives the set the roles that its fields' names show, by the two calls above.
void assign_by_names(SetLayout& set, const Request& request);

}  // namespace binnacle::hdf5::detail
