#pragma once

#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// Each team joins `f(i)` over its share. `T` is the type of the values, and also has the
/// operator's init() and join().
template <class Tuning, class T, class F>
struct ReduceShares {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, T>::Scratch;
  F f;
  Count n;
  T* totals;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const T op{};
    T own = identity<T>(op);
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      for_striped<Shape>(team.team_rank(), count,
                         [&](int, int at) { op.join(own, f(begin + at)); });
    });
    own = TeamScan<Shape, T>::run(team, scratch, own, op).total;
    if (team.team_rank() == 0) totals[team.league_rank()] = own;
    barrier<Shape>(team);
  }
};

/// The join of f(0) to f(n - 1), on the host. Fences. `totals` has room for stream_teams(n) + 1.
template <class Tuning, class Exec, class T, class F>
T reduce_all(const Call<Exec>& call, const F& f, Count n, T* totals) {
  const Count teams = stream_teams<Tuning>(call.exec(), n);
  call.teams("reduce", teams, ReduceShares<Tuning, T, F>{f, n, totals});
  scan_in_place<Tuning, T>(call, totals, teams);
  return call.fetch(totals + teams);
}

}  // namespace binnacle::detail
