// The second kernel of a partition, which moves each tile to where the tables say.
#pragma once

#include "binnacle/partition/detail/key_sources.hpp"
#include "binnacle/partition/detail/partition_tables.hpp"
#include "binnacle/partition/detail/tile_scatter.hpp"

namespace binnacle::detail {

/// A GPU team moves a tile through scratch. The host knows only a bound on the number of tiles, so
/// some teams have none.
template <class Tuning, class ShapeType, class Policy, bool ForHost = Tuning::for_host>
struct PartitionScatter {
  using Shape = ShapeType;
  using Scatter = TileScatter<Tuning, Shape, typename Policy::AnyMove, typename Policy::Digits,
                              Policy::may_write_by_position>;
  using Scratch = typename Scatter::Scratch;
  Policy policy;
  PartitionTables tables;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (team.league_rank() >= tables.use->tiles || !policy.scatters()) return;
    const TileRecord tile = tables.tiles[team.league_rank()];
    constexpr int share = ceil_div(1 << PartitionTuning<Tuning>::digit_bits, Shape::threads);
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
        team, scratch, policy.move(), tile.begin, tile.count, tile.fan,
        policy.digits(tile.fan, tile.first_column), [](int /*digit*/, int /*count*/) {},
        [&] { for_own_digits([&](int i, int digit) { scratch.starts[digit] = starts[i]; }); },
        policy.writes_by_position(tile.fan));
  }
};

/// A host thread writes each element straight to its bucket, and the cache combines the writes.
template <class Tuning, class ShapeType, class Policy>
struct PartitionScatter<Tuning, ShapeType, Policy, true> {
  using Shape = ShapeType;
  struct Scratch {
    Count next[1 << PartitionTuning<Tuning>::digit_bits];
    typename Policy::Digits::Scratch digits;
  };
  Policy policy;
  PartitionTables tables;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (team.league_rank() >= tables.use->tiles || !policy.scatters()) return;
    const TileRecord tile = tables.tiles[team.league_rank()];
    const auto move = policy.move();
    const auto keys_from = policy.keys();
    const auto digits = policy.digits(tile.fan, tile.first_column);
    digits.template prepare<Shape>(0, scratch.digits);
    for (int digit = 0; digit < tile.fan; ++digit)
      scratch.next[digit] = tables.start_of(tile, digit);

    for (int done = 0; done < tile.count; done += Shape::tile) {
      const int block = min(Shape::tile, tile.count - done);
      typename Policy::AnyMove::Key keys[Shape::items] = {};
      int key_digits[Shape::items];
      read_tile<Shape>(StoredKeys{}, keys_from, tile.begin + done, block, 0, keys);
      digits.classify(scratch.digits, keys, key_digits);
      for_striped<Shape>(0, block, [&](int item, int) {
        const Count to = scratch.next[key_digits[item]]++;
        put(move, tile.begin + done + item, to, keys[item]);
        // The hardware's own prefetch follows far fewer streams than there are buckets.
        if (move.writes_keys()) prefetch_next_line(&move.key_to(to));
        if (move.words() > 0) prefetch_next_line(&move.value_to(to, 0));
      });
    }
  }

  BINNACLE_INLINE static void prefetch_next_line(const void* address) {
    prefetch(static_cast<const char*>(address) + 64);
  }
};

}  // namespace binnacle::detail
