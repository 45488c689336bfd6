// How a GPU team moves one tile in a pass. It ranks the keys by digit, puts them in that order in
// scratch, and writes them out. The elements with one digit are a run, which stays contiguous:
//
//   digits of the tile   2 0 1 0 2 0
//   in scratch           0 0 0|1|2 2      bounds = {0, 3, 4, 6}
//   in memory            run d goes to starts[d]
//
// Only the caller knows the starts, since they depend on the other tiles.
//
// There are two ways to write. *By runs*, some neighboring threads write one run at a time. *By
// position*, each thread writes fixed positions of the tile, and looks up the digits there. That
// takes fewer instructions, but each write of a warp goes to several runs. So it is slower where
// the runs go to so many memory pages that the device cannot keep their addresses at hand. Only a
// full tile is written by position.
#pragma once

#include "binnacle/partition/detail/buffers.hpp"
#include "binnacle/partition/detail/tuning.hpp"

namespace binnacle::detail {

/// The digit function that takes some bits of the key. Every digit function has these members:
/// prepare() fills its scratch, and after a barrier classify() gives the digits of a thread's keys.
template <class Key>
struct WindowDigits {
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

template <class Tuning, class Shape, class AnyMove, class Digits, bool MayWriteByPosition = false>
class TileScatter {
  using Key = typename AnyMove::Key;
  using Word = typename AnyMove::Word;
  using Rank =
      TeamRank<Shape, PartitionTuning<Tuning>::digit_bits, PartitionTuning<Tuning>::ranking>;
  static_assert(!MayWriteByPosition || Rank::radix <= 256);
  static constexpr int items = Shape::items;
  /// A crew is some neighbouring threads that write a run together.
  static constexpr int crew_size = Shape::threads % 32 == 0 ? 32 : 1;
  static constexpr int crews = Shape::threads / crew_size;
  /// A run of more than a crew's share of the tile is written by the whole team.
  static constexpr int longest_crew_run = Shape::tile / crews;

 public:
  struct Scratch {
    struct Ranking {
      typename Rank::Scratch rank;
      typename Digits::Scratch digits;
      /// The digit at each position of the exchanged tile.
      std::uint8_t sorted_digits[MayWriteByPosition ? Shape::tile : 1];
    };
    union {
      Ranking ranking;
      Key keys[Shape::tile];
      Word words[Shape::tile];
    };
    /// Per digit: where its run goes, and where that run begins in the exchanged tile.
    Count starts[Rank::radix];
    std::uint16_t bounds[Rank::radix + 1];
    /// The digits whose runs are too long for a crew.
    unsigned num_long;
    int long_digits[crews];
  };

  /// Collective. Moves the `count` elements from `begin` on, whose digits are below `fan`. It calls
  /// back twice:
  /// - `counted(digit, count)` is called for each digit, by one thread, once the count is known.
  /// - `settle()` is called later by all threads. It may read `scratch.bounds`, and must fill in
  ///   `scratch.starts`. To write by position, a thread must fill in the digits that are its rank
  ///   modulo the size of the team.
  template <class Team, class Counted, class Settle>
  BINNACLE_INLINE static void run(const Team& team, Scratch& scratch, const AnyMove& move,
                                  Count begin, int count, int fan, const Digits& digits,
                                  const Counted& counted, const Settle& settle,
                                  bool wants_positions = false) {
    const int thread = team.team_rank();
    const bool by_position = MayWriteByPosition && wants_positions && count == Shape::tile;

    // Rank the keys. To save registers, `slots` holds each item's digit first, and then its rank.
    Key keys[items];
    int slots[items];
    load(thread, begin, count, keys, [&](Count i) { return move.key(i); });
    if (thread == 0) scratch.num_long = scratch.bounds[0] = 0;
    if constexpr (!std::is_empty_v<typename Digits::Scratch>) {
      digits.template prepare<Shape>(thread, scratch.ranking.digits);
      barrier<Shape>(team);
    }
    digits.classify(scratch.ranking.digits, keys, slots);
    const auto note_run = [&](int digit, int size, int prefix) {
      if (digit >= fan) return;
      counted(digit, size);
      scratch.bounds[digit + 1] = static_cast<std::uint16_t>(prefix + size);
      if (size > longest_crew_run)
        scratch.long_digits[scratch_add<Shape>(scratch.num_long, 1)] = digit;
    };
    Rank::rank_digits(team, scratch.ranking.rank, slots, count, note_run,
                      [&](int item, int digit, int rank) {
                        slots[item] = rank;
                        if (by_position)
                          scratch.ranking.sorted_digits[rank] = static_cast<std::uint8_t>(digit);
                      });
    barrier<Shape>(team);
    ByPosition positions;
    if (by_position) positions.read_digits(team, scratch);

    // Put the keys in order in scratch. The first word of the values is read early, so that
    // settle() hides the wait.
    BINNACLE_UNROLL
    for (int item = 0; item < items; ++item) scratch.keys[slots[item]] = keys[item];
    Word words[items] = {};
    const auto load_words = [&](int word) {
      load(thread, begin, count, words, [&](Count i) { return move.value(i, word); });
    };
    if (move.words() > 0) load_words(0);
    settle();
    if (by_position) ByPosition::shift_starts(scratch, thread, fan);
    barrier<Shape>(team);
    const auto write_tile = [&](auto element, const auto& write) {
      if (by_position) return positions.write_tile(scratch, thread, write);
      write_runs<decltype(element)>(scratch, thread, fan, write);
    };
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `move` may be in scratch.
    const AnyMove out = move;
    if (out.writes_keys()) {
      write_tile(Key{}, [&](Count to, int at) { out.key_to(to) = scratch.keys[at]; });
    }

    // The values take the same way, a word at a time.
    BINNACLE_NO_UNROLL
    for (int word = 0; word < out.words(); ++word) {
      if (word > 0) load_words(word);
      barrier<Shape>(team);
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) scratch.words[slots[item]] = words[item];
      barrier<Shape>(team);
      write_tile(Word{}, [&](Count to, int at) { out.value_to(to, word) = scratch.words[at]; });
    }
  }

