// One GPU team sorts one bucket, in scratch.
//
// A bucket spans a narrow range of keys, within which they are usually near uniform. So the range
// is cut into as many equal bins as a tile has items, and few keys share a bin. A key's rank is the
// number of keys in lower bins, plus the number of lower keys in its own:
//
//   keys, from 0 to 39    31   4   17   12
//   bin, of width 10       3   0    1    1
//   keys in lower bins     3   0    1    1
//   rank                   3   0    2    1
//
// A bucket that is far from uniform is merge sorted instead.
#pragma once

#include "binnacle/sort/detail/bucket.hpp"
#include "binnacle/sort/detail/thread_steps.hpp"
#include "binnacle/sort/detail/tile_values.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/merge_sort.hpp"

namespace binnacle::detail {

template <class Tuning, class AnyBuffers>
class TeamBucketSort {
  using Shape = typename SortTuning<Tuning>::BucketShape;
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using AnyMove = typename AnyBuffers::AnyMove;
  using Range = KeyRange<Bits>;
  static constexpr int items = Shape::items;
  static constexpr int bins = Shape::tile;
  /// The keys of one bin are compared by their marks, which have 32 bits. The high bits of a mark
  /// say how far into its bin the key lies. The low bits are its position in the tile, which makes
  /// the order stable.
  static constexpr int position_bits = 13;
  static_assert(Shape::tile <= 1 << position_bits);

 public:
  struct Scratch {
    struct Binning {
      /// Per bin: first its count, and then its extent, which is `count << 16 | first rank`.
      unsigned starts[bins];
      unsigned marks[Shape::tile];
    };
    union {
      Binning binning;
      TeamTile<Shape, Key> tile;
      typename AnyBuffers::Word words[Shape::tile];
    };
    typename TeamScan<Shape, unsigned>::Scratch scan;
    typename TeamScan<Shape, Range>::Scratch range;
    /// Flags: whether some bin is too full, and whether the marks gave a wrong order.
    int crowded;
    int misordered;
  };

  /// Sorts the bucket into the result. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE static void run(const Team& team, Scratch& scratch, const AnyBuffers& buffers,
                                  const KeyOrder<Key>& order, const Bucket<Bits>& bucket) {
    // A bucket of more than one tile is rare: its tiles are sorted, and then merged in memory.
    const int passes = merge_passes(bucket.size, Shape::tile);
    Buffer buffer = passes % 2 == 0 ? Buffer::result : Buffer::spare;
    for (Count done = 0; done < bucket.size; done += Shape::tile) {
      sort_tile(team, scratch, buffers.move(bucket.buffer, buffer, passes == 0), order,
                bucket.begin + done, static_cast<int>(min<Count>(Shape::tile, bucket.size - done)),
                bucket.range);
    }
    for (int pass = 0; pass < passes; ++pass, buffer = other_than(buffer)) {
      const AnyMove move = buffers.move(buffer, other_than(buffer), pass + 1 == passes);
      for (Count first = team.team_rank() * items; first < bucket.size; first += Shape::tile) {
        merge_stretch(move, bucket.begin, bucket.size, Count{Shape::tile} << pass, first,
                      min<Count>(items, bucket.size - first), order);
      }
      barrier<Shape>(team);
    }
  }

 private:
  template <class Team>
  BINNACLE_INLINE static void sort_tile(const Team& team, Scratch& scratch, const AnyMove& move,
                                        const KeyOrder<Key>& order, Count begin, int count,
                                        Range range) {
    const int thread = team.team_rank();
    Key keys[items] = {};
    int ranks[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) { keys[item] = move.key(begin + at); });
    move.prefetch_values(begin, count, thread, Shape::threads);
    for_striped<Shape>(thread, bins, [&](int, int bin) { scratch.binning.starts[bin] = 0; });
    if (thread == 0) scratch.crowded = scratch.misordered = 0;
    if (range.known()) {
      barrier<Shape>(team);
    } else {
      for_striped<Shape>(thread, count, [&](int item, int) {
        range.join(range, {order(keys[item]), order(keys[item])});
      });
      range = TeamScan<Shape, Range>::run(team, scratch.range, range, range).total;
    }

    const bool equal = range.low == range.high;
    const bool ranked = !equal && interpolate(team, scratch, order, keys, count, range, ranks);
    barrier<Shape>(team);
    for_striped<Shape>(thread, count, [&](int item, int at) {
      scratch.tile.set(ranked ? ranks[item] : at, keys[item], at);
    });
    barrier<Shape>(team);

