#include "hdf5/write/index.hpp"

#include <cmath>

#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

constexpr std::int32_t format_version = 1;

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

void create_index(hid_t file) {
  write_number(create_group(file, "binnacle"), "format_version", format_version);
  create_group(file, "binnacle/sets");
}

std::string entry_path(std::size_t number) { return "binnacle/sets/" + std::to_string(number); }

void create_entry(hid_t file, std::size_t number, const Set& set) {
  const Handle entry = create_group(file, entry_path(number));
  write_text(entry, "path", set.path);
  if (set.frame) write_number(entry, "frame", *set.frame);
}

void write_entry_cells(hid_t entry, const CellGrid& grid, Indices keys, Indices offsets,
                       bool with_offsets) {
  const Domain& box = grid.domain;
  const int axes = box.dimension;
  write_numbers(entry, "lower", std::vector<double>(box.lower.begin(), box.lower.begin() + axes));
  write_numbers(entry, "upper", std::vector<double>(box.upper.begin(), box.upper.begin() + axes));
  write_numbers(entry, "periodic",
                std::vector<std::uint8_t>(box.periodic.begin(), box.periodic.begin() + axes));
  write_text(entry, "curve", grid.hilbert ? "hilbert" : "morton");
  write_number<std::int32_t>(entry, "level", grid.level);

  std::vector<std::uint64_t> counts(static_cast<std::size_t>(keys.rows));
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = offsets.data[i + 1] - offsets.data[i];
  write_dataset(entry, "cells/key", keys);
  write_dataset(entry, "cells/count", Indices{counts.data(), keys.rows});
  if (with_offsets) write_dataset(entry, "cells/offset", Indices{offsets.data, keys.rows});
}

}  // namespace binnacle::hdf5::detail
