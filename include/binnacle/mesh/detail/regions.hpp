// Cuts a field into boxes, called regions, by which a CPU brings particles together.
//
// Regions are colored like a chessboard with 2^D colors, and numbered color by color. They are at
// least as thick as a stencil spans, so the particles of two regions of one color never touch the
// same sample. In two dimensions, where 2.1 means the second region of color 2:
//
//   0.0  1.0  0.1  1.1
//   2.0  3.0  2.1  3.1
//   0.2  1.2  0.3  1.3
#pragma once

#include <utility>

#include "binnacle/mesh/detail/field_layout.hpp"

namespace binnacle::detail {

template <int D>
class Regions {
 public:
  /// Makes at most `most` of them. Thin regions share much of their memory with their neighbors, so
  /// those are made only where a color would have fewer than `enough`.
  Regions(const FieldLayout<D>& layout, int span, Count most, Count enough) {
    for (int axis = 0; axis < D; ++axis) cuts_[axis] = Cut::of(layout.axes[axis], 31);
    constexpr int thin = 4;
    for (int shift = 30; 1 << shift >= max(span, 2); --shift) {
      if ((1 << shift <= thin && per_color() >= enough) || !cut_at(shift, layout, most)) break;
    }
    Count stride = 1;
    Count color_stride = per_color();
    for (int axis = D - 1; axis >= 0; --axis) {
      cuts_[axis].stride =
          static_cast<int>(std::exchange(stride, stride * cuts_[axis].per_color()));
      cuts_[axis].color_stride =
          static_cast<int>(std::exchange(color_stride, color_stride * cuts_[axis].colors()));
    }
  }

  Count colors() const {
    Count total = 1;
    for (const Cut& cut : cuts_) total *= cut.colors();
    return total;
  }

  /// Some of these numbers have no region, where an axis has an odd count.
  Count per_color() const {
    Count total = 1;
    for (const Cut& cut : cuts_) total *= cut.per_color();
    return total;
  }
  Count size() const { return colors() * per_color(); }

  BINNACLE_HOT int of(const Footing<D>& footing, const FieldLayout<D>& layout) const {
    int number = 0;
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) {
      const Cut& cut = cuts_[axis];
      const auto sample = static_cast<int>(layout.axes[axis].sample(footing.anchor[axis], 0));
      const int region = min(sample >> cut.shift, cut.count - 1);
      number += (region & 1) * cut.color_stride + (region >> 1) * cut.stride;
    }
    return number;
  }

 private:
  /// An axis has `count` regions of 2^shift samples, and the last also takes what is left over.
  struct Cut {
    int shift;
    int count;
    /// What a step to the next region of a color, and to the other color, adds to a number.
    int stride = 0;
    int color_stride = 0;

    // Where an axis wraps, its first region and its last must differ in color.
    static Cut of(const SampleAxis& axis, int shift) {
      const int whole = axis.samples >> shift;
      return {shift, max(1, axis.wraps ? whole & ~1 : whole)};
    }
    int colors() const { return min(count, 2); }
    int per_color() const { return (count + 1) >> 1; }
  };

  // Cuts the axes into pieces of 2^shift, and returns false if that would make too many regions.
  // Along the axis that is contiguous in memory, a region stays 64 times as long.
  bool cut_at(int shift, const FieldLayout<D>& layout, Count most) {
    const int contiguous = layout.is_x_fastest() ? 0 : D - 1;
    for (int axis = 0; axis < D; ++axis) {
      const int own_shift = min(31, shift + (axis == contiguous ? 6 : 0));
      const Cut before = std::exchange(cuts_[axis], Cut::of(layout.axes[axis], own_shift));
      if (size() <= most) continue;
      cuts_[axis] = before;
      return false;
    }
    return true;
  }

  Cut cuts_[D];
};

}  // namespace binnacle::detail
