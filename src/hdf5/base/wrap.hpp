#pragma once

#include <cmath>

#include "binnacle/space/box.hpp"

namespace binnacle::hdf5::detail {

/// The image of `x` in [lower, upper) if the axis is periodic, and otherwise `x`.
KOKKOS_INLINE_FUNCTION double wrap(const Box<3>& box, int axis, double x) {
  const double lower = box.lower[axis];
  const double upper = box.upper[axis];
  if (!box.periodic[axis] || (lower <= x && x < upper)) return x;
  const double rest = ::fmod(x - lower, upper - lower);
  const double image = (rest < 0 ? upper : lower) + rest;
  return image < upper ? image : ::nextafter(upper, lower);
}

}  // namespace binnacle::hdf5::detail
