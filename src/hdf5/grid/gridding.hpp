// What stands behind a GriddedSets.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "hdf5/grid/plan.hpp"

namespace binnacle::hdf5::detail {

struct Gridding {
  GridPlan plan;
  GriddingOptions options;
  Domain domain = {};
  std::int64_t deposited = 0;
  std::int64_t left_out = 0;
  /// Indexed by the amount, and then by z, y and x.
  Kokkos::View<double****, Kokkos::LayoutRight, Kokkos::HostSpace> totals = {};

  static GriddedSets result(Gridding state) {
    return GriddedSets(std::make_shared<const Gridding>(std::move(state)));
  }
  static const Gridding& of(const GriddedSets& grid) { return *grid.state_; }
};

}  // namespace binnacle::hdf5::detail
