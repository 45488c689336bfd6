// Where a point lies among the samples of a field.
//
// On each axis, the points whose splines touch the same samples form a range that is one cell wide.
// A particle's *footing* is the number of its range, called the anchor, and its place within that
// range. The first sample that it touches is the anchor plus the axis's *lead*. For cloud-in-cell
// on the centers of cells, with a lead of -1:
//
//   samples       0       1       2
//   cells     |---+---|---+---|---+---|
//   anchors     0 |   1   |   2   | 3
//   a point             x                    anchor = 1, within = 0.75
//
// A spline may hang over the ends of the field. field_layout.hpp deals with that.
#pragma once

#include <string>

#include "binnacle/mesh/detail/splines.hpp"
#include "binnacle/space/grid.hpp"

namespace binnacle::detail {

template <int D>
struct Footing {
  int anchor[D];
  double within[D];
};

template <int D>
class Mesh {
 public:
  /// In place of a spline's width, this makes the anchor the particle's own cell.
  static constexpr int by_cell = 0;

  Mesh(const std::string& call, const Grid<D>& grid, const DepositOptions& options, int width)
      : width_(width), ghosts_(options.ghosts), clamps_(grid.options().clamp) {
    require(width_of(options.scheme) >= 1 && width_of(options.scheme) <= widest_spline, call,
            "there is no scheme ", static_cast<int>(options.scheme));
    require(ghosts_ >= 0, call, "the number of ghost layers is ", ghosts_);
    const Box<D>& box = grid.box();
    double total = 1;
    for (int axis = 0; axis < D; ++axis) {
      const bool node = options.centering[axis] == Centering::node;
      require(node || options.centering[axis] == Centering::cell, call, "there is no centering ",
              static_cast<int>(options.centering[axis]));
      const int cells = grid.cells()[axis];
      axes_[axis] = Axis::of(box.lower[axis], box.upper[axis], box.periodic[axis], cells);
      const Count samples = cells + 2 * Count{ghosts_} + (node && !box.periodic[axis] ? 1 : 0);
      require(samples <= largest<int>, call, "axis ", axis, " would have ", samples,
              " samples, but can have ", largest<int>, " at most");
      samples_[axis] = static_cast<int>(samples);
      total *= samples_[axis];
      // The anchor changes either at the edges of cells or at their centers.
      const bool at_centers = width != by_cell && node == (width % 2 == 1);
      shifts_[axis] = at_centers ? 0.5 : 0;
      leads_[axis] = ghosts_ - max(width - 1, 0) / 2 - (at_centers && !node ? 1 : 0);
    }
    require(total < 0x1p62, call, total, " samples are more than a field can have");
  }

  BINNACLE_INLINE int width() const { return width_; }
  bool wraps(int axis) const { return axes_[axis].periodic && ghosts_ == 0; }
  int samples(int axis) const { return samples_[axis]; }
  int lead(int axis) const { return leads_[axis]; }
  /// Cells per unit of length.
  BINNACLE_INLINE double scale(int axis) const { return axes_[axis].scale; }

  /// Whether a coordinate is so far out that a grid that clamps takes the edge in its place.
  BINNACLE_INLINE bool is_clamped(int axis, double x) const {
    return clamps_ && !place_of(axes_[axis], ghosts_, false, x).found;
  }

  /// Returns false for a stray point.
  BINNACLE_HOT bool locate(const Point<D>& point, Footing<D>& footing) const {
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) {
      const double scaled = rounded_product(point[axis] - axes_[axis].origin, axes_[axis].scale);
      if (!BINNACLE_LIKELY(axes_[axis].is_inner(scaled))) {
        // With copies, the caller's own can stay in registers.
        Footing<D> outer;
        const bool found = locate_outer(point[0], point[D / 2], point[D - 1], outer);
        footing = outer;
        return found;
      }
      const double shifted = scaled + shifts_[axis];
      const int whole = static_cast<int>(shifted);
      footing.anchor[axis] = whole;
      footing.within[axis] = shifted - whole;
    }
    return true;
  }

 private:
  BINNACLE_INLINE bool locate_outer(double first, double middle, double last,
                                    Footing<D>& footing) const {
    bool found = true;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const Place place = place_of(axes_[axis], ghosts_, clamps_,
                                   axis == 0       ? first
                                   : axis == D - 1 ? last
                                                   : middle);
      const int next = shifts_[axis] > 0 && place.within >= 0.5 ? 1 : 0;
      footing.anchor[axis] = place.cell + next;
      footing.within[axis] = place.within + (shifts_[axis] - next);
      found &= place.found;
    }
    return found;
  }

  /// A coordinate's cell, and how far through that cell it is, from 0 to 1.
  struct Place {
    bool found;
    int cell;
    double within;
  };

  BINNACLE_INLINE static Place place_of(const Axis& axis, int ghosts, bool clamps, double x) {
    const Place stray{false, 0, 0};
    if (!is_finite(x)) return stray;
    if (axis.scale == 0) return clamps || axis.contains(x) ? Place{true, 0, 0.5} : stray;
    const double scaled = rounded_product(x - axis.origin, axis.scale);
    const bool in_box = axis.lower <= x && x <= axis.upper;
    if (axis.periodic && ghosts == 0) {
      const int cell = static_cast<int>(axis.cell(x));
      if (x == axis.upper || !is_finite(scaled)) return {true, cell, 0};
      return {true, cell, in_box ? min(scaled - cell, 1.0) : scaled - ::floor(scaled)};
    }
    const double end = axis.cells + ghosts;
    const double kept = min(max<double>(scaled, -ghosts), end);
    if (!clamps && !in_box && (ghosts == 0 || kept != scaled)) return stray;
    const double cell = min(::floor(kept), (x < axis.upper ? axis.cells : end) - 1);
    return {true, static_cast<int>(cell), min(kept - cell, 1.0)};
  }

  Axis axes_[D];
  double shifts_[D];
  int leads_[D];
  int samples_[D];
  int width_;
  int ghosts_;
  bool clamps_;
};

}  // namespace binnacle::detail
