// Fills the arrays of a Cells: it bins the particles by slot, and copies their points into place.
#pragma once

#include "binnacle/group/detail/binner.hpp"
#include "binnacle/search/detail/cells.hpp"

namespace binnacle::detail {

/// A point that is not finite is stray.
template <class Points, int D>
struct SlotAt {
  Points points;
  CellTable<D> table;
  BINNACLE_INLINE std::uint32_t operator()(Count i) const {
    const Point<D> point = points(i);
    return is_finite_point<D>(point) ? table.slot_of(table.wrapped(point)) : largest<std::uint32_t>;
  }
};

template <class Points, int D>
inline constexpr bool is_repeatable<Computed<SlotAt<Points, D>>> = true;

/// It also runs for the few places past the end that the last rough points have.
template <class Points, int D, class Index>
struct PlacePoints {
  Points points;
  Cells<D, Index> cells;
  /// The place of each row, unless it is null.
  Index* places;

  BINNACLE_INLINE void operator()(Count place) const {
    Point<D> point{};
    if (place < cells.size) {
      const Index row = cells.rows[place];
      point = points(row);
      if (is_finite_point<D>(point)) point = cells.table.wrapped(point);
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) cells.exact[axis * cells.size + place] = point[axis];
      if (places != nullptr) places[row] = static_cast<Index>(place);
    }
    constexpr int lanes = RoughPoints<D>::size;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      cells.rough[place / lanes].at[axis][place % lanes] =
          cells.table.rough(axis, is_finite(point[axis]) ? point[axis] : 0);
    }
  }
};

/// All that it takes depends on the number of particles alone, so another box or radius causes no
/// allocation.
template <class Tuning, class Exec, class Points, int D, class Index>
class CellFiller {
  using Slots = Computed<SlotAt<Points, D>>;
  using Word = std::make_unsigned_t<Index>;
  using BySlot = Binner<Tuning, Exec, Slots, WordSpan<Word, 1>, Span<Index>>;

 public:
  CellFiller(Call<Exec>& call, const Points& points, const Box<D>& box, double radius)
      : call_(call), slots_{points.n, {points, {call.name(), box, radius, points.n}}} {}

  /// The arrays of a Cells, which are not filled yet.
  Cells<D, Index> take(Arena& arena) const {
    const Count n = slots_.n;
    return {slots_.f.table,
            n,
            arena.take<Index>(CellTable<D>::most_slots(n) + 1),
            arena.take<Index>(n),
            arena.take<double>(D * n),
            arena.take<RoughPoints<D>>(Cells<D, Index>::rough_size(n))};
  }

  /// The bytes of workspace that fill() takes.
  std::size_t bytes() const { return by_slot(CellTable<D>::most_slots(slots_.n)).bytes(); }

  void fill(const Cells<D, Index>& cells, Index* places) const {
    by_slot(cells.table.slots()).run({reinterpret_cast<Word*>(cells.rows)}, {cells.starts});
    call_.for_each("points", cells.rough_size(cells.size) * RoughPoints<D>::size,
                   PlacePoints<Points, D, Index>{slots_.f.points, cells, places});
  }

 private:
  BySlot by_slot(Count slots) const { return {call_, slots_, slots, Algorithm::automatic}; }

  Call<Exec>& call_;
  Slots slots_;
};

/// The type in which a search numbers particles, for a caller who numbers them in `Index`.
template <class Index>
using PlaceFor = std::conditional_t<(largest<Index> <= std::uint64_t{largest<int>}), int, Count>;

}  // namespace binnacle::detail
