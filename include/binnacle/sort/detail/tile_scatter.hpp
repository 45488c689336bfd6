// The heart of every pass: a team ranks a tile by digit, exchanges it through scratch, and writes
// each digit's keys and values as one contiguous run.
#pragma once

#include "binnacle/sort/detail/buffers.hpp"
#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

/// Digits that are a bit window of the key.
template <class Key>
struct WindowDigits {
  /// Whether a key's digit is cheaper to compute again than to keep.
  static constexpr bool cheap = true;
  using Scratch = NoScratch;
  BitWindow<Key> window;

  template <class Shape>
  BINNACLE_INLINE void prepare(int /*thread*/, Scratch& /*scratch*/) const {}

  template <int Items>
  BINNACLE_INLINE void classify(const Scratch& /*scratch*/, const Key (&keys)[Items],
                                int (&digits)[Items]) const {
    BINNACLE_UNROLL
    for (int item = 0; item < Items; ++item) digits[item] = window(keys[item]);
  }
};

template <class Tuning, class Shape, class AnyMove, class Digits>
class TileScatter {
  using Key = typename AnyMove::Key;
  using Word = typename AnyMove::Word;
  using Rank = TeamRank<Shape, Tuning::digit_bits, Tuning::ranking>;
  static constexpr int items = Shape::items;
  static_assert(Tuning::digit_bits <= 8, "a kept digit is one byte");

 public:
  struct Scratch {
    struct Ranking {
      typename Rank::Scratch rank;
      typename Digits::Scratch digits;
    };
    union {
      Ranking ranking;
      Key keys[Shape::tile];
      Word words[Shape::tile];
    };
    /// Per digit: where the tile's position 0 would go, if it had that digit.
    Count bases[Rank::radix];
    std::uint8_t digits[Digits::cheap ? 1 : Shape::tile];
  };

  /// Moves `count` elements from `begin`. `counted(digit, count, prefix)` is called by one thread a
  /// digit, and later `settle()` by all; together they must fill in `scratch.bases`.
  template <class Team, class Counted, class Settle>
  BINNACLE_INLINE static void run(const Team& team, Scratch& scratch, const AnyMove& move,
                                  Count begin, int count, const Digits& digits,
                                  const Counted& counted, const Settle& settle) {
    const int thread = team.team_rank();

    // Rank. A slot holds an item's digit, and then its rank.
    Key keys[items] = {};
    int slots[items];
    load(thread, begin, count, keys, [&](Count i) { return move.key(i); });
    move.prefetch_values(begin, count, thread, Shape::threads);
    if constexpr (!Digits::cheap) {
      digits.template prepare<Shape>(thread, scratch.ranking.digits);
      barrier<Shape>(team);
    }
    digits.classify(scratch.ranking.digits, keys, slots);
    Rank::rank_digits(team, scratch.ranking.rank, slots, count, counted,
                      [&](int item, [[maybe_unused]] int digit, int rank) {
                        slots[item] = rank;
                        if constexpr (!Digits::cheap) scratch.digits[rank] = digit;
                      });
    barrier<Shape>(team);

    // Exchange the keys. The values are on their way while the bases are settled.
    BINNACLE_UNROLL
    for (int item = 0; item < items; ++item) scratch.keys[slots[item]] = keys[item];
    Word words[items] = {};
    const auto load_words = [&](int word) {
      load(thread, begin, count, words, [&](Count i) { return move.value(i, word); });
    };
    if (move.words() > 0) load_words(0);
    settle();
    barrier<Shape>(team);

    std::uint32_t packed_digits[ceil_div(items, 4)] = {};
    const bool writes_keys = move.writes_keys();
    striped(thread, count, [&](int item, int at) {
      const Key key = scratch.keys[at];
      std::uint32_t digit = 0;
      if constexpr (Digits::cheap) {
        digit = digits.window(key);
      } else {
        digit = scratch.digits[at];
      }
      packed_digits[item / 4] |= digit << item % 4 * 8;
      if (writes_keys) move.key_to(scratch.bases[digit] + at) = key;
    });

    // The values take the same way, a word at a time.
    BINNACLE_NO_UNROLL
    for (int word = 0; word < move.words(); ++word) {
      if (word > 0) load_words(word);
      barrier<Shape>(team);
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) scratch.words[slots[item]] = words[item];
      barrier<Shape>(team);
      striped(thread, count, [&](int item, int at) {
        const std::uint32_t digit = packed_digits[item / 4] >> item % 4 * 8 & 0xffU;
        move.value_to(scratch.bases[digit] + at, word) = scratch.words[at];
      });
    }
  }

 private:
  // A full tile, the usual one, goes without bounds checks, which lets its accesses overlap.
  template <class T, class Read>
  BINNACLE_INLINE static void load(int thread, Count begin, int count, T (&held)[items],
                                   const Read& read) {
    const int first = Rank::position(thread, 0);
    if (count == Shape::tile) {
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) {
        held[item] = read(begin + first + Rank::position(0, item));
      }
    } else {
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) {
        held[item] = read(begin + min(first + Rank::position(0, item), count - 1));
      }
    }
  }

  template <class Body>
  BINNACLE_INLINE static void striped(int thread, int count, const Body& body) {
    if (count == Shape::tile) {
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) body(item, item * Shape::threads + thread);
    } else {
      for_striped<Shape>(thread, count, body);
    }
  }
};

}  // namespace binnacle::detail
