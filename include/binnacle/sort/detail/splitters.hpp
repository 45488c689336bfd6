// The splitters of a split sort, and the digits that they give. A key's digit is the number of
// splitters that are not above it:
//
//   splitters        20       35       90
//   keys        7    20  31       50       95
//   digits      0    1   1        2        3
//
// Such digits order keys as their top bits would, but give buckets of even size however the keys
// are clustered. Splitters are kept in the ordered form that a KeyOrder gives a key.
#pragma once

#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/merge_sort.hpp"

namespace binnacle::detail {

/// The digit function for a GPU, which searches a binary tree of the splitters.
template <class Key, int Radix>
struct SplitterDigits {
  using Bits = typename KeyOrder<Key>::Bits;
  /// Node 1 is the root, and node k has the children 2 k and 2 k + 1. The nodes of one depth are
  /// neighbours, so threads that read them seldom meet in a bank of scratch.
  struct Scratch {
    Bits tree[Radix];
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
      scratch.tree[node] = index < fan - 1 ? splitters[index] : largest<Bits>;
    }
  }

  template <int Items>
  BINNACLE_INLINE void classify(const Scratch& scratch, const Key (&keys)[Items],
                                int (&digits)[Items]) const {
    // A few keys descend side by side, so that their reads overlap.
    constexpr int abreast = Items <= 8 ? Items : 7;
    const int steps = depth();
    const Bits root = scratch.tree[1];
    BINNACLE_UNROLL
    for (int first = 0; first < Items; first += abreast) {
      Bits bits[abreast];
      unsigned nodes[abreast];
      BINNACLE_UNROLL
      for (int i = 0; i < abreast; ++i) {
        bits[i] = order(keys[min(first + i, Items - 1)]);
        nodes[i] = 2 + (bits[i] >= root);
      }
      BINNACLE_NO_UNROLL
      for (int step = 1; step < steps; ++step) {
        BINNACLE_UNROLL
        for (int i = 0; i < abreast; ++i)
          nodes[i] = 2 * nodes[i] + (bits[i] >= scratch.tree[nodes[i]]);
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

/// A team's sorted sample of up to `capacity` keys, in their ordered form.
template <class Tuning, class Bits, bool ForHost = Tuning::for_host>
struct Sample {
  using Sort = TeamMergeSort<typename SortTuning<Tuning>::BucketShape, Bits>;
  static constexpr int capacity = SortTuning<Tuning>::BucketShape::tile;
  typename Sort::Scratch scratch;

  template <class Team, class Draw>
  BINNACLE_INLINE void fill(const Team& team, int count, const Draw& draw) {
    scratch.tile.load(team, count, draw);
    Sort::sort(team, scratch, count, [](Bits a, Bits b) { return a < b; });
  }
  BINNACLE_INLINE Bits operator[](int i) const { return scratch.tile.key(i); }
};

template <class Tuning, class Bits>
struct Sample<Tuning, Bits, true> {
  static constexpr int capacity = SortTuning<Tuning>::samples_per_bucket
                                  << PartitionTuning<Tuning>::digit_bits;
  Bits keys[capacity];

  // A Shell sort with Ciura's gaps, which needs no second array.
  template <class Team, class Draw>
  BINNACLE_INLINE void fill(const Team& /*team*/, int count, const Draw& draw) {
    for (int i = 0; i < count; ++i) keys[i] = draw(i);
    const int gaps[] = {701, 301, 132, 57, 23, 10, 4, 1};
    for (const int gap : gaps) {
      for (int i = gap; i < count; ++i) {
        const Bits key = keys[i];
        int to = i;
        for (; to >= gap && key < keys[to - gap]; to -= gap) keys[to] = keys[to - gap];
        keys[to] = key;
      }
    }
  }
  BINNACLE_INLINE Bits operator[](int i) const { return keys[i]; }
};

/// Splitter number `index` of `fan - 1`, from a sorted sample of `count` keys. A key that is drawn
/// for two splitters is frequent. Its second splitter becomes the next key up, which gives it a
/// bucket of its own: 20, 35, 35 become 20, 35, 36.
template <class Key, class Sorted>
BINNACLE_INLINE auto splitter(const KeyOrder<Key>& order, const Sorted& sample, int count, int fan,
                              int index) {
  using Bits = typename KeyOrder<Key>::Bits;
  const Bits drawn = sample[(index + 1) * count / fan];
  const bool repeated = index > 0 && sample[index * count / fan] == drawn;
  return repeated && drawn < order.mask ? drawn + (Bits{1} << order.begin_bit) : drawn;
}

/// The fan for a segment of `size` elements. Buckets should come out near `bucket_target`, so that
/// each is worth a team. If that takes several levels, they get about the same fan. It is then
/// rounded up to a power of two, which leaves room for segments that come out large.
template <class Tuning>
BINNACLE_INLINE int fan_for(Count size, int levels_left) {
  constexpr int radix = 1 << PartitionTuning<Tuning>::digit_bits;
  const Count buckets = ceil_div(size, SortTuning<Tuning>::bucket_target);
  if (buckets <= radix || levels_left == 1) return static_cast<int>(min<Count>(buckets, radix));
  const int bits = bit_width(buckets - 1);
  const int levels = min(levels_left, ceil_div(bits, PartitionTuning<Tuning>::digit_bits));
  return 1 << min(PartitionTuning<Tuning>::digit_bits, ceil_div(bits, levels));
}

}  // namespace binnacle::detail
