#include "hdf5/read/entries.hpp"

#include <cmath>

#include "hdf5/base/text.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The links and attributes that a sort gives each group, from /binnacle down to an entry's cells.
const std::set<std::string>& own_names(int depth) {
  static const std::set<std::string> names[] = {
      {"sets", "@format_version"},
      {},
      {"permutation", "cells", "@path", "@frame", "@lower", "@upper", "@periodic", "@curve",
       "@level", "@particle_axis", "@time", "@step", "@positions"},
      {"key", "count", "offset"}};
  return names[depth];
}

void find_additions(const Node& object, int depth, const std::set<std::string>& skipped,
                    std::vector<std::string>& found) {
  constexpr int depth_of_sets = 1;
  constexpr int depth_of_cells = 3;
  const auto is_own = [&](const std::string& name) {
    return object.is_group() && depth <= depth_of_cells && own_names(depth).count(name) > 0;
  };
  for (const std::string& name : object.attribute_names()) {
    if (!is_own("@" + name)) found.push_back(object.path() + "@" + name);
  }
  for (const Link& link : object.links()) {
    const std::string path = join(object.path(), link.name);
    if (skipped.count(path) > 0) continue;
    const auto child = link.type == H5L_TYPE_HARD ? object.find(link.name) : std::nullopt;
    if (child && (depth == depth_of_sets ? child->has("path") : is_own(link.name))) {
      find_additions(*child, depth + 1, skipped, found);
    } else {
      found.push_back(path);
    }
  }
}

}  // namespace

std::map<std::string, std::string> stored_entries(const Node& root) {
  std::map<std::string, std::string> entries;
  const auto index = root.find("binnacle");
  if (!index) return entries;
  if (index->number("format_version", 0) != format_version) {
    throw Error(root.file() + " has a /binnacle whose format_version is not " +
                std::to_string(format_version));
  }
  const auto sets = index->find("sets");
  for (const Link& link : sets ? sets->links() : std::vector<Link>()) {
    const Node entry = sets->at(link.name);
    if (entry.has("path")) entries[entry.text("path")] = entry.path();
  }
  return entries;
}

std::map<std::string, int> stored_particle_axes(const Node& root) {
  std::map<std::string, int> axes;
  const auto index = root.find("binnacle");
  if (!index || index->number("format_version", 0) != format_version) return axes;
  for (const auto& [set, entry] : stored_entries(root)) {
    const double axis = root.at(entry).number("particle_axis", -1);
    if (axis >= 0 && axis < H5S_MAX_RANK) axes[set] = static_cast<int>(axis);
  }
  return axes;
}

std::vector<std::string> additions_to_index(const Node& root,
                                            const std::set<std::string>& skipped) {
  std::vector<std::string> found;
  if (const auto index = root.find("binnacle")) find_additions(*index, 0, skipped, found);
  return found;
}

std::optional<CellGrid> stored_grid(const Node& entry) {
  if (!entry.find("cells/offset")) return std::nullopt;
  const auto lower = entry.numbers("lower");
  const auto upper = entry.numbers("upper");
  const auto periodic = entry.numbers("periodic");
  const std::string curve = entry.text("curve");
  const double level = entry.number("level", -1);

  CellGrid grid;
  const int dimension = grid.domain.dimension = static_cast<int>(lower.size());
  bool is_valid = (dimension == 2 || dimension == 3) && upper.size() == lower.size() &&
                  periodic.size() == lower.size() && (curve == "morton" || curve == "hilbert") &&
                  level >= 0 && level <= finest_level(dimension);
  for (int axis = 0; is_valid && axis < dimension; ++axis) {
    grid.domain.lower[axis] = lower[axis];
    grid.domain.upper[axis] = upper[axis];
    grid.domain.periodic[axis] = periodic[axis] != 0 && lower[axis] < upper[axis];
    is_valid =
        std::isfinite(lower[axis]) && std::isfinite(upper[axis]) && lower[axis] <= upper[axis];
  }
  if (!is_valid)
    throw Error("the attributes of " + entry.path() + " are corrupt: sort the file again");
  grid.hilbert = curve == "hilbert";
  grid.level = static_cast<int>(level);
  return grid;
}

}  // namespace binnacle::hdf5::detail
