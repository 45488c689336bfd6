// Ranking by match. Each warp counts its digits, and a scan turns the counts into the warp's next
// rank for each digit. The warp then ranks one key per lane at a time. A lane's peers are the lanes
// with the same digit, which it finds by one ballot per bit. Its rank is the warp's next one, plus
// the number of peers in lower lanes.
#pragma once

#include "binnacle/team/scan.hpp"

namespace binnacle::detail {

template <class Shape, int Bits>
struct RankByMatch {
  using Warp = typename Shape::Warp;
  using Mask = typename Warp::Mask;
  using Scan = TeamScan<Shape, unsigned>;
  static constexpr int lanes = Warp::lanes;
  static constexpr int warps = Shape::threads / lanes;
  static constexpr int radix = 1 << Bits;

  struct Scratch {
    unsigned counters[warps][radix];
    typename Scan::Scratch scan;
  };

  /// A warp holds consecutive positions, dealt to its lanes in turn.
  BINNACLE_INLINE static int position(int thread, int item) {
    return thread / lanes * (lanes * Shape::items) + thread % lanes + item * lanes;
  }

  template <class Team, class Visit, class Emit>
  BINNACLE_INLINE static void run(const Team& team, Scratch& scratch,
                                  const int (&digits)[Shape::items], const Visit& visit,
                                  const Emit& emit) {
    const Warp warp(team);
    const int thread = team.team_rank();
    const int lane = thread % lanes;
    unsigned* const own = scratch.counters[thread / lanes];

    // Counting comes first, so that `visit` can tell other teams the counts before the slow part.
    BINNACLE_UNROLL
    for (int base = 0; base < radix; base += lanes) {
      if (radix % lanes == 0 || base + lane < radix) own[base + lane] = 0;
    }
    warp.sync();
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) scratch_add<Shape>(own[digits[item]], 1);
    barrier<Shape>(team);
    turn_counts_into_starts(team, scratch, visit);
    barrier<Shape>(team);

    const Mask lanes_below = (Mask{1} << lane) - 1;
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      const int digit = digits[item];
      Mask peers = warp.agree(digit, 1);
      BINNACLE_UNROLL
      for (int bit = 1; bit < Bits; ++bit) peers &= warp.agree(digit, 1U << bit);
      const unsigned rank = own[digit] + count_ones(peers & lanes_below);
      warp.sync();
      if ((peers >> lane) == 1) own[digit] = rank + 1;  // the last of the peers
      warp.sync();
      emit(item, digit, static_cast<int>(rank));
    }
  }

 private:
  template <class Team, class Visit>
  BINNACLE_INLINE static void turn_counts_into_starts(const Team& team, Scratch& scratch,
                                                      const Visit& visit) {
    constexpr int share = ceil_div(radix, Shape::threads);
    const int first = team.team_rank() * share;
    unsigned total = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      if (first + i >= radix) break;
      BINNACLE_UNROLL
      for (int w = 0; w < warps; ++w) total += scratch.counters[w][first + i];
    }
    unsigned start = Scan::run(team, scratch.scan, total).before;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      if (first + i >= radix) break;
      const unsigned prefix = start;
      BINNACLE_UNROLL
      for (int w = 0; w < warps; ++w) {
        const unsigned count = scratch.counters[w][first + i];
        scratch.counters[w][first + i] = start;
        start += count;
      }
      visit(first + i, static_cast<int>(start - prefix), static_cast<int>(prefix));
    }
  }
};

}  // namespace binnacle::detail
