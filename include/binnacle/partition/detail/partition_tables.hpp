// The tables of a partition, and the words for its parts.
//
// A partition reorders elements by a small number that each key gives, its digit. Elements with the
// same digit keep their order, and end side by side as a bucket. One partition handles any number
// of segments of an array, each by itself.
//
//   segment   a range of the array that is partitioned
//   fan       the number of digits in a segment, and so of its buckets
//   tile      the part of a segment that one team moves
//   chunk     consecutive tiles of a segment, which one team counts
//   column    the number of one digit of one segment, counted through all the segments
//
//   array     |  segment 0, fan 3                     |.....|  segment 1, fan 2     |
//   chunks    |  0                    |  1            |     |  2                    |
//   tiles     |  0    |  1    |  2    |  3    |  4    |     |  5    |  6    |  7    |
//   columns      0, 1, 2                                       3, 4
//
// Three tables say where a tile's elements with digit d go. The position of the first is the sum of
// one entry from each:
//
//   digit_starts    one entry per column      where the segment's bucket d begins
//   chunk_offsets   `fan` entries per chunk   the d's in the segment's earlier chunks
//   tile_offsets    `fan` entries per tile    the d's in the chunk's earlier tiles
//
// So the d's of tile 4 follow those of chunk 0 and those of tile 3. The tables are filled and read
// on the device, so the segments can depend on the data.
#pragma once

#include "binnacle/partition/detail/tuning.hpp"

namespace binnacle::detail {

struct Segment {
  Count begin;
  Count size;
  int fan;  ///< the number of digits
  int chunks;
  // The team that raises this to `chunks` is the last to finish counting.
  unsigned counted_chunks;
  // Where the segment's part of each table begins. The last two index `chunk_offsets` and
  // `tile_offsets`.
  int first_chunk;
  int first_tile;
  Count first_column;
  Count chunk_entry;
  Count tile_entry;
};

/// All that a team needs to move one tile. It gets that in one read, where going by way of the
/// chunk and the segment would take a chain of reads.
struct alignas(16) TileRecord {
  Count begin;
  Count first_column;
  Count chunk_entry;
  Count tile_entry;
  int count;
  int fan;
};

/// An entry of `chunk_offsets`. It first holds the chunk's own count, which the scan replaces.
union ChunkEntry {
  unsigned count;
  Count offset;
};

/// How much of each table is in use. Starts at zero.
struct TableUse {
  Count segments;
  Count chunks;
  Count tiles;
  Count columns;
  Count chunk_entries;
  Count tile_entries;
};

/// The sizes of tiles and chunks, and bounds on the sizes of the tables. The host works these out
/// without knowing the segments.
struct PartitionSizes {
  Count tile_size = 1;
  Count tiles_per_chunk = 1;
  Count most_segments = 0;
  Count most_tiles = 0;
  Count most_chunks = 0;
  Count most_columns = 0;
  Count most_chunk_entries = 0;
  Count most_tile_entries = 0;

