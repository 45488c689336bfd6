// The sorted sample of a segment, and the splitters that are chosen from it.
#pragma once

#include "binnacle/sort/detail/rank_by_interpolation.hpp"
#include "binnacle/team/merge_sort.hpp"

namespace binnacle::detail {

/// A team's sorted sample of up to `capacity` keys, in their ordered form.
template <class Tuning, class Bits, bool ForHost = Tuning::for_host>
struct Sample {
  using Shape = typename SortTuning<Tuning>::SampleShape;
  using Rank = RankByInterpolation<Tuning, Shape, Shape::items, Bits>;
  static constexpr int capacity = Shape::tile;
  union {
    typename Rank::Scratch rank;
    TeamTile<Shape, Bits> tile;
  };
  int unsorted;

  /// Collective. Sorts `draw(0)` to `draw(count - 1)`, and ends in a barrier.
  template <class Team, class Draw>
  BINNACLE_INLINE void fill(const Team& team, int count, const Draw& draw) {
    const typename Rank::Items own(team.team_rank(), count);
    Bits keys[Shape::items] = {};
    own.for_each([&](int item) { keys[item] = draw(min(own.position(item), count - 1)); });
    if (team.team_rank() == 0) unsorted = 0;
    int ranks[Shape::items] = {};
    const auto itself = [](Bits bits) { return bits; };
    const bool ranked =
        Rank::run(team, rank, count, keys, itself, KeyRange<Bits>::unknown(), ranks);
    barrier<Shape>(team);
    own.for_each([&](int item) {
      if (own.has(item)) tile.set(ranked ? ranks[item] : own.position(item), keys[item], 0);
    });
    barrier<Shape>(team);
    for_striped<Shape>(team.team_rank(), count - 1, [&](int, int at) {
      if (tile.key(at + 1) < tile.key(at)) polled_store(&unsorted, 1);
    });
    barrier<Shape>(team);
    if (unsorted != 0)
      TeamMergeSort<Shape, Bits>::sort_tile(team, tile, count,
                                            [](Bits a, Bits b) { return a < b; });
  }
  BINNACLE_INLINE Bits operator[](int i) const { return tile.key(i); }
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
