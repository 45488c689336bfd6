// Binning on a GPU in three or four launches, for few rows whose ids have two digits.
//
// One pass of the short radix sort orders the rows by their high digit. That gives buckets of
// consecutive bins. A team then ranks one bucket by the low digit, and its counts are the offsets.
//
// A bucket that is longer than a tile is cut into parts of one tile, each with a team of its own.
// Team b has the first part of bucket b. The later parts begin at least a tile apart, so at most
// one begins in each tile of the whole array, and the teams after those of the buckets take one
// each:
//
//   tiles     |0      |1      |2      |3      |
//   buckets   |0 |1                  |2 |3    |
//   teams     |0 |1      |4      |5  |2 |3    |
//
// Such teams need the counts of all the parts of their bucket. A launch in between stores those in
// a table, except for the shortest inputs, where each team counts the whole bucket sooner.
#pragma once

#include "binnacle/group/detail/clamped_ids.hpp"
#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/sort/detail/short_radix.hpp"

namespace binnacle::detail {

template <class Tuning, class ShapeType, class AnyMoveType>
struct BucketParts {
  using Shape = ShapeType;
  using AnyMove = AnyMoveType;
  static constexpr int radix = 1 << PartitionTuning<Tuning>::digit_bits;

  /// The rows [begin, begin + count) of a bucket whose rows are [first, last).
  struct Part {
    int bucket;
    unsigned first;
    unsigned last;
    unsigned begin;
    int count;
    BINNACLE_INLINE bool is_whole() const { return static_cast<unsigned>(count) == last - first; }
  };

  AnyMove move;
  WindowDigits<typename AnyMove::Key> digits;
  /// The bins per bucket.
  int fan;
  int buckets;
  Count n;
  const unsigned* starts;
  /// A row of `radix` counts for each team, or null.
  unsigned* table;

  static Count league(int buckets, Count n) { return buckets + (n - 1) / Shape::tile; }

  /// Collective. Finds this team's part, and returns false if it has none.
  template <class Team>
  BINNACLE_INLINE bool find(const Team& team, int& bucket_in_scratch, Part& part) const {
    if (team.league_rank() < buckets) {
      part = part_of(team.league_rank(), 0);
      return true;
    }
    const unsigned tile_begin = (team.league_rank() - buckets + 1) * unsigned{Shape::tile};
    for (int bucket = team.team_rank(); bucket < buckets; bucket += Shape::threads) {
      if (starts[bucket] <= tile_begin && tile_begin < end_of(bucket)) bucket_in_scratch = bucket;
    }
    barrier<Shape>(team);
    const int bucket = bucket_in_scratch;
    part = part_of(bucket, ceil_div<unsigned>(tile_begin - starts[bucket], Shape::tile));
    return part.begin != part.first && part.count > 0;
  }

  /// The counts of the k-th part of a bucket.
  BINNACLE_INLINE unsigned* row_of(const Part& any, int k) const {
    return table + (k == 0 ? any.bucket : buckets + any.first / Shape::tile + k - 1) * radix;
  }

  /// Adds the low digits of the rows [begin, end) to `counts`, which lie in scratch.
  BINNACLE_INLINE void count(int thread, unsigned begin, unsigned end, unsigned* counts) const {
    using Long = detail::Shape<typename Shape::Warp, Shape::threads, 8>;
    for (; begin < end; begin += Long::tile) {
      const int size = static_cast<int>(min<unsigned>(Long::tile, end - begin));
      typename AnyMove::Key keys[Long::items] = {};
      read_tile<Long>(StoredKeys{}, move.keys_from, begin, size, thread, keys);
      for_striped<Long>(thread, size, [&](int item, int) {
        scratch_add<Shape>(counts[digits.window(keys[item])], 1);
      });
    }
  }

 private:
  BINNACLE_INLINE unsigned end_of(int bucket) const {
    return bucket + 1 < buckets ? starts[bucket + 1] : static_cast<unsigned>(n);
  }
  BINNACLE_INLINE Part part_of(int bucket, unsigned k) const {
    const unsigned first = starts[bucket];
    const unsigned last = end_of(bucket);
    const unsigned begin = min(first + k * Shape::tile, last);
    return {bucket, first, last, begin, static_cast<int>(min<unsigned>(Shape::tile, last - begin))};
  }
};

template <class Parts>
struct CountParts {
  using Shape = typename Parts::Shape;
  struct Scratch {
    unsigned counts[Parts::radix];
    int bucket;
  };
  Parts parts;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    typename Parts::Part part;
    if (!parts.find(team, scratch.bucket, part) || part.is_whole()) return;
    for (int digit = thread; digit < parts.fan; digit += Shape::threads) scratch.counts[digit] = 0;
    barrier<Shape>(team);
    parts.count(thread, part.begin, part.begin + part.count, scratch.counts);
    barrier<Shape>(team);
    for (int digit = thread; digit < parts.fan; digit += Shape::threads)
      parts.table[team.league_rank() * Parts::radix + digit] = scratch.counts[digit];
  }
};