    // Marks have fewer bits than keys, so they can put close keys in the wrong order. The order is
    // therefore checked as it is written. If it is wrong, a second attempt merge sorts the tile.
    bool sorted = ranked || equal;
    BINNACLE_NO_UNROLL
    for (int attempt = 0; attempt < 2; ++attempt) {
      if (!sorted) TeamMergeSort<Shape, Key>::sort_tile(team, scratch.tile, count, order);
      TileValues<Shape, AnyMove> values(move, begin, count, thread);
      bool misordered = false;
      for_striped<Shape>(thread, count, [&](int, int at) {
        const Key key = scratch.tile.key(at);
        misordered |= order(key, scratch.tile.key(max(at - 1, 0)));
        if (move.writes_keys()) move.key_to(begin + at) = key;
      });
      if (misordered) polled_store(&scratch.misordered, 1);
      barrier<Shape>(team);
      sorted = !sorted || scratch.misordered == 0;
      if (sorted) return values.follow(team, scratch.tile, scratch.words);
    }
  }

  // Finds the ranks, or returns false if some bin is too full for that to be quick.
  template <class Team>
  BINNACLE_INLINE static bool interpolate(const Team& team, Scratch& scratch,
                                          const KeyOrder<Key>& order, const Key (&keys)[items],
                                          int count, const Range& range, int (&ranks)[items]) {
    const int thread = team.team_rank();
    unsigned* const starts = scratch.binning.starts;
    // A scaled key has the key's bin in its upper 32 bits, and how far into that bin it lies in the
    // lower.
    const int unused_bits = bits_of<Bits> - bit_width(range.high - range.low);
    const auto top_word = [&](Bits bits) {
      return static_cast<std::uint32_t>((bits - range.low) << unused_bits >> (bits_of<Bits> - 32));
    };
    // Rounded down far enough that the highest key stays inside the last bin.
    const std::uint32_t scale = (std::uint32_t{bins} << 16) / ((top_word(range.high) >> 16) + 1);
    const auto scaled = [&](int item) {
      return std::uint64_t{top_word(order(keys[item]))} * scale;
    };
    const auto mark_of = [](std::uint64_t scaled_key, int at) {
      return (static_cast<unsigned>(scaled_key) & ~low_bits<unsigned>(position_bits)) | at;
    };

    // Each key needs three numbers, one after the other, so they share the registers of `ranks`.
    // Its arrival says how many keys were counted in its bin before it. Its extent is its bin's.
    int(&arrivals)[items] = ranks;
    int(&extents)[items] = ranks;

    for_striped<Shape>(thread, count, [&](int item, int) {
      arrivals[item] = scratch_add<Shape>(starts[scaled(item) >> 32], 1);
    });
    barrier<Shape>(team);

    // Scan the counts into extents. Each thread takes `items` consecutive bins.
    unsigned sizes[items];
    unsigned total = 0;
    unsigned fullest = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < items; ++i) {
      sizes[i] = starts[thread * items + i];
      total += sizes[i];
      fullest = max(fullest, sizes[i]);
    }
    if (fullest > SortTuning<Tuning>::fullest_bin) polled_store(&scratch.crowded, 1);
    unsigned start = TeamScan<Shape, unsigned>::run(team, scratch.scan, total).before;
    if (scratch.crowded != 0) return false;
    // A bin's size goes above its start, so that one read gives both.
    BINNACLE_UNROLL
    for (int i = 0; i < items; ++i) {
      starts[thread * items + i] = sizes[i] << 16 | start;
      start += sizes[i];
    }
    barrier<Shape>(team);

    // List the marks by bin. Within a bin they are in the order of arrival, which is arbitrary.
    unsigned marks[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      const std::uint64_t scaled_key = scaled(item);
      const unsigned extent = starts[scaled_key >> 32];
      marks[item] = mark_of(scaled_key, at);
      scratch.binning.marks[(extent & 0xffffU) + arrivals[item]] = marks[item];
      extents[item] = static_cast<int>(extent);
    });
    barrier<Shape>(team);

    // Compare each key's mark with the others of its bin.
    for_striped<Shape>(thread, count, [&](int item, int) {
      const int first = extents[item] & 0xffff;
      const int size = extents[item] >> 16;
      ranks[item] = first;
      if (size == 1) return;
      BINNACLE_NO_UNROLL
      for (int i = first; i < first + size; ++i)
        ranks[item] += scratch.binning.marks[i] < marks[item];
    });
    return true;
  }
};

}  // namespace binnacle::detail
