#include "hdf5/write/entry.hpp"

#include "hdf5/read/entries.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {

void create_index(hid_t file) {
  write_number(create_group(file, "binnacle"), "format_version", format_version);
  create_group(file, "binnacle/sets");
}

std::string entry_path(std::size_t number) { return "binnacle/sets/" + std::to_string(number); }

void write_box(hid_t group, const Domain& box) {
  const int axes = box.dimension;
  write_numbers(group, "lower", std::vector<double>(box.lower.begin(), box.lower.begin() + axes));
  write_numbers(group, "upper", std::vector<double>(box.upper.begin(), box.upper.begin() + axes));
  write_numbers(group, "periodic",
                std::vector<std::uint8_t>(box.periodic.begin(), box.periodic.begin() + axes));
}

void write_time(hid_t group, const Set& set) {
  if (set.time) write_number(group, "time", *set.time);
  if (set.step_number) write_number(group, "step", *set.step_number);
  if (set.frame) write_number(group, "frame", *set.frame);
}

Entry::Entry(hid_t file, std::size_t number, const Set& set)
    : file_(file), path_(entry_path(number)) {
  const Handle group = create_group(file_, path_);
  write_text(group, "path", set.path);
  write_text(group, "positions", set.role(Role::positions).name);
  write_time(group, set);
  if (set.particle_axis) write_number<std::int32_t>(group, "particle_axis", *set.particle_axis);
}

void Entry::begin_cells(const CellGrid& grid, std::int64_t num_cells) {
  const Handle group = create_group(file_, path_);
  write_box(group, grid.domain);
  write_text(group, "curve", grid.hilbert ? "hilbert" : "morton");
  write_number<std::int32_t>(group, "level", grid.level);
  num_cells_ = num_cells;
}

bool Entry::has_cells(const std::string& name) const {
  // It fails if a group on the way is missing.
  return H5Lexists(file_, (path_ + "/cells/" + name).c_str(), H5P_DEFAULT) > 0;
}

void Entry::write_cell_rows(const std::string& name, const CellValues& values,
                            std::int64_t first_cell) const {
  const auto write = [&](auto table) {
    write_table_rows(file_, path_ + "/cells/" + name, num_cells_, table, first_cell);
  };
  std::visit(write, values);
}

}  // namespace binnacle::hdf5::detail
