// Between Box and Domain.
#pragma once

#include "binnacle/hdf5/detail/host.hpp"
#include "binnacle/space/detail/curve_cells.hpp"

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

static_assert(finest_level(2) == curve_bits<std::uint64_t, 2> &&
              finest_level(3) == curve_bits<std::uint64_t, 3>);

inline binnacle::detail::CurveCells cells_of(const Domain& domain, Curve curve, int level) {
  return {box_of<3>(domain), domain.dimension, curve, level};
}

}  // namespace binnacle::hdf5::detail
