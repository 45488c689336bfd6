// The particles in the order of their slots, and the search through them.
//
// A particle's place is its position in that order. Most of the particles that a search meets are
// too far away, so it first sifts them by rough coordinates in float, 32 places at a time. The
// sieve knows how far those can be off. It lets through every neighbor, and says whether it may
// have let through anything else. The exact test, in double, has the last word.
#pragma once

#include "binnacle/search/detail/cell_table.hpp"

namespace binnacle::detail {

/// The rough coordinates of four consecutive places. One instruction loads the four of an axis.
template <int D>
struct alignas(16) RoughPoints {
  static constexpr int size = 4;
  float at[D][size];
};

/// Some of the 32 places from `first` on, as a bit for each.
template <class Index>
struct alignas(2 * sizeof(Index)) PlaceSet {
  Index first;
  std::uint32_t mask;

  /// The set must not be empty.
  BINNACLE_HOT Index take_first() {
    const Index place = first + lowest_bit(mask);
    mask &= mask - 1;
    return place;
  }

  template <class Body>
  BINNACLE_HOT void for_each(const Body& body) const {
    for (PlaceSet left = *this; left.mask != 0;) body(left.take_first());
  }

  template <class Test>
  BINNACLE_HOT void keep_if(const Test& test) {
    PlaceSet(*this).for_each(
        [&](Index place) { mask ^= (test(place) ? 0U : 1U) << (place - first); });
  }

  BINNACLE_HOT void remove(Index place) {
    const auto bit = static_cast<std::make_unsigned_t<Index>>(place - first);
    if (bit < 32) mask &= ~(1U << bit);
  }
};

/// It only points to its arrays. `Index` is a signed type of 32 or 64 bits.
template <int D, class Index>
struct Cells {
  CellTable<D> table;
  Count size = 0;
  /// The first place of each slot. Points that are not finite follow those of the last slot.
  Index* starts = nullptr;
  /// For each place: the caller's row, the wrapped point axis by axis, and the rough point.
  Index* rows = nullptr;
  double* exact = nullptr;
  RoughPoints<D>* rough = nullptr;

  BINNACLE_INLINE static Count rough_size(Count n) {
    return ceil_div<Count>(n, RoughPoints<D>::size);
  }

  BINNACLE_HOT Point<D> point_at(Count place) const {
    Point<D> point;
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) point[axis] = known_global(exact)[axis * size + place];
    return point;
  }

