// How a GPU team ranks keys that are spread rather evenly over their range, as those of a bucket
// are.
//
// The range is cut into as many equal bins as a tile has items, so few keys share a bin. A key's
// rank is the number of keys in lower bins, plus the number of lower keys in its own:
//
//   keys, from 0 to 39    31   4   17   12
//   bin, of width 10       3   0    1    1
//   keys in lower bins     3   0    1    1
//   rank                   3   0    2    1
//
// If some bin is crowded, there is a second round. Each bin is stretched in proportion to its
// count, which closes the gaps between clusters, and the result is cut into equal bins again.
//
// The keys of one bin are compared by their marks, which have 32 bits. The high bits of a mark say
// how far into its bin the key lies. The low bits are its position in the tile, which makes the
// order stable. Keys that are too close for their marks to tell apart may get the wrong order, so
// the caller must check it.
#pragma once

#include "binnacle/sort/detail/batched_items.hpp"
#include "binnacle/sort/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning, class Shape, int Batch, class Bits>
class RankByInterpolation {
  using Tuned = SortTuning<Tuning>;
  using Range = KeyRange<Bits>;
  static constexpr int items = Shape::items;
  static constexpr int position_bits = 13;
  static constexpr int fraction_bits = 32 - position_bits;
  static_assert(Shape::tile < 1 << position_bits);

  /// Four neighboring bins, which a thread reads or writes at once.
  struct alignas(16) Quad {
    unsigned bins[4];
  };
  static constexpr int own_quads = ceil_div(items, 4);
  static constexpr unsigned bins = 4 * own_quads * Shape::threads;

 public:
  using Items = BatchedItems<Shape, Batch>;

  struct Scratch {
    /// Per bin: first its count, and then its *extent*, which is `count << 16 | first rank`.
    union {
      Quad quads[bins / 4];
      unsigned table[bins];
    };
    unsigned marks[Shape::tile];
    typename TeamScan<Shape, unsigned>::Scratch scan;
    typename TeamScan<Shape, Range>::Scratch range;
    /// Whether some bin is full enough for a second round, and whether one is too full to rank.
    int crowded;
    int overfull;
  };

  /// Collective. Ranks the keys by `order(key)`, or returns false if they are too uneven for that
  /// to be quick. The `range` of the keys may be unknown. Does not end in a barrier.
  template <class Team, class Key, class Order>
  BINNACLE_INLINE static bool run(const Team& team, Scratch& scratch, int count,
                                  const Key (&keys)[items], const Order& order, Range range,
                                  int (&ranks)[items]) {
    const int thread = not_hoisted(team.team_rank());
    const Items own(thread, count);
    clear(thread, scratch);
    if (range.known()) {
      barrier<Shape>(team);
    } else {
      own.for_each([&](int item) {
        if (own.has(item)) range.join(range, {order(keys[item]), order(keys[item])});
      });
      range = TeamScan<Shape, Range>::run(team, scratch.range, range, range).total;
    }
    if (range.low == range.high) {
      BINNACLE_UNROLL
      for (int item = 0; item < items; ++item) ranks[item] = own.position(item);
      return true;
    }

    // A key's *place* in the range has 32 bits. Times the scale, it has the key's bin in its upper
    // half, and how far into that bin the key lies in its lower half. The scale is rounded down far
    // enough that the highest key stays inside the last bin.
    const int unused_bits = bits_of<Bits> - bit_width(range.high - range.low);
    const auto place_of = [&](Bits bits) {
      return static_cast<unsigned>((bits - range.low) << unused_bits >> (bits_of<Bits> - 32));
    };
    unsigned scale = (bins << 16) / ((place_of(range.high) >> 16) + 1);

    // To save registers, a key's mark replaces its place. Its other word is `arrival << 24 | bin`,
    // and later `arrival << 24 | extent`. The arrival says how many keys came to the bin before it.
    unsigned places[items] = {};
    unsigned(&marks)[items] = places;
    own.for_each([&](int item) { places[item] = place_of(order(keys[item])); });
    unsigned words[items] = {};
    const auto extent_of = [&](int item) { return scratch.table[words[item] & 0xffffU]; };

    BINNACLE_NO_UNROLL
    for (int round = 1;; ++round) {
      own.for_each([&](int item) {
        const std::uint64_t scaled = std::uint64_t{own.has(item) ? places[item] : 0} * scale;
        const auto bin = static_cast<unsigned>(scaled >> 32);
        marks[item] = (static_cast<unsigned>(scaled) & ~low_bits<unsigned>(position_bits)) +
                      own.position(item);
        words[item] = (scratch_add<Shape>(scratch.table[bin], own.has(item) ? 1 : 0) << 24) + bin;
      });
      barrier<Shape>(team);
      scan_bins(team, thread, scratch);
      if (scratch.crowded == 0 || round == 2) break;

      // The new place is an estimate of the key's rank, with a fraction.
      own.for_each([&](int item) {
        const unsigned extent = extent_of(item);
        places[item] = (static_cast<unsigned>(first_of_bin(extent)) << fraction_bits) +
                       (marks[item] >> position_bits) * (extent >> 16);
      });
      scale = (bins << position_bits) / count;
      barrier<Shape>(team);
      clear(thread, scratch);
      barrier<Shape>(team);
    }
    if (scratch.overfull != 0) return false;

    // List the marks by bin. Within a bin they are in the order of arrival, which is arbitrary.
    own.for_each(
        [&](int item) {
          const unsigned extent = extent_of(item);
          words[item] = own.has(item) ? extent | (words[item] & 0xff000000U) : 0;
        },
        [&](int item) {
          unsigned& slot = scratch.marks[first_of_bin(words[item]) + (words[item] >> 24)];
          if (size_of_bin(words[item]) > 1) slot = marks[item];
        });
    barrier<Shape>(team);
    compare_marks(scratch, own, marks, words);
    BINNACLE_UNROLL
    for (int item = 0; item < items; ++item) ranks[item] = static_cast<int>(words[item]);
    return true;
  }

