#pragma once

#include "binnacle/core/span.hpp"
#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

/// Writes the exclusive scan of `f(begin)` to `f(end - 1)` to the same places of `to`, starting
/// from `carried`, and returns the total. `f` may read `to`. Collective.
template <class Shape, class Op, class Team, class F, class T>
BINNACLE_INLINE T scan_range(const Team& team, typename TeamScan<Shape, T>::Scratch& scratch,
                             const F& f, Count begin, Count end, T carried, T* to) {
  const Op op{};
  for (; begin < end; begin += Shape::tile) {
    const Count first = begin + team.team_rank() * Shape::items;
    T held[Shape::items];
    T own = identity<T>(op);
    BINNACLE_UNROLL
    for (int i = 0; i < Shape::items; ++i) {
      held[i] = first + i < end ? T(f(first + i)) : identity<T>(op);
      op.join(own, held[i]);
    }
    const auto scanned = TeamScan<Shape, T>::run(team, scratch, own, op);
    T before = carried;
    op.join(before, scanned.before);
    op.join(carried, scanned.total);
    BINNACLE_UNROLL
    for (int i = 0; i < Shape::items; ++i) {
      if (first + i < end) to[first + i] = before;
      op.join(before, held[i]);
    }
    barrier<Shape>(team);
  }
  return carried;
}

/// One team turns a table with an entry per tile into its exclusive scan. `data[n]` gets the total.
template <class ShapeType, class T, class Op>
struct ScanInPlace {
  using Shape = ShapeType;
  using Scratch = typename TeamScan<Shape, T>::Scratch;
  T* data;
  Count n;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const T total =
        scan_range<Shape, Op>(team, scratch, Span<const T>{data}, 0, n, identity<T>(Op{}), data);
    if (team.team_rank() == 0) data[n] = total;
  }
};

template <class Tuning, class Op = Sum, class Exec, class T>
void scan_in_place(const Call<Exec>& call, T* data, Count n) {
  call.teams("scan", 1, ScanInPlace<typename Tuning::Stream, T, Op>{data, n});
}

}  // namespace binnacle::detail