  /// Sets `d` to the vector from `point` to an image of the particle at `place`, and returns its
  /// square. No compiler may fuse or reorder these steps. So the result has the same bits
  /// everywhere, and from either end of the pair.
  BINNACLE_HOT double separation(const Point<D>& point, Index place, Image image,
                                 Point<D>& d) const {
    const Point<D> other = point_at(place);
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) d[axis] = rounded(other[axis] - point[axis]);
    if (image.is_moved()) {
      BINNACLE_UNROLL_FULLY
      for (int axis = 0; axis < D; ++axis)
        d[axis] = rounded(image.moved(axis, d[axis], table.period(axis)));
    }
    double square = rounded_product(d[0], d[0]);
    BINNACLE_UNROLL_FULLY
    for (int axis = 1; axis < D; ++axis)
      square = rounded(square + rounded_product(d[axis], d[axis]));
    return square;
  }

  /// Calls `body(begin, end, image)` for runs of places that between them hold each particle within
  /// `r` of a wrapped point. No run is empty.
  template <class Body>
  BINNACLE_HOT void for_runs(const Point<D>& point, double r, const Body& body) const {
    table.for_runs(point, static_cast<float>(r * table.per_length()),
                   [&](std::uint32_t slot, std::uint32_t end_slot, Image image)
                       BINNACLE_HOT_LAMBDA {
                         const Index begin = known_global(starts)[slot];
                         const Index end = known_global(starts)[end_slot];
                         if (begin != end) body(begin, end, image);
                       });
  }

  /// Calls `body(places, image, sure)` for sets that between them hold each particle within `r` of
  /// a wrapped point. A set may be empty. If `sure` is true, it holds no other particles.
  template <class Body>
  BINNACLE_HOT void sift(const Point<D>& point, double r, const Body& body) const {
    const auto reach = static_cast<float>(r * table.per_length());
    float center[D];
    float magnitude = 0;
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < D; ++axis) {
      center[axis] = table.rough(axis, point[axis]);
      magnitude = max(magnitude, ::fabsf(center[axis]));
    }
    // A rough difference takes four roundings, which move a distance by about half of this at most.
    const float slack = 0x1p-20F * (magnitude + 4);
    const float outer = (reach + slack) * (reach + slack);
    const float band = reach > slack ? 4 * reach * slack : 2 * outer;

    for_runs(point, r, [&](Index begin, Index end, Image image) BINNACLE_HOT_LAMBDA {
      float from[D];
      BINNACLE_UNROLL_FULLY
      for (int axis = 0; axis < D; ++axis) from[axis] = center[axis];
      if (image.is_moved()) {
        BINNACLE_UNROLL_FULLY
        for (int axis = 0; axis < D; ++axis)
          from[axis] = image.moved(axis, from[axis], -table.rough_period(axis));
      }
      // A set starts at a multiple of four, so the first may start before the run.
      const Index early = begin & (RoughPoints<D>::size - 1);
      std::uint32_t wanted = ~0U << early;
      BINNACLE_NO_UNROLL
      for (Index left = end - begin + early; left > 0; left -= 32, wanted = ~0U) {
        const Index first = end - left;
        const int count = static_cast<int>(min<Index>(left, 32));
        bool sure = true;
        wanted &= sift_set(first, count, from, outer, band, sure) & ~0U >> (32 - count);
        body(PlaceSet<Index>{first, wanted}, image, sure);
      }
    });
  }

  /// Calls `f(row, d, r2)` for each particle within `r` of a wrapped point, but for the one at the
  /// place `except`.
  template <class F>
  BINNACLE_HOT void for_each_within(const Point<D>& point, double r, Index except,
                                    const F& f) const {
    // The sets wait until there are many, and one loop then goes through them all. The threads of a
    // warp find very different numbers in each set, but about the same number in all.
    constexpr int most_waiting = 48;
    PlaceSet<Index> sets[most_waiting];
    std::uint8_t images[most_waiting];
    int waiting = 0;
    bool any_moved = false;
    const double most = rounded_product(r, r);
    const auto visit_waiting = [&]() BINNACLE_HOT_LAMBDA {
      PlaceSet<Index> set{};
      Image image;
      for (int next = 0; set.mask != 0 || next < waiting;) {
        if (set.mask == 0) {
          if (any_moved) image.steps = images[next];
          set = sets[next++];
        }
        const Index place = set.take_first();
        const Index row = known_global(rows)[place];
        Point<D> d;
        const double square = separation(point, place, image, d);
        if (square <= most) f(row, d, square);
      }
      waiting = 0;
    };
    sift(point, r, [&](PlaceSet<Index> set, Image image, bool /*sure*/) BINNACLE_HOT_LAMBDA {
      set.remove(except);
      sets[waiting] = set;
      images[waiting] = static_cast<std::uint8_t>(image.steps);
      any_moved |= image.is_moved();
      waiting += set.mask != 0 ? 1 : 0;
      if (in_any_lane_here(waiting == most_waiting)) visit_waiting();
    });
    visit_waiting();
  }

 private:
  /// The mask of the places whose rough square of the distance is below `outer`. It clears `sure`
  /// if one of those is within `band` of that. The signs of differences stand in for comparisons.
  BINNACLE_HOT std::uint32_t sift_set(Index first, int count, const float (&from)[D], float outer,
                                      float band, bool& sure) const {
    constexpr int lanes = RoughPoints<D>::size;
    constexpr int vectors = lanes * sizeof(float) / sizeof(FloatVector);
    // Lane k collects the bits of places k, k + 4, and so on, from the last to the first.
    WordVector inside[vectors] = {};
    WordVector doubt = {};
    const RoughPoints<D>* const begin =
        known_global(rough) + static_cast<std::size_t>(first) / lanes;
    const RoughPoints<D>* group = begin + static_cast<unsigned>(count + lanes - 1) / lanes;
    BINNACLE_NO_UNROLL
    do {
      const RoughPoints<D> points = *--group;
      FloatVector at[D][vectors];
      memcpy(at, points.at, sizeof(at));
      BINNACLE_UNROLL_FULLY
      for (int k = 0; k < vectors; ++k) {
        FloatVector excess = FloatVector{} - outer;
        BINNACLE_UNROLL_FULLY
        for (int axis = 0; axis < D; ++axis) {
          const FloatVector d = at[axis][k] - from[axis];
          excess = multiply_add(d, d, excess);
        }
        const auto bits = bit_cast<WordVector>(excess);
        inside[k] = inside[k] << lanes | bits >> 31;
        doubt |= bits & ~bit_cast<WordVector>(excess + band);
      }
    } while (group != begin);

    std::uint32_t words[lanes] = {};
    memcpy(words, &doubt, sizeof(doubt));
    sure = (words[0] | words[1] | words[2] | words[3]) >> 31 == 0;
    memcpy(words, inside, sizeof(words));
    return words[0] | words[1] << 1 | words[2] << 2 | words[3] << 3;
  }
};

}  // namespace binnacle::detail
