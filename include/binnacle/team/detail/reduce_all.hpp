#pragma once

#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// Each team joins `f(i)` over its share.
template <class Tuning, class Op, class T, class F>
struct ReduceShares {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, T>::Scratch;
  F f;
  Count n;
  T* totals;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Op op{};
    T own = identity<T>(op);
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      for_striped<Shape>(team.team_rank(), count,
                         [&](int, int at) { op.join(own, T(f(begin + at))); });
    });
    own = TeamScan<Shape, T>::run(team, scratch, own, op).total;
    if (team.team_rank() == 0) totals[team.league_rank()] = own;
    barrier<Shape>(team);
  }
};

/// The join of f(0) to f(n - 1), on the host. Fences. `totals` has room for stream_teams(n) + 1,
/// and is left with the join of all that comes before each team's share.
template <class Tuning, class Op, class Exec, class T, class F>
T reduce_all(const Call<Exec>& call, const F& f, Count n, T* totals) {
  const Count teams = stream_teams<Tuning>(call.exec(), n);
  call.teams("reduce", teams, ReduceShares<Tuning, Op, T, F>{f, n, totals});
  scan_in_place<Tuning, Op>(call, totals, teams);
  return call.fetch(totals + teams);
}

template <class Tuning, class T, class F>
struct ScanShares {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, T>::Scratch;
  static constexpr bool even_shares = true;
  F f;
  Count n;
  const T* totals;
  T* to;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const T total =
        scan_range<Shape, Sum>(team, scratch, f, share_of<Shape>(team, n, 0),
                               share_of<Shape>(team, n, 1), totals[team.league_rank()], to);
    if (team.team_rank() == 0 && team.league_rank() + 1 == team.league_size()) to[n] = total;
  }
};

/// Writes the n + 1 sums that lead up to the one which reduce_all() found, given its `totals`.
template <class Tuning, class Exec, class T, class F>
void scan_shares(const Call<Exec>& call, const F& f, Count n, const T* totals, T* to) {
  call.teams("offsets", max<Count>(1, stream_teams<Tuning>(call.exec(), n)),
             ScanShares<Tuning, T, F>{f, n, totals, to});
}

}  // namespace binnacle::detail
