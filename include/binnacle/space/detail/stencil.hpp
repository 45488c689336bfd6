// The cells that a particle's weight goes to.
#pragma once

#include "binnacle/space/grid.hpp"
#include "binnacle/space/scheme.hpp"

namespace binnacle::detail {

/// On each axis, the weight is shared between cell `first`, which may be -1, and the next.
template <int D>
struct Stencil {
  static constexpr int corners = 1 << D;
  int first[D];
  double next_share[D];

  /// Bit D - 1 - axis of a corner says whether it is in the next cell on that axis.
  BINNACLE_INLINE static int step(int corner, int axis) { return corner >> (D - 1 - axis) & 1; }

  BINNACLE_INLINE double share(int corner, double weight) const {
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis)
      weight *= step(corner, axis) != 0 ? next_share[axis] : 1 - next_share[axis];
    return weight;
  }
};

template <int D>
class Stencils {
 public:
  Stencils(const Grid<D>& grid, Scheme scheme) : cloud_(scheme == Scheme::cloud_in_cell) {
    for (int axis = 0; axis < D; ++axis) {
      const Box<D>& box = grid.box();
      cells_[axis] = grid.cells()[axis];
      axes_[axis] = Axis::of(box.lower[axis], box.upper[axis], box.periodic[axis], cells_[axis]);
    }
  }

  /// The corners that get weight: the first, or all.
  BINNACLE_INLINE int corners() const { return cloud_ ? Stencil<D>::corners : 1; }
  BINNACLE_INLINE int halo() const { return cloud_ ? 1 : 0; }

  /// False for a stray point.
  BINNACLE_INLINE bool find(const Point<D>& point, Stencil<D>& stencil) const {
    bool inside = true;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const Axis::Place place = axes_[axis].place_of(point[axis]);
      inside &= place.contained;
      const int cell = place.cell;
      const double within = cloud_ ? place.within : 0.5;
      stencil.first[axis] = within < 0.5 ? cell - 1 : cell;
      stencil.next_share[axis] = within < 0.5 ? within + 0.5 : within - 0.5;
    }
    return inside;
  }

  /// A cell index that is at most one extent outside the grid, wrapped or moved to the edge.
  BINNACLE_INLINE int inside(int axis, Count index) const {
    const int cells = cells_[axis];
    const bool periodic = axes_[axis].periodic;
    if (index < 0) return periodic ? static_cast<int>(index + cells) : 0;
    if (index >= cells) return periodic ? static_cast<int>(index - cells) : cells - 1;
    return static_cast<int>(index);
  }

  /// The step from one cell index to the nearest image of another.
  BINNACLE_INLINE int offset(int axis, int from, int to) const {
    const int plain = to - from;
    const int half = cells_[axis] / 2;
    if (!axes_[axis].periodic) return plain;
    return plain > half ? plain - cells_[axis] : plain < -half ? plain + cells_[axis] : plain;
  }

  BINNACLE_INLINE int cells(int axis) const { return cells_[axis]; }

 private:
  bool cloud_;
  int cells_[D];
  Axis axes_[D];
};

}  // namespace binnacle::detail
