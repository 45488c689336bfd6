// One team sorts one bucket.
//
// A bucket spans a narrow range of keys, within which they are usually near uniform. So a key's
// place in that range is interpolated to one of `tile` bins, atomics count the bins, and the few
// keys that share a bin are ranked by comparing them. Any other bucket is merge sorted.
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
  /// A mark is a key's place within its bin above its position, so marks compare stably.
  static constexpr int position_bits = 13;
  static_assert(Shape::tile <= 1 << position_bits);

 public:
  struct Scratch {
    struct Binning {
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

    // Marks have fewer bits than keys, so the order that they gave is checked as it is written.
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

    int(&arrivals)[items] = ranks;
    int(&extents)[items] = ranks;

    for_striped<Shape>(thread, count, [&](int item, int) {
      arrivals[item] = scratch_add<Shape>(starts[scaled(item) >> 32], 1);
    });
    barrier<Shape>(team);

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

    unsigned marks[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      const std::uint64_t scaled_key = scaled(item);
      const unsigned extent = starts[scaled_key >> 32];
      marks[item] = mark_of(scaled_key, at);
      scratch.binning.marks[(extent & 0xffffU) + arrivals[item]] = marks[item];
      extents[item] = static_cast<int>(extent);
    });
    barrier<Shape>(team);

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
