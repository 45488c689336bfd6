#include "hdf5/grid/plan.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <tuple>

#include "hdf5/base/text.hpp"
#include "hdf5/sets/choices.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// A field's name with the punctuation replaced, since each reader of grids forbids some of it.
std::string plain_name(std::string name) {
  const auto is_punctuation = [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; };
  std::replace_if(name.begin(), name.end(), is_punctuation, '_');
  return name;
}

bool any(const std::vector<bool>& flags) {
  return std::find(flags.begin(), flags.end(), true) != flags.end();
}

}  // namespace

GridPlan::GridPlan(const File& file, const GriddingOptions& options) {
  choose_sets(file);
  choose_cells(options.cells);
  check_region(sets.front(), options.region, "GriddingOptions::region");
  if (options.scheme < Scheme::nearest_cell || options.scheme > Scheme::piecewise_cubic)
    throw Error("GriddingOptions::scheme is none of the schemes");
  if (!options.weight.empty()) {
    if (options.means.empty())
      throw Error("GriddingOptions::weight is for means, and there are none");
    weight = weight_of(sets, options.weight);
  }

  const std::size_t ones = place_of({{}, 0, false, std::vector<bool>(sets.size(), true)});
  quantities.push_back({"count", "number of particles", GridQuantity::Kind::total, ones});
  add_masses();
  for (const auto& field : std::set(options.sums.begin(), options.sums.end()))
    add_field(field, /*is_mean=*/false);
  for (const auto& field : std::set(options.means.begin(), options.means.end()))
    add_field(field, /*is_mean=*/true);
}

std::vector<std::string> GridPlan::names() const {
  std::vector<std::string> names(quantities.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = quantities[i].name;
  return names;
}

std::vector<int> GridPlan::long_axes() const {
  std::vector<int> axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

void GridPlan::choose_sets(const File& file) {
  const std::vector<Set>& all = file.sets();
  const auto priority = [](const Set& set) { return std::pair(set.count > 0, set.step); };
  const Set& last = *std::max_element(all.begin(), all.end(), [&](const Set& a, const Set& b) {
    return priority(a) < priority(b);
  });
  std::set<std::int64_t> steps;
  for (const Set& set : all) {
    if (set.count > 0) steps.insert(set.step);
    if (set.count == 0 || set.step != last.step) continue;
    if (set.axes != last.axes) {
      throw Error(last.path + " has the axes " + last.axes + " and " + set.path + " has " +
                  set.axes + ", so they cannot share a grid: choose with ReadOptions::sets");
    }
    sets.push_back(set);
  }
  if (sets.empty()) sets.push_back(last);
  if (steps.size() > 1) {
    warnings.push_back("the grid holds only the last of " + std::to_string(steps.size()) +
                       " steps, that of " + last.path + "; ReadOptions::frame chooses one");
  }
}

void GridPlan::choose_cells(const std::vector<int>& list) {
  const Set& set = sets.front();
  const std::size_t size = list.size();
  if (size != 1 && size != 3 && size != set.axes.size()) {
    throw Error(set.path + " has the axes " + set.axes +
                ", so GriddingOptions::cells takes one number, or one per axis");
  }
  if (*std::min_element(list.begin(), list.end()) < 1)
    throw Error("GriddingOptions::cells needs at least one cell per axis");
  if (size == 3) std::copy(list.begin(), list.end(), cells.begin());
  for (std::size_t axis = 0; size != 3 && axis < set.axes.size(); ++axis)
    cells[set.axes[axis] - 'x'] = list[size == 1 ? 0 : axis];
  for (const char letter : {'x', 'y', 'z'}) {
    if (cells[letter - 'x'] > 1 && set.axes.find(letter) == std::string::npos)
      throw Error(set.path + " has no axis " + letter +
                  ", so GriddingOptions::cells needs 1 there");
  }
}

void GridPlan::add_masses() {
  const std::vector<bool> has_set = sets_with(Role::mass, "masses");
  if (!any(has_set)) {
    warnings.emplace_back(
        "there are no masses, so the grid has no mass and no density: give ReadOptions::mass");
    return;
  }
  const std::size_t masses = place_of({Role::mass, 0, false, has_set});
  quantities.push_back({"mass", "mass", GridQuantity::Kind::total, masses});
  quantities.push_back({"density", "mass per volume", GridQuantity::Kind::density, masses});
}

void GridPlan::add_field(const std::string& field, bool is_mean) {
  const std::vector<bool> has_set = sets_with(field, "numeric field " + field);
  if (!any(has_set))
    throw Error("no set has a numeric field " + field + "; binnacle info lists the fields");
  const bool is_weighted = is_mean && weight;
  std::int64_t components = 0;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (!has_set[i]) continue;
    if (components > 0 && components != components_of(sets[i], field))
      throw Error("the sets differ in the components of " + field + ": give ReadOptions::sets");
    components = components_of(sets[i], field);
    if (is_weighted) check_weight(sets[i], *weight, "GriddingOptions::weight");
  }

  GridQuantity quantity;
  if (is_mean) {
    quantity.kind = GridQuantity::Kind::mean;
    quantity.particles = place_of({{}, 0, false, has_set});
    quantity.weights = place_of({weight, 0, false, has_set});
  }
  const std::string kind = is_mean ? "mean" : "sum";
  const std::string description = (is_weighted ? "weighted " : "") + kind + " of " + field;
  for (std::int64_t c = 0; c < components; ++c) {
    const auto number = [&](const char* lead) {
      return components > 1 ? lead + std::to_string(c) : "";
    };
    quantity.name = kind + "_" + plain_name(field) + number("_");
    quantity.description = description + number(", component ");
    quantity.amount = place_of({field, c, is_weighted, has_set});
    for (const GridQuantity& other : quantities) {
      if (other.name != quantity.name) continue;
      throw Error("the " + other.description + " and the " + quantity.description +
                  " would both be named " + quantity.name);
    }
    quantities.push_back(quantity);
  }
}

std::size_t GridPlan::place_of(const Amount& amount) {
  const auto parts = [](const Amount& of) {
    return std::tie(of.what, of.component, of.is_weighted, of.has_set);
  };
  for (std::size_t place = 0; place < amounts.size(); ++place) {
    if (parts(amounts[place]) == parts(amount)) return place;
  }
  amounts.push_back(amount);
  return amounts.size() - 1;
}

std::vector<bool> GridPlan::sets_with(const Selector& what, const std::string& lack) {
  std::vector<bool> has_set;
  std::vector<std::string> others;
  for (const Set& set : sets) {
    has_set.push_back(components_of(set, what) > 0);
    if (!has_set.back()) others.push_back(set.path);
  }
  const std::string warning = listing(others) + (others.size() > 1 ? " have no " : " has no ") +
                              lack + ", so the other sets alone give that";
  if (any(has_set) && !others.empty() && std::count(warnings.begin(), warnings.end(), warning) == 0)
    warnings.push_back(warning);
  return has_set;
}

}  // namespace binnacle::hdf5::detail
