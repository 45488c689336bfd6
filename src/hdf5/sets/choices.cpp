#include "hdf5/sets/choices.hpp"

#include <algorithm>
#include <cmath>

#include "binnacle/hdf5/detail/boxes.hpp"
#include "hdf5/read/input.hpp"

namespace binnacle::hdf5::detail {

void check_region(const Set& set, const std::vector<double>& region, const std::string& what) {
  if (region.empty()) return;
  const std::vector<Interval> intervals = region_for(set, {true, true, true}, region, what);
  for (std::size_t axis = 0; axis < intervals.size(); ++axis) {
    if (intervals[axis].first == intervals[axis].second)
      throw Error(what + " is empty along " + set.axes[axis]);
  }
}

Crop crop_of(const Set& set, const Domain& domain, const std::vector<double>& region,
             const std::string& what) {
  if (region.empty()) return {box_of<3>(domain), {}};
  const Crop crop(box_of<3>(domain), region_for(set, domain.periodic, region, what));
  for (int axis = 0; axis < static_cast<int>(set.axes.size()); ++axis) {
    if (!std::isfinite(crop.frame().upper[axis] - crop.frame().lower[axis]))
      throw Error(what + " is wider than the largest double along " + set.axes[axis]);
  }
  return crop;
}

std::int64_t components_of(const Set& set, const Selector& what) {
  if (const Role* role = std::get_if<Role>(&what))
    return set.has(*role) ? set.role(*role).components : 0;
  for (const Field& field : set.fields) {
    if (field.name == std::get<std::string>(what)) return field.components;
  }
  return 0;
}

Selector weight_of(const std::vector<Set>& sets, const std::string& name) {
  const auto has_field = [&](const Set& set) { return components_of(set, name) > 0; };
  const auto is_the_mass = [&](const Set& set) { return set.role(Role::mass).name == name; };
  if (std::all_of(sets.begin(), sets.end(), is_the_mass) ||
      (name == "mass" && std::none_of(sets.begin(), sets.end(), has_field))) {
    return Role::mass;
  }
  return name;
}

void check_weight(const Set& set, const Selector& weight, const std::string& what) {
  if (components_of(set, weight) == 1) return;
  const std::string* const name = std::get_if<std::string>(&weight);
  if (name == nullptr) throw Error(set.path + " has no masses for " + what);
  throw Error(set.path + " has no field " + *name + " of one number per particle, for " + what +
              (set.has(Role::mass) ? "; the name `mass` stands for its masses" : ""));
}

}  // namespace binnacle::hdf5::detail
