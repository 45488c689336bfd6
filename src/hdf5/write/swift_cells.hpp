// SWIFT's group /Cells, by which its readers find the rows of a region. It is one grid for all the
// particle types, and gives each type's first row and number of rows in every cell.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {

/// A particle type as a copy has it.
struct CopiedType {
  const SetLayout* set = nullptr;
  std::int64_t rows = 0;
  std::function<void(Rows, double*)> read_coordinates;
  std::optional<CellGrid> grid;  ///< that of its index, if it has one of these coordinates
  /// The ascending rows of the input that an extract took; null in any other copy.
  const std::vector<std::uint64_t>* taken = nullptr;
};

/// Writes /Cells. An extract keeps the input's grid, since it keeps the order of the rows. Any
/// other copy gets the index's cells, or coarser ones if the rows are not in the order of those.
void write_swift_cells(hid_t file, const Layout& layout, const std::vector<CopiedType>& types,
                       std::vector<std::string>& warnings);

}  // namespace binnacle::hdf5::detail
