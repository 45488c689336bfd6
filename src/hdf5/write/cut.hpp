// Which rows an extract takes, and which cells points are in. No other part of a copy needs Kokkos.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hdf5/read/input.hpp"
#include "hdf5/write/datasets.hpp"

namespace binnacle::hdf5::detail {

inline Indices table_of(const std::vector<std::uint64_t>& numbers) {
  return {numbers.data(), static_cast<std::int64_t>(numbers.size())};
}

/// The occupied cells of a set; `offsets` has one more entry than `keys`.
struct OccupiedCells {
  std::vector<std::uint64_t> keys;
  std::vector<std::uint64_t> offsets = {0};
};

/// What is taken from one set.
struct Cut {
  std::vector<Rows> spans;
  std::vector<std::uint64_t> picks;
  std::optional<CellGrid> grid;  ///< none if the set is not sorted
  OccupiedCells cells;

  Selection selection() const { return {spans, table_of(picks), /*ascends=*/true}; }
};

/// Finds the set's particles in the options' region or sphere. `entry` is the set's group under
/// /binnacle, if it has one.
Cut cut_set(Input& input, const Set& set, const std::optional<Node>& entry,
            const ExtractOptions& options);

/// The key of the cell that holds a finite point.
std::uint64_t key_in(const CellGrid& grid, const double* point);

/// Gives each of `count` points of a 3-D grid the number (i * sides[1] + j) * sides[2] + k of its
/// cell (i, j, k), or -1 if it is not finite.
void number_cells(const CellGrid& grid, const std::array<std::int32_t, 3>& sides,
                  const double* points, std::int64_t count, std::int64_t* numbers);

}  // namespace binnacle::hdf5::detail