template <class Tuning, class Parts, class Offsets>
struct FinishParts {
  using Shape = typename Parts::Shape;
  using Part = typename Parts::Part;
  using AnyMove = typename Parts::AnyMove;
  using Scatter = TileScatter<Tuning, Shape, AnyMove, WindowDigits<typename AnyMove::Key>>;
  struct Scratch {
    typename Scatter::Scratch tile;
    DigitStarts<Shape, Parts::radix> starts;
    int bucket;
  };
  Parts parts;
  Count stray;
  Offsets offsets;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    Part part;
    if (!parts.find(team, scratch.bucket, part)) return;
    if (!part.is_whole()) add_up_bucket(team, scratch.starts, part);
    const auto settle = [&] {
      for (int digit = team.team_rank(); digit < parts.fan; digit += Shape::threads) {
        const unsigned start = part.count == 0   ? part.first
                               : part.is_whole() ? part.first + scratch.tile.bounds[digit]
                                                 : scratch.starts.next[digit];
        scratch.tile.starts[digit] = start;
        const Count bin = Count{part.bucket} * parts.fan + digit;
        if (part.begin == part.first && bin <= stray)
          offsets(bin) = static_cast<typename Offsets::value_type>(start);
      }
    };
    if (part.count == 0) return settle();
    Scatter::run(
        team, scratch.tile, parts.move, part.begin, part.count, parts.fan, parts.digits,
        [](int /*digit*/, int /*count*/) {}, settle);
  }

 private:
  template <class Team>
  BINNACLE_INLINE void add_up_bucket(const Team& team, DigitStarts<Shape, Parts::radix>& starts,
                                     const Part& part) const {
    const int thread = team.team_rank();
    starts.clear(team);
    if (parts.table != nullptr) {
      starts.add_rows(thread, parts.fan, ceil_div<unsigned>(part.last - part.first, Shape::tile),
                      (part.begin - part.first) / Shape::tile,
                      [&](int k) { return parts.row_of(part, k); });
    } else {
      parts.count(thread, part.first, part.begin, starts.next);
      parts.count(thread, part.begin, part.last, starts.totals);
      barrier<Shape>(team);
      for (int digit = thread; digit < parts.fan; digit += Shape::threads)
        starts.totals[digit] += starts.next[digit];
    }
    starts.finish(team, part.first);
  }
};

template <class Tuning, class AnyBuffers>
class BinByBuckets {
  using Key = typename AnyBuffers::Key;
  template <class Shape>
  using PartsOf = BucketParts<Tuning, Shape, typename AnyBuffers::AnyMove>;
  using Short = PartsOf<typename GroupTuning<Tuning>::template Finish<AnyBuffers::bytes>>;
  using Shortest = PartsOf<typename SortTuning<Tuning>::ShortestPassShape>;
  static constexpr int digit_bits = PartitionTuning<Tuning>::digit_bits;

 public:
  /// Whether this is the way to bin n rows whose highest key is `stray`.
  static bool suit(Count n, Count stray) {
    return n > 0 && n <= GroupTuning<Tuning>::short_sort_limit &&
           ceil_div(bit_width(stray), digit_bits) == 2;
  }

  BinByBuckets(Arena& arena, Count n, bool recounts)
      : starts_(arena.take<unsigned>(Short::radix)),
        table_(recounts ? nullptr
                        : arena.take<unsigned>(Short::league(Short::radix, n) * Short::radix)),
        recounts_(recounts) {}

  /// The values start as an input.
  template <class Exec, class Source, class Offsets>
  void run(const Call<Exec>& call, const ShortRadixSort<Tuning, AnyBuffers>& sort,
           AnyBuffers buffers, Count n, Count stray, const Source& source,
           const Offsets& offsets) const {
    const int shift = bit_width(stray) - digit_bits;
    const int buckets = static_cast<int>(stray >> shift) + 1;
    const auto digits = [](int begin, int bits) {
      return WindowDigits<Key>{
          KeyOrder<Key>::template of<Key>(begin, begin + bits, false).digit(0, 1, bits)};
    };
    buffers.keys_wanted = false;
    sort.pass(call, buffers.move_of_pass(0, 2), digits(shift, digit_bits), Short::radix, {n},
              source, starts_);
    const auto finish = [&](const auto& parts) {
      using Parts = std::decay_t<decltype(parts)>;
      call.teams("finish", Parts::league(buckets, n),
                 FinishParts<Tuning, Parts, Offsets>{parts, stray, offsets});
    };
    const auto move = buffers.move_of_pass(1, 2);
    if (recounts_)
      return finish(Shortest{move, digits(0, shift), 1 << shift, buckets, n, starts_, nullptr});
    const Short parts{move, digits(0, shift), 1 << shift, buckets, n, starts_, table_};
    call.teams("count_parts", Short::league(buckets, n), CountParts<Short>{parts});
    finish(parts);
  }

 private:
  unsigned* starts_;
  unsigned* table_;
  bool recounts_;
};

}  // namespace binnacle::detail
