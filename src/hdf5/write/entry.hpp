// The group /binnacle of a new file.
#pragma once

#include <cstdint>
#include <string>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

/// Makes /binnacle and its group of sets.
void create_index(hid_t file);

std::string entry_path(std::size_t number);

/// The attributes `lower`, `upper` and `periodic`.
void write_box(hid_t group, const Domain& box);

/// Those of the attributes `time`, `step` and `frame` that the set has.
void write_time(hid_t group, const Set& set);

/// The group under /binnacle/sets that describes one set.
class Entry {
 public:
  Entry() = default;
  Entry(hid_t file, std::size_t number, const Set& set);

  std::string permutation_path() const { return path_ + "/permutation"; }

  /// -1 before `begin_cells`.
  std::int64_t num_cells() const { return num_cells_; }
  void begin_cells(const CellGrid& grid, std::int64_t num_cells);
  bool has_cells(const std::string& name) const;
  void write_cell_rows(const std::string& name, const CellValues& values,
                       std::int64_t first_cell) const;

 private:
  hid_t file_ = -1;
  std::string path_;
  std::int64_t num_cells_ = -1;
};

}  // namespace binnacle::hdf5::detail
