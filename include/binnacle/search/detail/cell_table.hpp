// How a search cuts space into cells, and finds the cells around a point.
//
// A cell is at least as wide as the radius. Along the last axis it is cut further, into thin slabs,
// so that a search can stop close to the end of its sphere. The slabs along that axis are a column.
// On an open axis the cells go on for ever, on both sides of the box.
//
// Each slab has a slot in a table, and the particles are binned by slot:
//
//     slot = (x * stride[0] + y * stride[1] + z) modulo the size of the table
//
// So the slabs of a column have consecutive slots, and their particles are one run in memory. If
// the box has about as many slabs as there are particles, the strides are those of an array.
// Otherwise they are large, and scatter the columns evenly over the table, whose size then follows
// the particles alone.
//
// Slabs that are far apart may share a slot. That costs a search some distance tests, which reject
// the strangers. The slabs around one point never share a slot, so no particle is found twice.
#pragma once

#include <cmath>

#include "binnacle/space/box.hpp"
#include "binnacle/space/positions.hpp"

namespace binnacle::detail {

/// Which periodic image of a particle is meant. Each axis has a step of -1, 0 or 1 extents.
struct Image {
  /// Each axis has a bit for a step up, and one for a step down.
  std::uint32_t steps = 0;

  BINNACLE_INLINE bool is_moved() const { return steps != 0; }
  BINNACLE_INLINE Image with(int axis, int step) const {
    return {steps | (step > 0 ? 1U : step < 0 ? 2U : 0U) << 2 * axis};
  }
  template <class Real>
  BINNACLE_HOT Real moved(int axis, Real x, Real period) const {
    if ((steps & 1U << 2 * axis) != 0) x += period;
    if ((steps & 2U << 2 * axis) != 0) x -= period;
    return x;
  }
};

template <int D>
class CellTable {
  static constexpr int last = D - 1;
  /// Cell numbers are clamped to this size, up to which rounding moves them by less than 2^-11.
  static constexpr double farthest_cell = 0x1p40;
  /// The most cells that the box is cut into along one axis.
  static constexpr double most_cells = 0x1p36;
  /// Squares of lengths in this range neither overflow nor vanish.
  static constexpr double shortest = 1e-150;
  static constexpr double longest = 1e150;
  /// An open axis that is this long says nothing about the scale of the particles.
  static constexpr double as_if_infinite = 1e18;
  /// No search goes this many slabs from its own.
  static constexpr int beyond_reach = 64;
  static constexpr int most_slabs = 8;

 public:
  /// The largest table for n particles, whatever the box and the radius.
  static Count most_slots(Count n) {
    return min(power_of_two(max<Count>(2 * n, 2048)), Count{1} << 30);
  }

  CellTable() = default;

  CellTable(const std::string& call, const Box<D>& box, double radius, Count n) : box_(box) {
    const double unit = unit_for(call, box, radius);
    per_length_ = 1 / unit;
    double lengths[D];
    double cells = 1;
    for (int axis = 0; axis < D; ++axis) {
      const double extent = box.upper[axis] - box.lower[axis];
      // If an open axis has too many cells, they are counted from its point that is nearest to 0.
      const bool endless =
          !box.periodic[axis] && !(is_finite(extent) && extent <= most_cells * unit);
      lengths[axis] = endless ? most_cells * unit : max(extent, unit);
      origin_[axis] = endless ? std::clamp(0.0, box.lower[axis], box.upper[axis]) : box.lower[axis];
      middle_[axis] = origin_[axis] + (endless ? 0 : extent / 2);
      period_[axis] = box.periodic[axis] ? extent : 0;
      rough_period_[axis] = static_cast<float>(period_[axis] / unit);
      cells *= std::floor(lengths[axis] / unit);
    }

    // A slab should have a few particles. With few per cell, a search spends its time on finding
    // runs, and columns of twice the width halve their number.
    const double per_cell = static_cast<double>(n) / cells;
    const int slabs = static_cast<int>(std::clamp<double>(per_cell / 4, 1, most_slabs));
    // If round coordinates gave round cell numbers, those would share a few slots of a small table.
    const double least_width = cells > static_cast<double>(most_slots(n)) ? 1.0618954 * unit : unit;
    for (int axis = 0; axis < D; ++axis) {
      const double width = axis != last && per_cell < 3 ? 2 * least_width : least_width;
      cells_[axis] = max<Count>(1, static_cast<Count>(lengths[axis] / width));
      if (axis == last) cells_[axis] *= slabs;
      scale_[axis] = static_cast<double>(cells_[axis]) / lengths[axis];
      per_unit_[axis] = static_cast<float>(scale_[axis] * unit);
      width_[axis] = 1 / per_unit_[axis];
    }
    choose_strides(n, slabs);
  }

