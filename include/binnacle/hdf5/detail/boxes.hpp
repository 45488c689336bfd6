// Between Box and Domain.
#pragma once

#include <cmath>

#include "binnacle/hdf5/file.hpp"
#include "binnacle/space/box.hpp"

namespace binnacle::hdf5::detail {

template <class To, class From>
To with_axes_of(const From& from, int dimension) {
  To to;
  for (int axis = 0; axis < dimension; ++axis) {
    to.lower[axis] = from.lower[axis];
    to.upper[axis] = from.upper[axis];
    to.periodic[axis] = from.periodic[axis];
  }
  return to;
}

template <int D>
Box<D> box_of(const Domain& domain) {
  return with_axes_of<Box<D>>(domain, D);
}

template <int D>
Domain domain_of(const Box<D>& box) {
  auto domain = with_axes_of<Domain>(box, D);
  domain.dimension = D;
  return domain;
}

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
