#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "binnacle/space/detail/crop.hpp"
#include "binnacle/space/detail/curve_cells.hpp"

namespace binnacle::detail {

/// A rectangular part of a box, which host code compares with points and with a curve's cells.
class Region {
 public:
  /// Each of the leading axes has an interval [first, second). On a periodic axis `first` may be
  /// the greater, and the region then crosses the edge of the box.
  Region(const CurveCells& cells, const std::vector<std::pair<double, double>>& intervals)
      : cells_(cells), crop_(cells.box, intervals) {
    Box<3> clamping = cells.box;
    clamping.periodic = {};
    const int finest = cells.finest_level();
    for (int axis = 0; axis < static_cast<int>(intervals.size()); ++axis) {
      const auto cell = [&](double x) {
        return clamping.quantise(axis, x, finest) >> (finest - cells.level);
      };
      const Crop::Range& range = crop_.range(axis);
      end_cells_.emplace_back(cell(range.begin), cell(std::nextafter(range.end, -HUGE_VAL)));
    }
  }

  const CurveCells& cells() const { return cells_; }

  /// Whether the cell with this key may hold a point of the region.
  bool touches(std::uint64_t key) const {
    for (int axis = 0; axis < static_cast<int>(end_cells_.size()); ++axis) {
      const auto [first, last] = end_cells_[axis];
      const std::uint32_t cell = cells_.coordinate_of(key, axis);
      if (!crop_.range(axis).holds(cell >= first, cell <= last)) return false;
    }
    return true;
  }

  /// Whether a finite point, or its image in the box, lies in the region.
  bool contains(const double* point) const {
    const int finest = cells_.finest_level();
    for (int axis = 0; axis < static_cast<int>(end_cells_.size()); ++axis) {
      double x = image_in(cells_.box, axis, point[axis]);
      // Rounding may put the image in another cell than the point's key names. The key decides.
      if (x != point[axis]) {
        const std::uint32_t cell = cells_.box.quantise(axis, point[axis], finest);
        if (cell != cells_.box.quantise(axis, x, finest)) x = cells_.middle(axis, cell, finest);
      }
      const Crop::Range& range = crop_.range(axis);
      if (!range.holds(x >= range.begin, x < range.end)) return false;
    }
    return true;
  }

 private:
  CurveCells cells_;
  Crop crop_;
  /// The first and the last cell that each interval reaches.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> end_cells_;
};

}  // namespace binnacle::detail
