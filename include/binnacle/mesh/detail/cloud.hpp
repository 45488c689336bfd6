// The samples that one particle touches, for kernels in which a thread takes a whole particle.
#pragma once

#include "binnacle/mesh/detail/field_layout.hpp"

namespace binnacle::detail {

/// A host thread's table of `offset(anchor, 0)` for the anchors along each axis. Reading it costs
/// less than to wrap or clamp, and takes no branch.
template <int D>
class OffsetTables {
 public:
  /// For a thread that takes n particles.
  BINNACLE_INLINE OffsetTables(const FieldLayout<D>& layout, Count n) {
    // With g ghost layers, anchors go down to -g, and the lead is at least g - 2. So this test of
    // the lead keeps them within the margin.
    for (const SampleAxis& axis : layout.axes)
      exist_ &=
          axis.samples <= min(capacity - 2 * margin, 4 * n) && axis.lead < margin - widest_spline;
    for (int axis = 0; exist_ && axis < D; ++axis) {
      for (int k = 0; k < layout.axes[axis].samples + 2 * margin; ++k)
        entries_[axis][k] = layout.axes[axis].offset(k - margin, 0);
    }
  }

  /// Whether the tables fit, and are worth making.
  BINNACLE_INLINE bool exist() const { return exist_; }
  BINNACLE_INLINE Count offset(int axis, Count anchor) const {
    return entries_[axis][anchor + margin];
  }

 private:
  static constexpr Count capacity = 8400 / D;
  static constexpr int margin = 12;
  bool exist_ = true;
  Count entries_[D][capacity];
};

/// What a GPU has in their place.
struct NoTables {
  BINNACLE_INLINE static constexpr bool exist() { return false; }
  BINNACLE_INLINE static Count offset(int /*axis*/, Count /*anchor*/) { return 0; }
};

/// A particle's shares along each axis, and the offsets of the samples that get them.
template <int D, int Width>
struct Cloud {
  double shares[D][Width];
  Count offsets[D][Width];

  Cloud() = default;

  template <class Tables>
  BINNACLE_HOT Cloud(const Footing<D>& footing, const FieldLayout<D>& layout,
                     const Tables& tables) {
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) spline_shares(footing.within[axis], shares[axis]);
    if (BINNACLE_LIKELY(tables.exist())) {
      BINNACLE_UNROLL_FULLY
      for (int k = 0; k < D * Width; ++k)
        offsets[k / Width][k % Width] =
            tables.offset(k / Width, Count{footing.anchor[k / Width]} + k % Width);
    } else if (is_interior(footing, layout)) {
      BINNACLE_UNROLL_FULLY
      for (int axis = 0; axis < D; ++axis) {
        const SampleAxis& along = layout.axes[axis];
        offsets[axis][0] = first_of(footing, layout, axis) * along.stride;
        BINNACLE_UNROLL_FULLY
        for (int step = 1; step < Width; ++step)
          offsets[axis][step] = offsets[axis][0] + step * along.stride;
      }
    } else {
      BINNACLE_UNROLL_FULLY
      for (int k = 0; k < D * Width; ++k)
        offsets[k / Width][k % Width] =
            layout.axes[k / Width].offset(footing.anchor[k / Width], k % Width);
    }
  }

 private:
  // A first sample that is negative becomes a large number.
  BINNACLE_HOT static unsigned first_of(const Footing<D>& footing, const FieldLayout<D>& layout,
                                        int axis) {
    return static_cast<unsigned>(footing.anchor[axis]) + layout.axes[axis].lead;
  }

  BINNACLE_HOT static bool is_interior(const Footing<D>& footing, const FieldLayout<D>& layout) {
    bool interior = true;
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis)
      interior &= first_of(footing, layout, axis) <
                  static_cast<unsigned>(max(layout.axes[axis].samples - Width + 1, 0));
    return interior;
  }
};

}  // namespace binnacle::detail
