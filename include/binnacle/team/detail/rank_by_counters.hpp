// Ranking by counters, which needs no warp operations. Each thread counts its own digits in a
// column of a table. A scan of the table, row after row, turns each count into the rank of that
// thread's first key with that digit.
//
// A word holds two counters of 16 bits, so that one scan serves two digits. With four digits, the
// high and low halves of the words count these:
//
//           thread 0   thread 1   ...
//   row 0   2 | 0      2 | 0
//   row 1   3 | 1      3 | 1
#pragma once

#include "binnacle/team/scan.hpp"

namespace binnacle::detail {

template <class Shape, int Bits>
struct RankByCounters {
  using Scan = TeamScan<Shape, unsigned>;
  static constexpr int radix = 1 << Bits;
  static constexpr int rows = radix / 2;
  // Each thread scans `share` consecutive words; an odd number keeps threads on different banks.
  static constexpr int share = rows | 1;

  struct Scratch {
    unsigned words[share * Shape::threads];
    typename Scan::Scratch scan;
  };

  /// A thread holds consecutive positions.
  BINNACLE_INLINE static int position(int thread, int item) { return thread * Shape::items + item; }

  template <class Team, class Visit, class Emit>
  BINNACLE_INLINE static void run(const Team& team, Scratch& scratch,
                                  const int (&digits)[Shape::items], const Visit& visit,
                                  const Emit& emit) {
    const int thread = team.team_rank();
    unsigned* const column = scratch.words + thread;
    BINNACLE_UNROLL
    for (int row = 0; row < share; ++row) column[row * Shape::threads] = 0;
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      column[row_of(digits[item])] += 1U << half_of(digits[item]);
    }
    barrier<Shape>(team);

    unsigned* const own = scratch.words + thread * share;
    unsigned sum = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) sum += own[i];
    const auto scanned = Scan::run(team, scratch.scan, sum);
    // The digits of the high halves come after all those of the low halves.
    unsigned start = scanned.before + (scanned.total << 16);
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      const unsigned count = own[i];
      own[i] = start;
      start += count;
    }
    barrier<Shape>(team);

    for (int digit = thread; digit < radix; digit += Shape::threads) {
      const int prefix = start_in(scratch.words, digit);
      const int next = digit + 1 < radix ? start_in(scratch.words, digit + 1) : Shape::tile;
      visit(digit, next - prefix, prefix);
    }
    barrier<Shape>(team);

    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      const int digit = digits[item];
      const int rank = start_in(column, digit);
      column[row_of(digit)] += 1U << half_of(digit);
      emit(item, digit, rank);
    }
  }

 private:
  // Where a digit's row begins, and the shift to its half of a word.
  BINNACLE_INLINE static int row_of(int digit) { return (digit & (rows - 1)) * Shape::threads; }
  BINNACLE_INLINE static int half_of(int digit) { return digit >> (Bits - 1) << 4; }
  BINNACLE_INLINE static int start_in(const unsigned* column, int digit) {
    return static_cast<int>(column[row_of(digit)] >> half_of(digit) & 0xffffU);
  }
};

}  // namespace binnacle::detail
