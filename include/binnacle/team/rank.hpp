#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/team/detail/rank_by_counters.hpp"
#include "binnacle/team/detail/rank_by_match.hpp"

namespace binnacle {

enum class Ranking {
  counters,  ///< each thread counts for itself, in 2^(Bits + 1) bytes of scratch
  match,     ///< by ballots, which is faster on GPUs; 2^(Bits + 2) bytes of scratch per warp
};

/// The digit function that orders the `Bits`-bit digits of `digit_of` downwards.
template <int Bits, class DigitOf>
struct Descending {
  DigitOf digit_of;
  template <class Key>
  BINNACLE_INLINE int operator()(const Key& key) const {
    return (1 << Bits) - 1 - static_cast<int>(digit_of(key));
  }
};

/// Ranks a tile's keys by one digit of `Bits` bits, stably: a key's rank is its position after a
/// stable sort of the tile by that digit. See shape.hpp for the rules of a call.
template <class Shape, int Bits, Ranking How = Ranking::match>
class TeamRank {
  static_assert(Bits >= 1 && Bits <= 12, "binnacle::TeamRank: a digit has 1 to 12 bits");
  static_assert(Shape::tile < 65536, "binnacle::TeamRank: a tile has fewer than 2^16 items");
  using Method = std::conditional_t<How == Ranking::match, detail::RankByMatch<Shape, Bits>,
                                    detail::RankByCounters<Shape, Bits>>;

 public:
  static constexpr int radix = 1 << Bits;
  using Scratch = typename Method::Scratch;

  /// The position in the tile that `thread` must hold as its item `item`.
  BINNACLE_INLINE static int position(int thread, int item) {
    return Method::position(thread, item);
  }

  /// Sets `ranks[item]` for the keys at positions below `count`; the other keys are not read, and
  /// get ranks from `count` on. `digit_of(key)` is in [0, radix): a BitWindow, or the caller's own,
  /// perhaps inside a Descending. One thread calls `visit(digit, count, prefix)` for each digit,
  /// with the number of keys that have it and the number that have a lower one.
  template <class Team, class Key, class DigitOf, class Visit>
  BINNACLE_INLINE static void rank(const Team& team, Scratch& scratch,
                                   const Key (&keys)[Shape::items], int count,
                                   const DigitOf& digit_of, int (&ranks)[Shape::items],
                                   const Visit& visit) {
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      if (position(team.team_rank(), item) < count) {
        ranks[item] = static_cast<int>(digit_of(keys[item]));
      }
    }
    rank_digits(team, scratch, ranks, count, visit,
                [&](int item, int /*digit*/, int place) { ranks[item] = place; });
  }

  template <class Team, class Key, class DigitOf>
  BINNACLE_INLINE static void rank(const Team& team, Scratch& scratch,
                                   const Key (&keys)[Shape::items], int count,
                                   const DigitOf& digit_of, int (&ranks)[Shape::items]) {
    rank(team, scratch, keys, count, digit_of, ranks, [](int, int, int) {});
  }

  /// The same for digits that are already known. Calls `emit(item, digit, rank)` for each of this
  /// thread's items in turn, which may overwrite `digits[item]`.
  template <class Team, class Visit, class Emit>
  BINNACLE_INLINE static void rank_digits(const Team& team, Scratch& scratch,
                                          int (&digits)[Shape::items], int count,
                                          const Visit& visit, const Emit& emit) {
    // Positions past the count take the top digit, which ranks them last.
    if (count < Shape::tile) {
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        if (position(team.team_rank(), item) >= count) digits[item] = radix - 1;
      }
    }
    const auto visit_unpadded = [&](int digit, int padded, int prefix) {
      visit(digit, digit == radix - 1 ? count - prefix : padded, prefix);
    };
    Method::run(team, scratch, digits, visit_unpadded, emit);
  }
};

}  // namespace binnacle
