#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>

#include "binnacle/core/detail/floats.hpp"
#include "binnacle/core/errors.hpp"

namespace binnacle {
namespace detail {

BINNACLE_APART inline double wrapped(double t, double period) {
  const double rest = is_finite(t) ? ::fmod(::floor(t), period) : 0;
  return rest < 0 ? rest + period : rest;
}

/// One axis of a box, cut into equal cells.
struct Axis {
  double lower;
  double upper;
  double cells;
  /// Cells per unit of length; 0 where that is not finite, which puts everything in cell 0.
  double scale;
  /// Where cell 0 begins. It is 0 with a scale of 0, so that no distance from it is infinite.
  double origin;
  bool periodic;
  /// The bits of the least scaled coordinate that may be outside the box.
  std::uint64_t beyond;

  BINNACLE_INLINE static Axis of(double lower, double upper, bool periodic, double cells) {
    const double scale = cells / (upper - lower);
    const bool has_scale = is_finite(scale) && scale > 0;
    const double end = has_scale ? min(cells, (upper - lower) * scale) : 0;
    return {lower,
            upper,
            cells,
            has_scale ? scale : 0,
            has_scale ? lower : 0,
            periodic,
            bit_cast<std::uint64_t>(end)};
  }

  /// Whether `(x - origin) * scale` is surely inside the box. As integers, the bits of negative
  /// numbers, infinities and NaN are all above those of any positive number, so this takes one
  /// comparison.
  BINNACLE_INLINE bool is_inner(double scaled) const {
    return bit_cast<std::uint64_t>(scaled) < beyond;
  }

  /// Finds the cells of a point that is inside the box on every axis, as nearly all points are, and
  /// otherwise returns false. An axis has up to 2^31 cells.
  template <int D, class Point>
  BINNACLE_INLINE static bool inner_cells(const Axis (&axes)[D], const Point& point,
                                          std::uint32_t (&cell)[D]) {
    double scaled[D];
    bool inner = true;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      scaled[axis] = (point[axis] - axes[axis].origin) * axes[axis].scale;
      inner &= axes[axis].is_inner(scaled[axis]);
    }
    if (!inner) return false;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) cell[axis] = static_cast<int>(scaled[axis]);
    return true;
  }

  BINNACLE_INLINE bool contains(double x) const {
    return is_finite(x) && (periodic || (lower <= x && x <= upper));
  }

  /// The cell of a finite `x`. Outside the box, an open axis clamps and a periodic one wraps.
  BINNACLE_INLINE std::uint32_t cell(double x) const {
    double t = (x - origin) * scale;
    if (periodic && !(lower <= x && x < upper)) t = x == upper ? 0 : wrapped(t, cells);
    // The conversion rounds down.
    t = t > 0 ? t : 0;
    return static_cast<std::uint32_t>(t < cells - 1 ? t : cells - 1);
  }
};

}  // namespace detail

/// An axis-aligned box in 1, 2 or 3 dimensions. Each axis is periodic or *open*, which means that
/// it does not wrap around.
///
/// A call that takes a box requires finite corners, with `lower <= upper` on every axis.
template <int D>
struct Box {
  static_assert(D >= 1 && D <= 3, "binnacle::Box: has 1, 2 or 3 dimensions");
  /// The least coordinate on each axis.
  Kokkos::Array<double, D> lower{};
  /// The greatest coordinate on each axis.
  Kokkos::Array<double, D> upper{};
  /// Whether each axis wraps around. By default, all are open.
  Kokkos::Array<bool, D> periodic{};

  /// Returns the cell of a coordinate along one axis, as curve_keys() finds it.
  ///
  /// The cell is `floor((x - lower) * s)`, where `s = 2^bits / (upper - lower)` in double. It is at
  /// most `2^bits - 1`, and it is 0 if s is not finite. Outside the box, an open axis gives the
  /// nearest cell. A periodic axis wraps, so that `upper` is in cell 0.
  ///
  /// @param axis The axis, from 0 to `D - 1`.
  /// @param x The coordinate, which must be finite.
  /// @param bits The axis is cut into 2^bits equal cells. It is from 0 to 32.
  BINNACLE_INLINE std::uint32_t quantise(int axis, double x, int bits) const {
    const auto cells = static_cast<double>(std::uint64_t{1} << bits);
    return detail::Axis::of(lower[axis], upper[axis], periodic[axis], cells).cell(x);
  }
};

namespace detail {

/// The image of `x` in [lower, upper) if the axis is periodic, and otherwise `x`.
template <int D>
BINNACLE_INLINE double image_in(const Box<D>& box, int axis, double x) {
  const double lower = box.lower[axis];
  const double upper = box.upper[axis];
  if (!box.periodic[axis] || (lower <= x && x < upper)) return x;
  const double rest = ::fmod(x - lower, upper - lower);
  const double image = (rest < 0 ? upper : lower) + rest;
  return image < upper ? image : ::nextafter(upper, lower);
}

template <int D>
void require_valid(const std::string& call, const Box<D>& box) {
  for (int axis = 0; axis < D; ++axis) {
    require(is_finite(box.lower[axis]) && is_finite(box.upper[axis]) &&
                box.lower[axis] <= box.upper[axis],
            call, "axis ", axis, " of the box runs from ", box.lower[axis], " to ", box.upper[axis],
            ", but must be finite and must not run backwards");
  }
}

}  // namespace detail
}  // namespace binnacle