  /// The most by which two keys in the wrong order can differ, if the range is about this wide.
  /// It is a bound on the keys per place, times one on the places per mark.
  BINNACLE_INLINE static Bits blur(Bits width) {
    return ((width >> 30) + 1) * ((1U << position_bits) / bins + 2);
  }

 private:
  static_assert(Tuned::fullest_bin < 256);
  BINNACLE_INLINE static int size_of_bin(unsigned word) { return word >> 16 & 0xffU; }
  BINNACLE_INLINE static int first_of_bin(unsigned word) { return word & 0xffffU; }

  BINNACLE_INLINE static void clear(int thread, Scratch& scratch) {
    BINNACLE_UNROLL
    for (int i = 0; i < own_quads; ++i) scratch.quads[i * Shape::threads + thread] = {};
    if (thread == 0) scratch.crowded = scratch.overfull = 0;
  }

  // Turns the counts into extents, and sets the flags. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE static void scan_bins(const Team& team, int thread, Scratch& scratch) {
    Quad* const quads = scratch.quads + thread * own_quads;
    unsigned total = 0;
    unsigned fullest = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < own_quads; ++i) {
      const Quad quad = quads[i];
      BINNACLE_UNROLL
      for (const unsigned size : quad.bins) {
        total += size;
        fullest = max(fullest, size);
      }
    }
    if (fullest > Tuned::crowded_bin) polled_store(&scratch.crowded, 1);
    if (fullest > Tuned::fullest_bin) polled_store(&scratch.overfull, 1);
    unsigned start = TeamScan<Shape, unsigned>::run(team, scratch.scan, total).before;
    BINNACLE_UNROLL
    for (int i = 0; i < own_quads; ++i) {
      Quad quad = quads[i];
      BINNACLE_UNROLL
      for (unsigned& bin : quad.bins) {
        const unsigned size = bin;
        bin = (size << 16) + start;
        start += size;
      }
      quads[i] = quad;
    }
    barrier<Shape>(team);
  }

  // Replaces each key's word by its rank. The first few marks of a bin, which are usually all of
  // them, are compared without a loop, so that the reads of a batch overlap. A key that is alone in
  // its bin has listed no mark.
  BINNACLE_INLINE static void compare_marks(const Scratch& scratch, const Items& own,
                                            const unsigned (&marks)[items],
                                            unsigned (&words)[items]) {
    constexpr int few = 4;
    unsigned lower[Batch] = {};
    own.for_each(
        [&](int item) {
          const unsigned* const others = scratch.marks + first_of_bin(words[item]);
          lower[item % Batch] = 0;
          BINNACLE_UNROLL
          for (int i = 0; i < few; ++i) {
            const unsigned other = size_of_bin(words[item]) > max(i, 1) ? others[i] : marks[item];
            lower[item % Batch] += other < marks[item];
          }
        },
        [&](int item) {
          const unsigned* const others = scratch.marks + first_of_bin(words[item]);
          BINNACLE_NO_UNROLL
          for (int i = few; i < size_of_bin(words[item]); ++i)
            lower[item % Batch] += others[i] < marks[item];
          words[item] = first_of_bin(words[item]) + lower[item % Batch];
        });
  }
};

}  // namespace binnacle::detail