  /// For up to `segments` segments of `n` elements in all, whose fans add up to at most `columns`.
  /// No bound falls as `n` grows, so a workspace stays warm for smaller inputs.
  template <class Tuning, class Shape, class Exec>
  static PartitionSizes of(const Exec& exec, Count n, Count segments, Count columns) {
    constexpr Count radix = Count{1} << PartitionTuning<Tuning>::digit_bits;
    constexpr Count grain = grain_of<Tuning, Shape>();
    // One team scans all the chunks of a segment, so a lone segment gets few. Several segments make
    // chunks of uneven size, and more of those keep the load even.
    // No chunk is so long that a position within it could overflow an int.
    const Count wanted =
        max(Tuning::wave(exec) * (segments > 1 ? 4 : 1), ceil_div(n, Count{1} << 30));
    // On a GPU their chunks have a few tiles at least, unless too few chunks would then be left to
    // fill the device.
    const Count few_tiles = segments > 1 && !Tuning::for_host ? 4 : 1;
    const Count few_chunks = ceil_div<Count>(Tuning::wave(exec), 2);
    PartitionSizes sizes;
    // On the host, a tile is as long as a chunk would be, since it need not fit scratch.
    Count full_tiles = n / grain;
    if constexpr (Tuning::for_host) {
      sizes.tile_size = max(grain, ceil_div(n, wanted));
      full_tiles = min(full_tiles, wanted);
    } else {
      sizes.tile_size = grain;
      const Count tiles = max<Count>(1, ceil_div(n, grain));
      sizes.tiles_per_chunk =
          max(min(few_tiles, ceil_div(tiles, few_chunks)), ceil_div(tiles, wanted));
    }
    const Count full_chunks = min(max(full_tiles / few_tiles, min(full_tiles, few_chunks)), wanted);
    sizes.most_segments = segments;
    sizes.most_tiles = full_tiles + segments;
    sizes.most_chunks = full_chunks + segments;
    sizes.most_columns = columns;
    sizes.most_chunk_entries = (full_chunks + 1) * radix + columns;
    sizes.most_tile_entries = (full_tiles + 1) * radix + columns;
    return sizes;
  }
};

struct PartitionTables {
  Count tile_size = 1;
  Count tiles_per_chunk = 1;
  TableUse* use = nullptr;
  Segment* segments = nullptr;
  /// The segment of each chunk.
  int* chunk_segments = nullptr;
  TileRecord* tiles = nullptr;
  Count* digit_starts = nullptr;
  ChunkEntry* chunk_offsets = nullptr;
  unsigned* tile_offsets = nullptr;

  PartitionTables() = default;
  /// The caller provides `table_use` and the `list` of segments, since they outlive one partition.
  PartitionTables(Arena& arena, const PartitionSizes& sizes, TableUse* table_use, Segment* list)
      : tile_size(sizes.tile_size),
        tiles_per_chunk(sizes.tiles_per_chunk),
        use(table_use),
        segments(list),
        chunk_segments(arena.take<int>(sizes.most_chunks)),
        tiles(arena.take<TileRecord>(sizes.most_tiles)),
        digit_starts(arena.take<Count>(sizes.most_columns)),
        chunk_offsets(arena.take<ChunkEntry>(sizes.most_chunk_entries)),
        tile_offsets(arena.take<unsigned>(sizes.most_tile_entries)) {}

  /// Opens segment `index`. Called by one thread.
  BINNACLE_INLINE void open(int index, Count begin, Count size, int fan) const {
    enter(index, claim(begin, size, fan), 0, 1);
  }

  /// The first half of open(), which gives the segment its share of the tables.
  BINNACLE_INLINE Segment claim(Count begin, Count size, int fan) const {
    const Count tile_count = ceil_div(size, tile_size);
    const Count chunks = ceil_div(tile_count, tiles_per_chunk);
    const auto take = [](Count& used, Count more) { return Kokkos::atomic_fetch_add(&used, more); };
    return {begin,
            size,
            fan,
            static_cast<int>(chunks),
            0,
            static_cast<int>(take(use->chunks, chunks)),
            static_cast<int>(take(use->tiles, tile_count)),
            take(use->columns, fan),
            take(use->chunk_entries, chunks * fan),
            take(use->tile_entries, tile_count * fan)};
  }

  /// The second half, which enters the segment and its chunks. `threads` threads can share it.
  BINNACLE_INLINE void enter(int index, const Segment& segment, int thread, int threads) const {
    if (thread == 0) segments[index] = segment;
    for (int chunk = thread; chunk < segment.chunks; chunk += threads)
      chunk_segments[segment.first_chunk + chunk] = index;
  }

  /// Where the tile's first element with that digit goes.
  BINNACLE_INLINE Count start_of(const TileRecord& tile, int digit) const {
    return digit_starts[tile.first_column + digit] +
           chunk_offsets[tile.chunk_entry + digit].offset + tile_offsets[tile.tile_entry + digit];
  }
};

}  // namespace binnacle::detail