 private:
  /// What a thread needs to write its striped positions of a full tile.
  struct ByPosition {
    /// The digits at those positions, four to a word.
    unsigned digits[ceil_div(items, 4)] = {};

    /// Collective. Ends in a barrier, after which the keys may take the digits' place in scratch.
    template <class Team>
    BINNACLE_INLINE void read_digits(const Team& team, const Scratch& scratch) {
      const std::uint8_t* const own = scratch.ranking.sorted_digits + team.team_rank();
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item)
        digits[item / 4] += unsigned{own[item * Shape::threads]} << item % 4 * 8;
      barrier<Shape>(team);
    }

    /// Makes each digit's start the distance from its positions in the tile to those in memory.
    BINNACLE_INLINE static void shift_starts(Scratch& scratch, int thread, int fan) {
      for (int digit = thread; digit < fan; digit += Shape::threads)
        scratch.starts[digit] -= scratch.bounds[digit];
    }

    template <class Write>
    BINNACLE_INLINE void write_tile(const Scratch& scratch, int thread, const Write& write) const {
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) {
        const Count distance = scratch.starts[digits[item / 4] >> item % 4 * 8 & 0xffU];
        const int offset = item * Shape::threads;
        write(distance + thread + offset, thread + offset);
      }
    }
  };

  // A full tile, the usual one, goes without bounds checks, which lets its reads overlap.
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

  // Writes that fill only part of a cache line limit the speed of a pass. So the threads are
  // aligned with the destination, and only the two ends of a run are partial. They are aligned to
  // lines of 128 bytes where runs are long, and else to sectors of 32 bytes.
  template <class T, class Write>
  BINNACLE_INLINE static void write_runs(const Scratch& scratch, int thread, int fan,
                                         const Write& write) {
    constexpr bool long_runs = Shape::tile / Rank::radix >= crew_size;
    constexpr int unit = min<int>(crew_size, (long_runs ? 128 : 32) / sizeof(T));
    const auto write_run = [&](int digit, int member, int members, int longest) {
      const int begin = scratch.bounds[digit];
      const int size = scratch.bounds[digit + 1] - begin;
      const int end = size > longest ? 0 : size;
      const Count start = scratch.starts[digit];
      const auto step = [&](int at) {
        if (static_cast<unsigned>(at) < static_cast<unsigned>(end)) write(start + at, begin + at);
      };
      int at = member - static_cast<int>(start & (unit - 1));
      step(at);
      if constexpr (long_runs) step(at += members);
      BINNACLE_NO_UNROLL
      while (at + members < end) {
        step(at += members);
        step(at += members);
      }
    };
    BINNACLE_UNROLL_BY_4
    for (int digit = thread / crew_size; digit < fan; digit += crews) {
      write_run(digit, thread % crew_size, crew_size, longest_crew_run);
    }
    BINNACLE_NO_UNROLL
    for (unsigned i = 0; i < scratch.num_long; ++i) {
      write_run(scratch.long_digits[i], thread, Shape::threads, Shape::tile);
    }
  }
};

}  // namespace binnacle::detail
