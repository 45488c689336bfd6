// A stable partition in two launches, in which no team waits for another. The first kernel counts
// the digits and fills the tables. The second, the scatter, moves the elements.
//
// partition_tables.hpp defines segments, chunks and tiles, and policy.hpp says what a `Policy` is.
#pragma once

#include "binnacle/partition/detail/partition_scatter.hpp"
#include "binnacle/partition/detail/policy.hpp"
#include "binnacle/team/detail/last_to_finish.hpp"
#include "binnacle/team/histogram.hpp"

namespace binnacle::detail {

/// A team counts the digits of a chunk. The team that finishes a segment's last chunk then scans
/// the segment's counts into offsets.
template <class Tuning, class ShapeType, class Policy, class Source>
struct PartitionCount {
  using Shape = ShapeType;
  using Key = typename Policy::AnyMove::Key;
  using Digits = typename Policy::Digits;
  static constexpr int radix = 1 << PartitionTuning<Tuning>::digit_bits;
  using Histogram =
      TeamHistogram<Shape, radix, (radix <= 32 ? Counting::packed_bytes : Counting::atomic)>;
  struct Scratch {
    typename Histogram::Scratch histogram;
    typename Digits::Scratch digits;
    typename TeamScan<Shape, Count>::Scratch scan;
    typename TeamScan<Shape, SeenBits>::Scratch seen;
    /// For the scan of a segment: the sums of the parts of its columns, and those of the columns.
    Count part_sums[Shape::threads];
    Count sizes[radix];
    bool last;
  };

  Policy policy;
  Source source;
  PartitionTables tables;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (!policy.counts()) return;
    for (Count chunk = team.league_rank(); chunk < tables.use->chunks;
         chunk += team.league_size()) {
      Segment& segment = tables.segments[tables.chunk_segments[chunk]];
      count(team, scratch, segment, chunk - segment.first_chunk);

      // The thread that tells the other teams must itself fence, after all of its team have
      // written.
      barrier<Shape>(team);
      if (team.team_rank() == 0) {
        scratch.last = is_last_to_finish(&segment.counted_chunks, segment.chunks);
        if (scratch.last) segment.counted_chunks = 0;  // for the next pass over the same segment
        Kokkos::memory_fence();
      }
      barrier<Shape>(team);
      if (scratch.last) scan(team, scratch, segment);
      barrier<Shape>(team);
    }
  }

 private:
  // Writes the record and the offsets of each tile of a chunk, and then the chunk's counts.
  template <class Team>
  BINNACLE_INLINE void count(const Team& team, Scratch& scratch, const Segment& segment,
                             Count chunk) const {
    const int thread = team.team_rank();
    const int fan = segment.fan;
    const Count segment_end = segment.begin + segment.size;
    const Count tiles = ceil_div(segment.size, tables.tile_size);
    const Count end_tile = share_begin(tiles, segment.chunks, chunk + 1);
    const Count first_tile = share_begin(tiles, segment.chunks, chunk);
    TileRecord record{segment.begin + first_tile * tables.tile_size,
                      segment.first_column,
                      segment.chunk_entry + chunk * fan,
                      segment.tile_entry + first_tile * fan,
                      0,
                      fan};
    TileRecord* const records = tables.tiles + segment.first_tile;
    const auto keys_from = policy.keys();
    const Digits digits = policy.digits(fan, segment.first_column);
    digits.template prepare<Shape>(thread, scratch.digits);
    Histogram histogram(team, scratch.histogram);
    SeenBits seen{};

    for (Count tile = first_tile; tile < end_tile; ++tile) {
      record.count = static_cast<int>(min(tables.tile_size, segment_end - record.begin));
      if (thread == 0) records[tile] = record;
      // A tile may be longer than this kernel's shape, and is then read in several blocks.
      for (int done = 0; done < record.count; done += Shape::tile) {
        const int block = min(Shape::tile, record.count - done);
        Key keys[Shape::items] = {};
        int key_digits[Shape::items];
        first_read_tile<Shape>(source, keys_from, record.begin + done, block, thread, keys);
        // The counts so far are this tile's offsets within its chunk.
        if (done == 0) {
          histogram.finish(team);
          for (int digit = thread; digit < fan; digit += Shape::threads) {
            tables.tile_offsets[record.tile_entry + digit] = histogram.count(digit);
          }
          barrier<Shape>(team);
        }
        digits.classify(scratch.digits, keys, key_digits);
        for_striped<Shape>(thread, block, [&](int item, int) {
          histogram.add(key_digits[item]);
          policy.saw(seen, keys[item]);
        });
      }
      record.begin += tables.tile_size;
      record.tile_entry += fan;
    }
    histogram.finish(team);
    for (int digit = thread; digit < fan; digit += Shape::threads) {
      polled_store(&tables.chunk_offsets[record.chunk_entry + digit].count, histogram.count(digit));
    }
    policy.template report<Shape>(team, scratch.seen, seen);
  }

