// Between Box and Domain.
#pragma once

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

}  // namespace binnacle::hdf5::detail
