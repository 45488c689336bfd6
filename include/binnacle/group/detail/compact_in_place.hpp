// Compaction with one read and one write of each kept row, where teams may wait for each other.
//
// A team reads the kept rows of its tile into registers, and says so. Their new places lie in at
// most two tiles, neither of which is later than its own. It waits until those have been read too,
// and then writes. Tiles are numbered by an atomic ticket, so every tile that a team waits for has
// a team that is running.
#pragma once

#include "binnacle/group/detail/move_columns.hpp"
#include "binnacle/partition/detail/compact.hpp"
#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

struct CompactTables {
  Count n;
  Span<std::uint8_t> choices;
  /// Per tile: the kept rows before it, and how many groups of columns its team has read.
  Count* starts;
  unsigned* progress;
  std::uint64_t* ticket;

  BINNACLE_INLINE bool chosen(Count i) const { return choices(i) != 0; }
};

template <class Tuning, class Keep>
struct CountKeptRows {
  using Shape = typename GroupTuning<Tuning>::Tile;
  using Scratch = typename TeamScan<Shape, int>::Scratch;
  CompactTables tables;
  Keep keep;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count tile = team.league_rank();
    const Count begin = tile * Shape::tile;
    const int own =
        count_chosen<Shape>(StoreChoices<Keep>{keep, tables.choices}, team.team_rank(), begin,
                            static_cast<int>(min<Count>(Shape::tile, tables.n - begin)));
    const int total = TeamScan<Shape, int>::run(team, scratch, own).total;
    if (team.team_rank() != 0) return;
    tables.starts[tile] = total;
    tables.progress[tile] = 0;
    if (tile == 0) *tables.ticket = 0;
  }
};

template <class Tuning>
struct MoveKeptRows {
  using Shape = typename GroupTuning<Tuning>::Tile;
  struct Scratch {
    std::uint16_t kept[Shape::tile];
    typename TeamScan<Shape, int>::Scratch scan;
    Count tile;
  };
  CompactTables tables;
  Batch batch;
  /// Progress is not cleared between launches. This launch counts on from here, which is at least
  /// what the earlier ones reached.
  unsigned earlier;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    if (thread == 0) {
      const std::uint64_t ticket = Kokkos::atomic_fetch_add(tables.ticket, std::uint64_t{1});
      scratch.tile = static_cast<Count>(ticket % team.league_size());
    }
    barrier<Shape>(team);
    const Count tile = scratch.tile;
    const Count begin = tile * Shape::tile;
    const Count start = tables.starts[tile];
    const int count = rank_chosen<Shape>(
        team, scratch.scan, tables, begin,
        static_cast<int>(min<Count>(Shape::tile, tables.n - begin)),
        [&](int k, int at) { scratch.kept[k] = static_cast<std::uint16_t>(at); });
    // Until the first row is dropped, none moves, and no later tile writes here.
    if (start == begin && count == Shape::tile) return;
    barrier<Shape>(team);

    Count from[Shape::items];
    Count to[Shape::items];
    find_rows<Shape>(thread, count, from, [&](int k) { return begin + scratch.kept[k]; });
    find_rows<Shape>(thread, count, to, [&](int k) { return start + k; });
    unsigned progress = earlier;
    for_held_words<Shape>(batch, [&](auto& held, int /*offset*/) {
      held.read(from);
      barrier<Shape>(team);
      if (thread == 0) announce_and_wait(tile, ++progress, start, count);
      barrier<Shape>(team);
      held.write(to);
    });
  }

 private:
  BINNACLE_INLINE void announce_and_wait(Count tile, unsigned progress, Count start,
                                         int count) const {
    Kokkos::memory_fence();
    polled_device_store(tables.progress + tile, progress);
    for (Count other = start / Shape::tile; other < tile && other * Shape::tile < start + count;
         ++other) {
      while (polled_device_load(tables.progress + other) < progress) pause();
    }
    Kokkos::memory_fence();
  }
};

/// Returns the number of kept rows. Fences.
template <class Tuning, class Exec, class Keep>
Count compact_columns(Call<Exec>& call, const Keep& keep, Count n,
                      const std::vector<Column>& columns) {
  const Count tiles = ceil_div<Count>(n, GroupTuning<Tuning>::Tile::tile);
  const CompactTables tables = call.carve([&](Arena& arena) {
    return CompactTables{n,
                         {arena.take<std::uint8_t>(n)},
                         arena.take<Count>(tiles + 1),
                         arena.take<unsigned>(tiles),
                         arena.take<std::uint64_t>(1)};
  });
  call.teams("count", tiles, CountKeptRows<Tuning, Keep>{tables, keep});
  scan_in_place<Tuning>(call, tables.starts, tiles);
  unsigned earlier = 0;
  for (const Batch& batch : batches(columns, 8 * Batch::most_columns)) {
    call.teams("move", tiles, MoveKeptRows<Tuning>{tables, batch, earlier});
    earlier += Batch::most_columns;
  }
  return call.fetch(tables.starts + tiles);
}

}  // namespace binnacle::detail
