#include "hdf5/read/entries.hpp"

#include <cmath>

namespace binnacle::hdf5::detail {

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
    entries[entry.text("path")] = entry.path();
  }
  return entries;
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