  // Turns the counts of a segment's chunks into offsets, and finds where its buckets begin.
  template <class Team>
  BINNACLE_INLINE void scan(const Team& team, Scratch& scratch, const Segment& segment) const {
    scan_columns(team, scratch, segment);
    constexpr int share = ceil_div(radix, Shape::threads);
    const int first = team.team_rank() * share;
    Count sizes[share] = {};
    Count total = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      if (first + i < segment.fan) sizes[i] = scratch.sizes[first + i];
      total += sizes[i];
    }
    Count start = segment.begin + TeamScan<Shape, Count>::run(team, scratch.scan, total).before;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      if (first + i >= segment.fan) break;
      tables.digit_starts[segment.first_column + first + i] = start;
      policy.bucket(segment, first + i, start, sizes[i]);
      start += sizes[i];
    }
  }

  /// The counts that a thread reads at once, which hides the latency.
  static constexpr int batch = 24;

  // Turns each digit's counts into offsets, and notes their sum. With a small fan, several threads
  // share a column, and each takes a part of its chunks. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE void scan_columns(const Team& team, Scratch& scratch,
                                    const Segment& segment) const {
    const int fan = segment.fan;
    const int chunks = segment.chunks;
    const int parts = max(1, min(Shape::threads / fan, ceil_div(chunks, batch)));
    const int rows = ceil_div(chunks, parts);
    // A job is one part of one column, and has the number `part * fan + digit`.
    const auto walk = [&](int job, Count start, bool writes) {
      const int first = job / fan * rows;
      return walk_column(segment.chunk_entry + Count{first} * fan + job % fan, fan,
                         min(rows, chunks - first), start, writes);
    };
    const int thread = team.team_rank();
    if (parts > 1) {
      if (thread < (parts - 1) * fan) scratch.part_sums[thread] = walk(thread, 0, false);
      barrier<Shape>(team);
    }
    for (int job = thread; job < parts * fan; job += Shape::threads) {
      Count start = 0;
      for (int earlier = job - fan; earlier >= 0; earlier -= fan)
        start += scratch.part_sums[earlier];
      const Count end = walk(job, start, true);
      if (job / fan == parts - 1) scratch.sizes[job % fan] = end;
    }
    barrier<Shape>(team);
  }

  // Adds to `total` the counts of `rows` entries, which are `fan` apart from the `first` on. If it
  // `writes`, each entry gets the sum so far.
  BINNACLE_INLINE Count walk_column(Count first, int fan, int rows, Count total,
                                    bool writes) const {
    BINNACLE_NO_UNROLL
    for (int row = 0; row < rows; row += batch) {
      ChunkEntry* const entries = tables.chunk_offsets + first + Count{row} * fan;
      unsigned counts[batch];
      // Each loop finds the addresses anew, so that they take no registers.
      const int step = not_hoisted(fan);
      BINNACLE_UNROLL
      for (int i = 0, at = 0; i < batch; ++i, at += step)
        counts[i] = i < rows - row ? polled_load(&entries[at].count) : 0;
      const int step_again = not_hoisted(fan);
      BINNACLE_UNROLL
      for (int i = 0, at = 0; i < batch; ++i, at += step_again) {
        if (writes && i < rows - row) entries[at].offset = total;
        total += counts[i];
      }
    }
    return total;
  }
};

/// Partitions the segments that have been opened in `tables`. Pending keys are stored as they are
/// counted.
template <class Tuning, class Shape, class Exec, class Policy, class Source>
void partition(const Call<Exec>& call, const PartitionSizes& sizes, const PartitionTables& tables,
               const Policy& policy, const Source& source) {
  // A GPU thread that computes keys from positions has no registers for a whole tile's keys.
  constexpr bool in_batches = has_two_steps<Source> && Shape::threads > 1;
  using Counter = detail::Shape<typename Shape::Warp, Shape::threads,
                                in_batches ? min(Shape::items, fetched_at_once) : Shape::items,
                                Shape::resident>;
  call.teams("count", min(sizes.most_chunks, 8 * Tuning::wave(call.exec())),
             PartitionCount<Tuning, Counter, Policy, Source>{policy, source, tables});
  call.teams("scatter", sizes.most_tiles, PartitionScatter<Tuning, Shape, Policy>{policy, tables});
}

/// A partition whose only segment is a whole array, with its tables.
template <class Tuning, class Shape>
struct ArrayPartition {
  Count n = 0;
  PartitionSizes sizes;
  PartitionTables tables;
  SeenBits* seen = nullptr;

  ArrayPartition() = default;
  template <class Exec>
  ArrayPartition(const Exec& exec, Arena& arena, Count size)
      : n(size),
        sizes(PartitionSizes::of<Tuning, Shape>(exec, size, 1,
                                                1 << PartitionTuning<Tuning>::digit_bits)) {
    seen = arena.take<SeenBits>(1);
    auto* use = arena.take<TableUse>(1);
    tables = PartitionTables(arena, sizes, use, arena.take<Segment>(1));
  }

  struct Open {
    PartitionTables tables;
    SeenBits* seen;
    Count n;
    int fan;
    const Count* first;
    BINNACLE_INLINE void operator()(Count /*only*/) const {
      *seen = {};
      *tables.use = {};
      const Count begin = first == nullptr ? 0 : *first;
      tables.open(0, begin, n - begin, fan);
    }
  };

  /// Sets the segment up for any number of run()s with that fan. If `first` is not null, it points
  /// to a position in device memory, and the elements before that are left out.
  template <class Exec>
  void open(const Call<Exec>& call, int fan, const Count* first = nullptr) const {
    call.for_each("open", 1, Open{tables, seen, n, fan, first});
  }

  template <class Exec, class Policy, class Source>
  void run(const Call<Exec>& call, const Policy& policy, const Source& source) const {
    partition<Tuning, Shape>(call, sizes, tables, policy, source);
  }
};

}  // namespace binnacle::detail
