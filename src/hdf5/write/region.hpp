// A region of space, seen through a cell index.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"

namespace binnacle::hdf5::detail {

class Region {
 public:
  /// [first, second) for each of the leading axes; first > second only on a periodic one.
  Region(const CellGrid& grid, const std::vector<std::pair<double, double>>& intervals);

  /// Whether the cell with this key may hold a point of the region.
  bool touches(std::uint64_t key) const;

  /// `point` has the grid's dimension and is finite, here and in `key_of`.
  bool contains(const double* point) const;
  std::uint64_t key_of(const double* point) const;

 private:
  struct Range {
    double begin = 0;
    double end = 0;
    std::uint32_t first_cell = 0;
    std::uint32_t last_cell = 0;
    bool crosses = false;
  };

  CellGrid grid_;
  int coarser_;  ///< levels between the grid's and the finest
  std::vector<Range> ranges_;
};

}  // namespace binnacle::hdf5::detail
