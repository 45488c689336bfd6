// A rectangular part of a box.
//
// On a periodic axis, points and bounds count by their images in the box, and the part may cross
// the box's edge. Its *frame* is the part in one piece, from the lower bound as it was given:
//
//   box       0 |=====         ========| 25        the bounds are 20 and 27, or 20 and 2
//   frame                   20 |=============| 27      a point at 1 has its place at 26
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "binnacle/space/box.hpp"

namespace binnacle::detail {

class Crop {
 public:
  /// The bounds of one axis. On a periodic axis they are images in the box.
  struct Range {
    double begin = 0;
    double end = 0;

    /// Whether something is in the range, given how it compares with the two bounds.
    BINNACLE_INLINE bool holds(bool is_past_begin, bool is_before_end) const {
      return begin > end ? is_past_begin || is_before_end : is_past_begin && is_before_end;
    }
  };

  Crop() = default;

  /// Each of the leading axes has an interval [first, second), and the others are whole. Bounds may
  /// be infinite. On a periodic axis, `first` may be the greater.
  Crop(const Box<3>& box, const std::vector<std::pair<double, double>>& intervals)
      : box_(box), frame_(box) {
    for (int axis = 0; axis < static_cast<int>(intervals.size()); ++axis) {
      const auto [begin, end] = intervals[axis];
      box.periodic[axis] ? cut_periodic(axis, begin, end) : cut_open(axis, begin, end);
    }
  }

  /// Infinite bounds are replaced by the box's. An axis stays periodic only if it is whole.
  BINNACLE_INLINE const Box<3>& frame() const { return frame_; }

  /// Of an axis that has an interval.
  const Range& range(int axis) const { return ranges_[axis]; }

  /// Whether the part leaves out any coordinate of an axis.
  bool cuts(int axis) const { return is_cut_[axis]; }

  /// Whether a finite coordinate is in the part.
  BINNACLE_INLINE bool holds(int axis, double x) const {
    if (!is_cut_[axis]) return true;
    x = image_in(box_, axis, x);
    return ranges_[axis].holds(x >= ranges_[axis].begin, x < ranges_[axis].end);
  }

  /// Where such a coordinate is in the frame. It is not wrapped if the frame is periodic.
  BINNACLE_INLINE double place(int axis, double x) const {
    if (!is_cut_[axis] || !box_.periodic[axis]) return x;
    x = image_in(box_, axis, x);
    const double period = x < ranges_[axis].begin ? box_.upper[axis] - box_.lower[axis] : 0;
    return x + ((frame_.lower[axis] - ranges_[axis].begin) + period);
  }

 private:
  void cut_open(int axis, double begin, double end) {
    is_cut_[axis] = true;
    ranges_[axis] = {begin, end};
    frame_.lower[axis] = is_finite(begin) ? begin : min(box_.lower[axis], end);
    frame_.upper[axis] = is_finite(end) ? end : max(box_.upper[axis], begin);
  }

  void cut_periodic(int axis, double begin, double end) {
    const double lower = box_.lower[axis];
    const double upper = box_.upper[axis];
    if (!is_finite(begin)) begin = begin < 0 ? lower : upper;
    if (!is_finite(end)) end = end < 0 ? lower : upper;
    // Bounds such as 0.4 and 1.4 are one period apart only to within their rounding.
    const double excess = (end - begin) - (upper - lower);
    const double rounding = 0x1p-50 * max(std::abs(begin), std::abs(end));
    if (begin < end && excess >= -rounding) {
      ranges_[axis] = {lower, upper};
      // Exactly one period shifts the frame, and more than that leaves it alone.
      if (excess > rounding) return;
      frame_.lower[axis] = begin;
      frame_.upper[axis] = end;
      return;
    }
    const auto within = [&](double x) { return x == upper ? x : image_in(box_, axis, x); };
    const Range range = ranges_[axis] = {within(begin), within(end)};
    const double width = range.end - range.begin + (range.begin > range.end ? upper - lower : 0);
    is_cut_[axis] = true;
    frame_.periodic[axis] = false;
    frame_.lower[axis] = begin;
    frame_.upper[axis] = end >= begin ? end : begin + width;
  }

  Box<3> box_;
  Box<3> frame_;
  Range ranges_[3];
  bool is_cut_[3] = {};
};

}  // namespace binnacle::detail
