// The two kernels of a partition: reduce (count the digits, then scan the table) and scatter.
//
// A `Pass` says what is partitioned:
//   AnyMove, Digits        the types of the next two
//   keys(), move()         the keys to count; the reads and writes of the scatter
//   digits(fan, column)    a segment's digit function
//   counts(), scatters()   whether each kernel has anything to do
//   saw(seen, key), report<Shape>(team, scratch, seen)    a look at every key that is counted
//   bucket(segment, digit, begin, size)                   called by one thread once that is known
#pragma once

#include "binnacle/sort/detail/partition_tables.hpp"
#include "binnacle/sort/detail/radix_plan.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/detail/last_to_finish.hpp"
#include "binnacle/team/histogram.hpp"

namespace binnacle::detail {

/// The hooks of a pass that needs none.
struct PlainPass {
  BINNACLE_INLINE static bool counts() { return true; }
  BINNACLE_INLINE static bool scatters() { return true; }
  template <class Key>
  BINNACLE_INLINE static void saw(SeenBits& /*seen*/, Key /*key*/) {}
  template <class Shape, class Team, class Scratch>
  BINNACLE_INLINE static void report(const Team&, Scratch&, const SeenBits&) {}
  BINNACLE_INLINE static void bucket(const Segment&, int /*digit*/, Count /*begin*/,
                                     Count /*size*/) {}
};

/// A team counts a chunk, and the team that finishes a segment's last chunk scans the segment.
template <class Tuning, class ShapeType, class Pass, class Source>
struct PartitionCount {
  using Shape = ShapeType;
  using Key = typename Pass::AnyMove::Key;
  using Digits = typename Pass::Digits;
  static constexpr int radix = 1 << SortTuning<Tuning>::digit_bits;
  using Histogram =
      TeamHistogram<Shape, radix, (radix <= 32 ? Counting::packed_bytes : Counting::atomic)>;
  struct Scratch {
    typename Histogram::Scratch histogram;
    typename Digits::Scratch digits;
    typename TeamScan<Shape, Count>::Scratch scan;
    typename TeamScan<Shape, SeenBits>::Scratch seen;
    bool last;
  };

  Pass pass;
  Source source;
  PartitionTables tables;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (!pass.counts()) return;
    for (Count chunk = team.league_rank(); chunk < tables.use->chunks;
         chunk += team.league_size()) {
      Segment& segment = tables.segments[tables.chunk_segments[chunk]];
      count(team, scratch, segment, chunk - segment.chunk);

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
                      segment.column,
                      segment.chunk_entry + chunk * fan,
                      segment.tile_entry + first_tile * fan,
                      0,
                      fan};
    TileRecord* const records = tables.tiles + segment.tile;
    const auto keys_from = pass.keys();
    const Digits digits = pass.digits(fan, segment.column);
    digits.template prepare<Shape>(thread, scratch.digits);
    Histogram histogram(team, scratch.histogram);
    SeenBits seen{};

    for (Count tile = first_tile; tile < end_tile; ++tile) {
      record.count = static_cast<int>(min(tables.tile_size, segment_end - record.begin));
      if (thread == 0) records[tile] = record;
      // A host tile is many blocks of Shape::tile, and any other is one.
      for (int done = 0; done < record.count; done += Shape::tile) {
        const int block = min(Shape::tile, record.count - done);
        Key keys[Shape::items] = {};
        int slots[Shape::items];
        first_read_tile<Shape>(source, keys_from, record.begin + done, block, thread, keys);
        if (done == 0) {
          histogram.finish(team);
          for (int digit = thread; digit < fan; digit += Shape::threads) {
            tables.tile_offsets[record.tile_entry + digit] = histogram.count(digit);
          }
          barrier<Shape>(team);
        }
        digits.classify(scratch.digits, keys, slots);
        for_striped<Shape>(thread, block, [&](int item, int) {
          histogram.add(slots[item]);
          pass.saw(seen, keys[item]);
        });
      }
      record.begin += tables.tile_size;
      record.tile_entry += fan;
    }
    histogram.finish(team);
    for (int digit = thread; digit < fan; digit += Shape::threads) {
      polled_store<Count>(&tables.chunk_offsets[record.chunk_entry + digit],
                          histogram.count(digit));
    }
    pass.template report<Shape>(team, scratch.seen, seen);
  }

  template <class Team>
  BINNACLE_INLINE void scan(const Team& team, Scratch& scratch, const Segment& segment) const {
    constexpr int share = ceil_div(radix, Shape::threads);
    const int first = team.team_rank() * share;
    Count sizes[share] = {};
    Count total = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      if (first + i < segment.fan) sizes[i] = scan_column(segment, first + i);
      total += sizes[i];
    }
    Count start = segment.begin + TeamScan<Shape, Count>::run(team, scratch.scan, total).before;
    BINNACLE_UNROLL
    for (int i = 0; i < share; ++i) {
      if (first + i >= segment.fan) break;
      tables.digit_starts[segment.column + first + i] = start;
      pass.bucket(segment, first + i, start, sizes[i]);
      start += sizes[i];
    }
  }

  // Turns one digit's counts into offsets, reading many at once to hide the latency.
  BINNACLE_INLINE Count scan_column(const Segment& segment, int digit) const {
    constexpr int batch = 16;
    const int chunks = segment.chunks;
    const int fan = segment.fan;
    Count* column = tables.chunk_offsets + segment.chunk_entry + digit;
    Count total = 0;
    for (int chunk = 0; chunk < chunks; chunk += batch, column += batch * fan) {
      unsigned counts[batch];
      BINNACLE_UNROLL
      for (int i = 0; i < batch; ++i) {
        counts[i] = chunk + i < chunks ? static_cast<unsigned>(polled_load(column + i * fan)) : 0;
      }
      BINNACLE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (chunk + i < chunks) column[i * fan] = total;
        total += counts[i];
      }
    }
    return total;
  }
};

