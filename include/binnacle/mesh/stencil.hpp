#pragma once

#include "binnacle/mesh/detail/field_layout.hpp"
#include "binnacle/mesh/detail/sample_cache.hpp"

namespace binnacle {
namespace detail {
template <class Points, class Source, int D>
struct Deposit;
}

/// What deposit_stencil() gives your function for one particle. It says where the particle is, and
/// adds to the samples around it. It is valid only until your function returns.
///
/// Samples are named by their steps from the cell's own sample. That one lies at the cell's center,
/// or at its lower edge along a node-centered axis. For a particle x in the middle cell:
///
///     cells                     |-----|---x-|-----|
///     steps, Centering::cell      -1     0     1
///     steps, Centering::node   -1     0     1     2
///
/// @tparam D The number of dimensions of the grid.
template <int D>
class Stencil {
 public:
  /// The particle's cell along each axis. In a ghost layer, it is negative or past the last cell.
  Kokkos::Array<int, D> cell;
  /// How far through that cell the particle is along each axis, from 0 to 1.
  Kokkos::Array<double, D> within;

  /// Adds to one component of a sample near the particle. A sample beyond an end of an axis wraps
  /// around if the axis wraps, and is otherwise replaced by the outermost one.
  ///
  /// @param steps The steps from the cell's own sample, along each axis. None may be longer than
  ///   the reach that deposit_stencil() was given. Only a debug build checks that.
  /// @param component The number of the component. Only a debug build checks that it exists.
  /// @param value What to add.
  BINNACLE_INLINE void add(const Kokkos::Array<int, D>& steps, int component, double value) const {
    if (detail::debug_checks && (component < 0 || component >= layout_.components))
      Kokkos::abort("binnacle: a stencil adds to a component that is not there");
    detail::Count at = component * layout_.component_stride;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      if (detail::debug_checks && (steps[axis] < -reach_ || steps[axis] > reach_))
        Kokkos::abort("binnacle: a stencil adds to a sample beyond its reach");
      at += layout_.axes[axis].offset(cell[axis], steps[axis]);
    }
    totals_.add(at, component, value);
  }

  /// Adds `value` to the first or only component of the sample that is `steps` from the cell's own.
  BINNACLE_INLINE void add(const Kokkos::Array<int, D>& steps, double value) const {
    add(steps, 0, value);
  }

 private:
  template <class, class, int>
  friend struct detail::Deposit;

  BINNACLE_INLINE Stencil(const detail::Footing<D>& footing, int reach,
                          const detail::FieldLayout<D>& layout, const detail::AnyTotals& totals)
      : layout_(layout), totals_(totals), reach_(reach) {
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      cell[axis] = footing.anchor[axis];
      within[axis] = footing.within[axis];
    }
  }

  const detail::FieldLayout<D>& layout_;
  detail::AnyTotals totals_;
  int reach_;
};

}  // namespace binnacle