  /// The extent of a periodic axis, and 0 for an open one.
  BINNACLE_INLINE double period(int axis) const { return period_[axis]; }
  /// Turns a length into units. A unit is the least width of a cell, which is usually the radius.
  BINNACLE_INLINE double per_length() const { return per_length_; }
  BINNACLE_INLINE Count slots() const { return Count{mask_} + 1; }

  /// A rough coordinate is a float, in units, from the middle of the box.
  BINNACLE_HOT float rough(int axis, double x) const {
    return static_cast<float>(clamped((x - middle_[axis]) * per_length_));
  }
  BINNACLE_INLINE float rough_period(int axis) const { return rough_period_[axis]; }

  /// The image of a finite point that is inside the box on every periodic axis.
  BINNACLE_INLINE Point<D> wrapped(Point<D> point) const {
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) point[axis] = image_in(box_, axis, point[axis]);
    return point;
  }

  /// The slot of a wrapped point.
  BINNACLE_INLINE std::uint32_t slot_of(const Point<D>& point) const {
    std::uint32_t slot = 0;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) slot += place_of(axis, point[axis]).slot;
    return slot & mask_;
  }

  /// Calls `body(first_slot, end_slot, image)` for runs of slots that between them hold all that is
  /// within `reach` units of a wrapped point. `reach` is at most 1. The particles of a run count as
  /// that image of themselves. The slabs come in the order of their places along x, then y, then z.
  template <class Body>
  BINNACLE_HOT void for_runs(const Point<D>& point, float reach, const Body& body) const {
    // The margin covers all rounding, here and in the particles' own slots.
    reach += 0x1p-8F;
    Place places[D];
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) places[axis] = place_of(axis, point[axis]);
    visit<0>(places, reach, reach * reach, 0, Image{}, body);
  }

 private:
  /// Where a point is along one axis.
  struct Place {
    /// This axis's term of the slot.
    std::uint32_t slot;
    /// From 0 to 1 across the cell.
    float fraction;
    /// The steps from this cell that lead to the first and to the last cell before a periodic face.
    int lowest;
    int highest;
  };

  BINNACLE_HOT static double clamped(double cells) {
    return min(max(cells, -farthest_cell), +farthest_cell);
  }

  BINNACLE_HOT Place place_of(int axis, double x) const {
    const double scaled = clamped((x - origin_[axis]) * scale_[axis]);
    auto cell = static_cast<Count>(scaled);
    cell -= static_cast<double>(cell) > scaled ? 1 : 0;
    Place place{0, 0, -beyond_reach, beyond_reach};
    if (box_.periodic[axis]) {
      cell = min(cell, cells_[axis] - 1);
      place.lowest = -static_cast<int>(min<Count>(cell, beyond_reach));
      place.highest = static_cast<int>(min<Count>(cells_[axis] - 1 - cell, beyond_reach));
    }
    place.slot = static_cast<std::uint32_t>(cell) * stride_[axis];
    place.fraction = static_cast<float>(scaled - static_cast<double>(cell));
    return place;
  }

  /// Goes along `Axis`. `left` is what the earlier axes have left of the square of the reach.
  template <int Axis, class Body>
  BINNACLE_HOT void visit(const Place (&places)[D], float reach, float left, std::uint32_t base,
                          Image image, const Body& body) const {
    const Place& own = places[Axis];
    const float cells = (Axis == last ? ::sqrtf(left) : reach) * per_unit_[Axis];
    // The offset makes the conversions round down.
    int step = static_cast<int>(own.fraction - cells + beyond_reach) - beyond_reach;
    const int end = static_cast<int>(own.fraction + cells) + 1;
    BINNACLE_NO_UNROLL
    while (step < end) {
      const int wrap = step < own.lowest ? -1 : step > own.highest ? 1 : 0;
      const std::uint32_t moved = step - wrap * static_cast<std::uint32_t>(cells_[Axis]);
      if constexpr (Axis == last) {
        // A run ends at a periodic face, and at the end of the table.
        const std::uint32_t slot = (base + own.slot + moved) & mask_;
        const int face = wrap < 0 ? own.lowest : wrap == 0 ? own.highest + 1 : end;
        const std::uint32_t slots = min<std::uint32_t>(min(face, end) - step, mask_ - slot + 1);
        body(slot, slot + slots, image.with(Axis, wrap));
        step += static_cast<int>(slots);
      } else {
        const float ahead = static_cast<float>(step) - own.fraction;
        const float gap = max(0.0F, max(ahead, -1 - ahead)) * width_[Axis];
        const float rest = left - gap * gap;
        if (rest >= 0)
          visit<Axis + 1>(places, reach, rest, base + own.slot + moved * stride_[Axis],
                          image.with(Axis, wrap), body);
        ++step;
      }
    }
  }

  void choose_strides(Count n, int slabs) {
    // The array has an empty cell at the end of each axis, and room for all the cells of a search.
    double lengths[D];
    for (int axis = 0; axis < D; ++axis) {
      const int parts = axis == last ? slabs : 1;
      lengths[axis] = static_cast<double>(max<Count>(cells_[axis] + parts, 2 * parts + 2) | 1);
    }
    const double size = lengths[0] * lengths[1] * (D == 3 ? lengths[last] : 1);
    // A box that is far too small for the particles may have most of them outside it.
    const bool is_array =
        size <= static_cast<double>(most_slots(n)) && size >= static_cast<double>(n) / 16;
    const Count slots = is_array ? power_of_two(static_cast<Count>(size)) : most_slots(n) / 2;
    mask_ = static_cast<std::uint32_t>(slots - 1);
    // These are the inverse of the plastic number and its square. Their multiples fall evenly, and
    // no sum of up to three of each comes within a fortieth of a whole number. Odd strides take a
    // line of cells through every slot.
    constexpr double fractions[] = {0.5698402909980532, 0.7548776662466927};
    stride_[last] = 1;
    for (int axis = last - 1; axis >= 0; --axis) {
      const double stride = is_array ? stride_[axis + 1] * lengths[axis + 1]
                                     : fractions[axis] * static_cast<double>(slots);
      stride_[axis] = static_cast<std::uint32_t>(stride) | 1;
    }
  }

  static Count power_of_two(Count least) { return Count{1} << bit_width(least - 1); }

  /// The unit is the radius, unless that would give an axis too many cells.
  static double unit_for(const std::string& call, const Box<D>& box, double radius) {
    require_valid(call, box);
    require(is_finite(radius) && radius >= 0 && radius <= longest, call, "the radius is ", radius,
            ", but must be from 0 to ", longest);
    double unit = max(radius, shortest);
    double narrowest = longest;
    double widest_open = 0;
    for (int axis = 0; axis < D; ++axis) {
      const double extent = box.upper[axis] - box.lower[axis];
      if (!box.periodic[axis]) {
        if (is_finite(extent) && extent < as_if_infinite) widest_open = max(widest_open, extent);
        continue;
      }
      require(radius < extent / 2, call, "the radius is ", radius,
              ", but must be less than half of ", extent, ", the extent of periodic axis ", axis);
      require(is_finite(extent) && extent >= shortest && extent <= longest, call, "periodic axis ",
              axis, " has the extent ", extent, ", but must have one from ", shortest, " to ",
              longest);
      narrowest = min(narrowest, extent);
      unit = max(unit, extent / most_cells);
    }
    require(unit <= narrowest, call,
            "one periodic axis is more than 2^36 times as long as another");
    return max(unit, min(widest_open / farthest_cell, narrowest));
  }

  Box<D> box_;
  double origin_[D] = {};
  double middle_[D] = {};
  double period_[D] = {};
  float rough_period_[D] = {};
  double per_length_ = 1;
  /// On the last axis, these four count slabs: those in the box, those per length, those per unit,
  /// and the units per slab.
  Count cells_[D] = {};
  double scale_[D] = {};
  float per_unit_[D] = {};
  float width_[D] = {};
  std::uint32_t stride_[D] = {};
  std::uint32_t mask_ = 0;
};

}  // namespace binnacle::detail