/// A team moves a tile through scratch.
template <class Tuning, class ShapeType, class Pass, bool Direct = Tuning::direct>
struct PartitionScatter {
  using Shape = ShapeType;
  using Scatter = TileScatter<Tuning, Shape, typename Pass::AnyMove, typename Pass::Digits>;
  using Scratch = typename Scatter::Scratch;
  Pass pass;
  PartitionTables tables;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (team.league_rank() >= tables.use->tiles || !pass.scatters()) return;
    const TileRecord tile = tables.tiles[team.league_rank()];
    constexpr int share = ceil_div(1 << SortTuning<Tuning>::digit_bits, Shape::threads);
    const auto for_own_digits = [&](const auto& body) {
      BINNACLE_UNROLL
      for (int i = 0; i < share; ++i) {
        const int digit = i * Shape::threads + team.team_rank();
        if (digit < tile.fan) body(i, digit);
      }
    };
    Count starts[share] = {};
    for_own_digits([&](int i, int digit) { starts[i] = tables.start_of(tile, digit); });
    Scatter::run(
        team, scratch, pass.move(), tile.begin, tile.count, tile.fan,
        pass.digits(tile.fan, tile.column), [](int /*digit*/, int /*count*/) {},
        [&] { for_own_digits([&](int i, int digit) { scratch.starts[digit] = starts[i]; }); });
  }
};

/// A host thread writes each element straight to its digit's run; the cache combines the writes.
template <class Tuning, class ShapeType, class Pass>
struct PartitionScatter<Tuning, ShapeType, Pass, true> {
  using Shape = ShapeType;
  struct Scratch {
    Count next[1 << SortTuning<Tuning>::digit_bits];
    typename Pass::Digits::Scratch digits;
  };
  Pass pass;
  PartitionTables tables;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (team.league_rank() >= tables.use->tiles || !pass.scatters()) return;
    const TileRecord tile = tables.tiles[team.league_rank()];
    const auto move = pass.move();
    const auto keys_from = pass.keys();
    const auto digits = pass.digits(tile.fan, tile.column);
    digits.template prepare<Shape>(0, scratch.digits);
    for (int digit = 0; digit < tile.fan; ++digit)
      scratch.next[digit] = tables.start_of(tile, digit);

    for (int done = 0; done < tile.count; done += Shape::tile) {
      const int block = min(Shape::tile, tile.count - done);
      typename Pass::AnyMove::Key keys[Shape::items] = {};
      int slots[Shape::items];
      read_tile<Shape>(StoredKeys{}, keys_from, tile.begin + done, block, 0, keys);
      digits.classify(scratch.digits, keys, slots);
      for_striped<Shape>(0, block, [&](int item, int) {
        const Count to = scratch.next[slots[item]]++;
        put(move, tile.begin + done + item, to, keys[item]);
        // The hardware follows far fewer streams than there are digits.
        if (move.writes_keys()) prefetch_next_line(&move.key_to(to));
        if (move.words() > 0) prefetch_next_line(&move.value_to(to, 0));
      });
    }
  }

  BINNACLE_INLINE static void prefetch_next_line(const void* address) {
    prefetch(static_cast<const char*>(address) + 64);
  }
};

template <class Tuning, class Shape, class Exec, class Pass, class Source>
void partition(const Call<Exec>& call, const Cut& cut, const PartitionTables& tables,
               const Pass& pass, const Source& source) {
  call.teams("count", min(cut.most_chunks, 8 * Tuning::wave(call.exec())),
             PartitionCount<Tuning, Shape, Pass, Source>{pass, source, tables});
  call.teams("scatter", cut.most_tiles, PartitionScatter<Tuning, Shape, Pass>{pass, tables});
}

/// The tables for partitions of a whole array.
template <class Tuning, class Shape>
struct WholePartition {
  Count n = 0;
  Cut cut;
  PartitionTables tables;
  SeenBits* seen = nullptr;

  WholePartition() = default;
  template <class Exec>
  WholePartition(const Exec& exec, Arena& arena, Count size)
      : n(size), cut(Cut::of<Tuning, Shape>(exec, size, 1, 1 << SortTuning<Tuning>::digit_bits)) {
    seen = arena.take<SeenBits>(1);
    auto* use = arena.take<TableUse>(1);
    tables = PartitionTables(arena, cut, use, arena.take<Segment>(1));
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

  /// Comes before any number of run()s with that fan, which leave out the elements before `*first`.
  template <class Exec>
  void open(const Call<Exec>& call, int fan, const Count* first = nullptr) const {
    call.for_each("open", 1, Open{tables, seen, n, fan, first});
  }

  template <class Exec, class Pass, class Source>
  void run(const Call<Exec>& call, const Pass& pass, const Source& source) const {
    partition<Tuning, Shape>(call, cut, tables, pass, source);
  }
};

}  // namespace binnacle::detail
