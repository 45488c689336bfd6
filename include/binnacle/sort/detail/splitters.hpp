// The splitters of a split sort, and the digits that they give. A key's digit is the number of
// splitters that are not above it:
//
//   splitters        20       35       90
//   keys        7    20  31       50       95
//   digits      0    1   1        2        3
//
// Such digits order keys as their top bits would, but give buckets of even size however the keys
// are clustered. Splitters are kept in the ordered form that a KeyOrder gives a key.
//
// A GPU searches words of 32 bits faster than wider ones. So if a segment's splitters are far
// enough apart, they are rounded down until they differ only in 32 neighboring bits, their
// *prefix*. The *shift* is the number of bits below the prefix, and is kept in the entry after the
// last splitter. With decimal digits, a common part of 7, and prefixes and a shift of two digits:
//
//   as drawn    7 12 38     7 40 51     7 83 09
//   rounded     7 12 00     7 40 00     7 83 00
#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/team/shape.hpp"

namespace binnacle::detail {

/// Whether splitters that are far enough apart are given prefixes.
template <class Tuning, class Bits>
inline constexpr bool searches_prefixes = !Tuning::for_host && sizeof(Bits) > 4;
/// The shift of splitters that have no prefixes.
inline constexpr int no_prefixes = 64;

/// The digit function for a GPU, which searches a binary tree of the splitters.
template <class Key, int Radix>
struct SplitterDigits {
  using Bits = typename KeyOrder<Key>::Bits;
  static constexpr bool is_wide = sizeof(Bits) > 4;
  /// Node 1 is the root, and node k has the children 2 k and 2 k + 1. The nodes of one depth are
  /// neighbours, so threads that read them seldom meet in a bank of scratch.
  struct Scratch {
    Bits tree[Radix];
    std::uint32_t prefixes[is_wide ? Radix : 1];
    int shift;
    /// The bits above the prefix, which all splitters share.
    std::uint32_t common;
  };

  KeyOrder<Key> order;
  /// `fan - 1` of them, ascending.
  const Bits* splitters;
  int fan;

  BINNACLE_INLINE int depth() const { return bit_width(fan - 1); }

  /// A barrier is owed before classify().
  template <class Shape>
  BINNACLE_INLINE void prepare(int thread, Scratch& scratch) const {
    for (int node = thread + 1; node < 1 << depth(); node += Shape::threads) {
      const int level = bit_width(node) - 1;
      const int index = ((2 * (node - (1 << level)) + 1) << (depth() - 1 - level)) - 1;
      const Bits splitter = index < fan - 1 ? splitters[index] : largest<Bits>;
      scratch.tree[node] = splitter;
      if constexpr (is_wide) {
        const auto shift = static_cast<int>(splitters[fan - 1]);
        const Bits shifted = splitter >> shift % no_prefixes;
        scratch.prefixes[node] = static_cast<std::uint32_t>(shifted);
        if (node == 1) {
          scratch.shift = shift;
          scratch.common = static_cast<std::uint32_t>(shifted >> 32);
        }
      }
    }
  }

  template <int Items>
  BINNACLE_INLINE void classify(const Scratch& scratch, const Key (&keys)[Items],
                                int (&digits)[Items]) const {
    if constexpr (is_wide) {
      const int shift = scratch.shift;
      const std::uint32_t common = scratch.common;
      if (shift != no_prefixes) {
        // No splitter's prefix is 0, so that stands for a key below them all.
        return descend(scratch.prefixes, digits, [&](int item) {
          const Bits shifted = order(keys[item]) >> shift;
          const auto upper = static_cast<std::uint32_t>(shifted >> 32);
          return upper < common ? 0 : upper > common ? ~0U : static_cast<std::uint32_t>(shifted);
        });
      }
    }
    descend(scratch.tree, digits, [&](int item) { return order(keys[item]); });
  }

 private:
  template <class Word, int Items, class WordOfItem>
  BINNACLE_INLINE void descend(const Word (&tree)[Radix], int (&digits)[Items],
                               const WordOfItem& word_of) const {
    // A few keys descend side by side, so that their reads overlap.
    constexpr int abreast = ceil_div(Items, ceil_div(Items, 8));
    const int steps = depth();
    const Word root = tree[1];
    BINNACLE_UNROLL
    for (int first = 0; first < Items; first += abreast) {
      Word words[abreast];
      unsigned nodes[abreast];
      BINNACLE_UNROLL
      for (int i = 0; i < abreast; ++i) {
        words[i] = word_of(min(first + i, Items - 1));
        nodes[i] = 2 + (words[i] >= root);
      }
      BINNACLE_NO_UNROLL
      for (int step = 1; step < steps; ++step) {
        BINNACLE_UNROLL
        for (int i = 0; i < abreast; ++i) nodes[i] = 2 * nodes[i] + (words[i] >= tree[nodes[i]]);
      }
      BINNACLE_UNROLL
      for (int i = 0; i < abreast; ++i) {
        if (first + i < Items) digits[first + i] = min<int>(nodes[i] - (1 << steps), fan - 1);
      }
    }
  }
};

/// The same digits for a host thread. The range of the splitters is cut into equal cells, and a
/// table gives each cell's first splitter. A binary search goes on from there, and for evenly
/// spread keys it takes one step.
template <class Key, int Radix>
struct TabledSplitterDigits {
  using Bits = typename KeyOrder<Key>::Bits;
  static constexpr int cell_bits = 12;
  struct Scratch {
    /// Padded, so that a search may run past the end.
    Bits splitters[2 * Radix];
    /// The number of splitters in earlier cells.
    std::uint8_t before[1 << cell_bits];
    int shift;
    /// The first step of a search that covers the fullest cell.
    int first_step;
  };

  KeyOrder<Key> order;
  const Bits* splitters;
  int fan;

  template <class Shape>
  BINNACLE_INLINE void prepare(int /*thread*/, Scratch& scratch) const {
    for (int i = 0; i < 2 * Radix; ++i)
      scratch.splitters[i] = i < fan - 1 ? splitters[i] : largest<Bits>;
    scratch.shift = max(0, bit_width(splitters[fan - 2] - splitters[0]) - cell_bits);
    int fullest = 1;
    for (int cell = 0, count = 0; cell < 1 << cell_bits; ++cell) {
      scratch.before[cell] = static_cast<std::uint8_t>(count);
      while (count < fan - 1 &&
             static_cast<int>((splitters[count] - splitters[0]) >> scratch.shift) == cell)
        ++count;
      fullest = max(fullest, count - scratch.before[cell]);
    }
    scratch.first_step = 1 << (bit_width(fullest) - 1);
  }

  // All keys take the same steps, side by side, so that no branch depends on them.
  template <int Items>
  BINNACLE_INLINE void classify(const Scratch& scratch, const Key (&keys)[Items],
                                int (&digits)[Items]) const {
    const Bits low = scratch.splitters[0];
    const Bits high = scratch.splitters[fan - 2];
    const int shift = scratch.shift;
    Bits bits[Items];
    Count found[Items];
    for (int item = 0; item < Items; ++item) {
      bits[item] = order(keys[item]);
      found[item] = scratch.before[(min(max(bits[item], low), high) - low) >> shift];
    }
    for (Count step = scratch.first_step; step > 0; step /= 2) {
      const Bits* const ahead = scratch.splitters + step - 1;
      for (int item = 0; item < Items; ++item)
        found[item] += step & -Count{ahead[found[item]] <= bits[item]};
    }
    for (int item = 0; item < Items; ++item)
      digits[item] = min(static_cast<int>(found[item]), fan - 1);
  }
};

}  // namespace binnacle::detail
