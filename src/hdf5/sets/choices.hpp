// What the options `region` and `weight` mean, for `bin_set` and `grid_sets` alike.
#pragma once

#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "binnacle/space/detail/crop.hpp"

namespace binnacle::hdf5::detail {

using binnacle::detail::Crop;

/// Throws an Error for a region that cannot fit the set, whatever its box. `what` names the option.
void check_region(const Set& set, const std::vector<double>& region, const std::string& what);

/// The part of `domain` that `region` gives, or all of it if that is empty.
Crop crop_of(const Set& set, const Domain& domain, const std::vector<double>& region,
             const std::string& what);

/// The numbers per particle of a field or role, or 0 if the set has no such numbers.
std::int64_t components_of(const Set& set, const Selector& what);

/// What a weight's name stands for in these sets: a field, or the masses. "mass" means the masses
/// unless a set has a field of that name.
Selector weight_of(const std::vector<Set>& sets, const std::string& name);

/// Throws an Error unless the set has one such number per particle.
void check_weight(const Set& set, const Selector& weight, const std::string& what);

}  // namespace binnacle::hdf5::detail
