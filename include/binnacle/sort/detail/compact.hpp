#pragma once

#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// A stable selection of some of the indices [0, n), in two launches of this kernel with a scan in
/// between: without a `write`, it counts. `Select` has `chosen(i)` and `write(rank, i)`.
template <class Tuning, class Select>
struct Compact {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, int>::Scratch;
  Select select;
  Count n;
  /// An entry a team.
  Count* counts;
  bool write;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    Count rank = write ? counts[team.league_rank()] : 0;
    int own = 0;
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      if (!write) {
        for_striped<Shape>(thread, count, [&](int, int at) { own += select.chosen(begin + at); });
        return;
      }
      const int first = thread * Shape::items;
      unsigned chosen = 0;
      BINNACLE_UNROLL
      for (int i = 0; i < Shape::items; ++i) {
        if (first + i < count && select.chosen(begin + first + i)) chosen |= 1U << i;
      }
      const auto scanned = TeamScan<Shape, int>::run(team, scratch, count_ones(chosen));
      for (int i = 0, to = scanned.before; chosen != 0; ++i, chosen >>= 1) {
        if ((chosen & 1) != 0) select.write(rank + to++, begin + first + i);
      }
      rank += scanned.total;
      barrier<Shape>(team);
    });
    if (write) return;
    const int total = TeamScan<Shape, int>::run(team, scratch, own).total;
    if (thread == 0) counts[team.league_rank()] = total;
    barrier<Shape>(team);
  }
};

template <class Tuning>
class Compaction {
 public:
  template <class Exec>
  Compaction(const Exec& exec, Arena& arena, Count n)
      : n_(n), teams_(stream_teams<Tuning>(exec, n)), counts_(arena.take<Count>(teams_ + 1)) {}

  /// The same for no more indices.
  template <class Exec>
  Compaction of_size(const Exec& exec, Count n) const {
    Compaction smaller = *this;
    smaller.n_ = n;
    smaller.teams_ = stream_teams<Tuning>(exec, n);
    return smaller;
  }

  /// The number of chosen indices. Fences.
  template <class Exec, class Select>
  Count count(const Call<Exec>& call, const Select& select) const {
    call.teams("count", teams_, Compact<Tuning, Select>{select, n_, counts_, false});
    scan_in_place<Tuning>(call, counts_, teams_);
    return call.fetch(counts_ + teams_);
  }

  template <class Exec, class Select>
  void write(const Call<Exec>& call, const Select& select) const {
    call.teams("compact", teams_, Compact<Tuning, Select>{select, n_, counts_, true});
  }

 private:
  Count n_;
  Count teams_;
  Count* counts_;
};

}  // namespace binnacle::detail
