#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "binnacle/space/detail/curve_cells.hpp"

namespace binnacle::detail {

/// The points within a distance of a centre, with the members of a Region. On a periodic axis the
/// distance is that of the nearest image.
class Sphere {
 public:
  /// `center` has a finite coordinate for each of the leading axes.
  Sphere(const CurveCells& cells, std::vector<double> center, double radius)
      : cells_(cells), center_(std::move(center)), radius_(radius) {}

  const CurveCells& cells() const { return cells_; }

  bool touches(std::uint64_t key) const {
    return is_within([&](int axis) { return gap(axis, cells_.coordinate_of(key, axis)); });
  }

  bool contains(const double* point) const {
    return is_within([&](int axis) { return offset(axis, point[axis]); });
  }

 private:
  template <class Distance>
  bool is_within(const Distance& along) const {
    double square = 0;
    for (int axis = 0; axis < static_cast<int>(center_.size()); ++axis) {
      const double distance = along(axis);
      square += distance * distance;
    }
    return square <= radius_ * radius_;
  }

  /// How far `x`, or its nearest image, is past the centre.
  double offset(int axis, double x) const {
    const double direct = x - center_[axis];
    const double period = cells_.box.upper[axis] - cells_.box.lower[axis];
    const bool is_nearest = !cells_.box.periodic[axis] || 2 * std::abs(direct) <= period;
    return is_nearest ? direct : std::remainder(direct, period);
  }

  /// A lower bound of the distance along `axis` from the centre to the points of a cell.
  double gap(int axis, std::uint32_t cell) const {
    const Box<3>& box = cells_.box;
    const double side = box.upper[axis] - box.lower[axis];
    // Such an axis has all its points in one cell.
    if (!std::isnormal(side) || !std::isfinite(std::ldexp(1 / side, cells_.finest_level())))
      return 0;
    const double past = offset(axis, cells_.middle(axis, cell, cells_.level));
    // The first and the last cell of an open axis also hold the points beyond the box.
    const std::uint32_t last = (std::uint32_t{1} << cells_.level) - 1;
    if (!box.periodic[axis] && cell == (past > 0 ? 0 : last)) return 0;
    // Rounding may put a point slightly outside its cell.
    const double magnitude = std::abs(box.lower[axis]) + std::abs(center_[axis]);
    const double slack = std::ldexp(side, -cells_.finest_level()) + 0x1p-50 * magnitude;
    return std::max(0.0, std::abs(past) - std::ldexp(side, -cells_.level - 1) - slack);
  }

  CurveCells cells_;
  std::vector<double> center_;
  double radius_;
};

}  // namespace binnacle::detail
