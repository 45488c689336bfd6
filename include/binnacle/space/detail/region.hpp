#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "binnacle/space/detail/curve_cells.hpp"

namespace binnacle::detail {

/// A rectangular part of a box, which host code compares with points and with a curve's cells.
class Region {
 public:
  /// Each of the leading axes has an interval [first, second). On a periodic axis `first` may be
  /// the greater, and the region then crosses the edge of the box.
  Region(const CurveCells& cells, const std::vector<std::pair<double, double>>& intervals)
      : cells_(cells) {
    const Box<3>& box = cells.box;
    Box<3> clamping = box;
    clamping.periodic = {};
    for (auto [begin, end] : intervals) {
      const auto axis = static_cast<int>(ranges_.size());
      const double lower = box.lower[axis];
      const double upper = box.upper[axis];
      if (box.periodic[axis]) {
        if (std::isinf(begin)) begin = begin < 0 ? lower : upper;
        if (std::isinf(end)) end = end < 0 ? lower : upper;
        const bool is_whole = end - begin >= upper - lower;
        const auto within = [&](double x) { return x == upper ? x : image_in(box, axis, x); };
        begin = is_whole ? lower : within(begin);
        end = is_whole ? upper : within(end);
      }
      const int finest = cells.finest_level();
      const auto cell = [&](double x) {
        return clamping.quantise(axis, x, finest) >> (finest - cells.level);
      };
      ranges_.push_back({begin, end, cell(begin), cell(std::nextafter(end, -HUGE_VAL))});
    }
  }

  const CurveCells& cells() const { return cells_; }

  /// Whether the cell with this key may hold a point of the region.
  bool touches(std::uint64_t key) const {
    for (int axis = 0; axis < static_cast<int>(ranges_.size()); ++axis) {
      const Range& range = ranges_[axis];
      const std::uint32_t cell = cells_.coordinate_of(key, axis);
      if (!range.holds(cell >= range.first_cell, cell <= range.last_cell)) return false;
    }
    return true;
  }

  /// Whether a finite point, or its image in the box, lies in the region.
  bool contains(const double* point) const {
    const int finest = cells_.finest_level();
    for (int axis = 0; axis < static_cast<int>(ranges_.size()); ++axis) {
      double x = image_in(cells_.box, axis, point[axis]);
      // Rounding may put the image in another cell than the point's key names. The key decides.
      if (x != point[axis]) {
        const std::uint32_t cell = cells_.box.quantise(axis, point[axis], finest);
        if (cell != cells_.box.quantise(axis, x, finest)) x = cells_.middle(axis, cell, finest);
      }
      const Range& range = ranges_[axis];
      if (!range.holds(x >= range.begin, x < range.end)) return false;
    }
    return true;
  }

 private:
  struct Range {
    double begin = 0;
    double end = 0;
    std::uint32_t first_cell = 0;
    std::uint32_t last_cell = 0;

    bool holds(bool is_past_begin, bool is_before_end) const {
      return begin > end ? is_past_begin || is_before_end : is_past_begin && is_before_end;
    }
  };

  CurveCells cells_;
  std::vector<Range> ranges_;
};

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
