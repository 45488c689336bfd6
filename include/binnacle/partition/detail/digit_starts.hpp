// Where a team's elements go in a pass that has no scan of its own. Each team adds up the counts of
// all the teams for itself, which is cheap as long as the teams are few.
#pragma once

#include "binnacle/team/scan.hpp"

namespace binnacle::detail {

/// This lies in scratch. A team calls clear(), adds to both arrays, and then calls finish().
template <class Shape, int Radix>
struct DigitStarts {
  /// Per digit, the elements of the earlier teams. finish() turns that into the place where the
  /// team's next element with that digit goes.
  unsigned next[Radix];
  /// Per digit, the elements of all the teams.
  unsigned totals[Radix];
  typename TeamScan<Shape, unsigned>::Scratch scan;

  /// Collective. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE void clear(const Team& team) {
    for (int digit = team.team_rank(); digit < Radix; digit += Shape::threads)
      next[digit] = totals[digit] = 0;
    barrier<Shape>(team);
  }

  /// Adds up a table that has a row of `fan` counts per team. It has `rows` rows, of which this
  /// team's is number `own`, and `row_at(k)` points to row k. The threads split into crews with one
  /// thread per digit, and each crew adds some of the rows.
  template <class RowAt>
  BINNACLE_INLINE void add_rows(int thread, int fan, int rows, int own, const RowAt& row_at) {
    constexpr int abreast = 16;
    const int crews = max(1, Shape::threads / fan);
    for (int job = thread; job < crews * fan; job += Shape::threads) {
      const int digit = job % fan;
      unsigned before = 0;
      unsigned total = 0;
      for (int first = job / fan; first < rows; first += abreast * crews) {
        BINNACLE_UNROLL
        for (int i = 0; i < abreast; ++i) {
          const int row = first + i * crews;
          const unsigned count = row < rows ? row_at(row)[digit] : 0;
          total += count;
          before += row < own ? count : 0;
        }
      }
      scratch_add<Shape>(next[digit], before);
      scratch_add<Shape>(totals[digit], total);
    }
  }

  /// Collective. The elements with digit 0 begin at `base`. A barrier is owed before `next` is
  /// read.
  template <class Team>
  BINNACLE_INLINE void finish(const Team& team, unsigned base) {
    constexpr int share = ceil_div(Radix, Shape::threads);
    const int first = team.team_rank() * share;
    const int end = min(Radix, first + share);
    barrier<Shape>(team);
    unsigned own = 0;
    for (int digit = first; digit < end; ++digit) own += totals[digit];
    unsigned start = base + TeamScan<Shape, unsigned>::run(team, scan, own).before;
    for (int digit = first; digit < end; ++digit) {
      next[digit] += start;
      start += totals[digit];
    }
  }
};

}  // namespace binnacle::detail
