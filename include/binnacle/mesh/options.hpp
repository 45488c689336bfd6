#pragma once

#include <Kokkos_Core.hpp>

namespace binnacle {

/// How a particle's weight is shared among the samples around it. These are the B-splines of order
/// 0 to 3, and one of order k touches k + 1 samples along each axis.
enum class Scheme {
  nearest_cell,      ///< all to the nearest sample
  cloud_in_cell,     ///< linear
  triangular_cloud,  ///< quadratic
  piecewise_cubic,   ///< cubic
};

/// Where the samples of a field lie along an axis whose cells have the width h.
enum class Centering {
  cell,  ///< sample j is at `lower + (j + 1/2) h`
  node,  ///< sample j is at `lower + j h`; an open axis has one more of them than cells
};

/// The options of deposit, deposit_stencil, interpolate and interpolate_gradient.
struct DepositOptions {
  Scheme scheme = Scheme::cloud_in_cell;
  /// Adds to the result and does not overwrite it.
  bool accumulate = false;
  /// The same particles give the same bits in any order, on any back end. A deposit then rounds
  /// every term to about 2^-59 of its component's largest weight, wherever in the field that one
  /// goes.
  bool reproducible = false;
  /// One per axis. A grid of fewer than three dimensions reads only the first ones.
  Kokkos::Array<Centering, 3> centering{};
  /// Each axis of the field has this many more samples at each end, and particles in those layers
  /// count too. With any ghosts, no axis wraps.
  int ghosts = 0;
};

}  // namespace binnacle
