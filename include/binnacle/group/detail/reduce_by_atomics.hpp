// Many groups: global atomics, after two steps that spare a busy address. Neighboring rows with
// one id combine their values, and a small cache in scratch gathers the ids that come often.
#pragma once

#include "binnacle/group/detail/reduce_in_scratch.hpp"
#include "binnacle/group/detail/tuning.hpp"

namespace binnacle::detail {

/// A direct-mapped cache of partial results. A slot goes to the first group that asks, which is
/// likely a frequent one; a team of one evicts instead.
template <class Shape, class T, class Op, int Bytes>
class GroupCache {
  static constexpr int capacity = Bytes / sizeof(T);
  static constexpr int most_slots = Bytes / 8;
  static constexpr unsigned vacant = largest<unsigned>;

 public:
  struct Scratch {
    T cells[capacity];
    unsigned tags[most_slots];
  };

  template <class Team>
  BINNACLE_INLINE GroupCache(const Team& team, Scratch& scratch, const Table<T>& results,
                             const Op& op)
      : scratch_(scratch), results_(results), op_(op) {
    const int fit = results.rows < vacant ? min(most_slots, capacity / results.components) : 0;
    slots_ = fit == 0 ? 0 : 1 << (bit_width(fit) - 1);
    for (int i = team.team_rank(); i < slots_; i += Shape::threads) scratch.tags[i] = vacant;
    for (int i = team.team_rank(); i < slots_ * results.components; i += Shape::threads) {
      op.init(scratch.cells[i]);
    }
    barrier<Shape>(team);
  }

  template <int Width>
  BINNACLE_INLINE void add(Count group, int block, const Block<T, Width>& values) {
    const int slot = slots_ == 0 ? -1 : claim(static_cast<unsigned>(group));
    if (slot < 0) {
      T* const first = &results_(group, block * Width);
      BINNACLE_UNROLL
      for (int c = 0; c < Width; ++c)
        atomic_join(op_, first[c * results_.component_stride], values.parts[c]);
      return;
    }
    BINNACLE_UNROLL
    for (int c = 0; c < Width; ++c) {
      T& cell = scratch_.cells[(block * Width + c) * slots_ + slot];
      if (Shape::threads == 1) {
        op_.join(cell, values.parts[c]);
      } else {
        atomic_join<true>(op_, cell, values.parts[c]);
      }
    }
  }

  template <class Team>
  BINNACLE_INLINE void finish(const Team& team) {
    barrier<Shape>(team);
    for (int slot = team.team_rank(); slot < slots_; slot += Shape::threads) flush(slot);
    barrier<Shape>(team);
  }

 private:
  // Consecutive groups get consecutive slots, and groups a power of two apart are spread out.
  BINNACLE_INLINE int claim(unsigned group) {
    const int slot = static_cast<int>((group + (group >> 11) * 1237) & (slots_ - 1));
    unsigned tag = polled_load(&scratch_.tags[slot]);
    if constexpr (Shape::threads == 1) {
      if (tag != group) flush(slot);
      scratch_.tags[slot] = group;
      return slot;
    } else {
      if (tag == vacant) tag = Kokkos::atomic_compare_exchange(&scratch_.tags[slot], vacant, group);
      return tag == vacant || tag == group ? slot : -1;
    }
  }

  BINNACLE_INLINE void flush(int slot) {
    const unsigned group = scratch_.tags[slot];
    for (int c = 0; group != vacant && c < results_.components; ++c) {
      T& cell = scratch_.cells[c * slots_ + slot];
      atomic_join(op_, results_(group, c), cell);
      op_.init(cell);
    }
  }

  Scratch& scratch_;
  const Table<T>& results_;
  Op op_;
  int slots_;
};

/// Joins each run of lanes with one group into its first lane, and returns whether this is it.
template <class Warp, class Group, class T, class Op>
BINNACLE_INLINE bool combine_neighbours(const Warp& warp, int lane, Group group, T& value,
                                        const Op& op) {
  using Mask = typename Warp::Mask;
  constexpr int lanes = Warp::lanes;
  const bool first = (shuffle(warp, group, (lane - 1) & (lanes - 1)) != group) | (lane == 0);
  const Mask firsts = warp.ballot(first);
  if (firsts == low_bits<Mask>(lanes)) return true;
  // A total starts from the identity: a NaN in its place would make Min and Max skip the others.
  T total = identity<T>(op);
  op.join(total, value);
  value = total;
  // A bit for each later lane that starts a run, and one for the end of the warp.
  const Mask ends = (firsts >> 1 | Mask{1} << (lanes - 1)) >> lane;
  BINNACLE_UNROLL
  for (int distance = 1; distance < lanes; distance *= 2) {
    const T later = shuffle(warp, value, (lane + distance) & (lanes - 1));
    if ((ends & low_bits<Mask>(distance)) == 0) op.join(value, later);
  }
  return first;
}

template <class Tuning, class Ids, class Values, class Op>
struct ReduceByAtomics {
  using T = typename Values::Scalar;
  using Shape = typename GroupTuning<Tuning>::template Atomics<sizeof(BlockOf<SourceOf<Values>>),
                                                               has_several_components<Values>>;
  using Warp = typename Shape::Warp;
  /// A warp takes consecutive rows of a tile. Without warps, the whole team does.
  using Crew = detail::Shape<Warp, (Warp::lanes > 1 ? Warp::lanes : Shape::threads), Shape::items>;
  using Items = GroupedItems<Crew, Ids>;
  using Cache = GroupCache<Shape, T, Op, GroupTuning<Tuning>::group_cache_bytes>;
  using Scratch = typename Cache::Scratch;

  Ids ids;
  Values values;
  Op op;
  Count n;
  Table<T> results;
  /// If not -1, the ids are stored, and `id >> ordered_shift` ascends.
  int ordered_shift;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Warp warp(team);
    const Table<T> table = results;
    const Owned owned = Tuning::for_host ? owned_by(team) : Owned{0, 0};
    Cache cache(team, scratch, table, op);
    const int lane = thread % Crew::threads;
    const int crew_begin = thread / Crew::threads * Crew::tile;
    const auto add = [&](auto group, int block, auto& value) {
      if constexpr (Warp::lanes > 1) {
        if (!combine_neighbours(warp, lane, group, value, OnBlocks<Op>{op})) return;
      }
      if (Tuning::for_host && owned.begin <= group && group < owned.end) {
        for (int c = 0; c < Values::width; ++c)
          op.join(table(group, block * Values::width + c), value.parts[c]);
      } else if (group >= 0) {
        cache.add(group, block, value);
      }
    };
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      Items items{table.rows, begin + crew_begin, count - crew_begin, lane};
      items.read(ids);
      if constexpr (Warp::lanes > 1 && Warp::lanes % Shape::items == 0 && Shape::items > 1) {
        if (has_long_runs(warp, items)) return add_runs(warp, items, cache, add);
      }
      items.for_each(values, 0, values.blocks(), add);
    });
    cache.finish(team);
  }

 private:
  BINNACLE_INLINE static bool has_long_runs(const Warp& warp, const Items& items) {
    if (items.count < Crew::tile || items.groups > largest<int>) return false;
    const int group = static_cast<int>(items.group(0));
    const bool starts = shuffle(warp, group, max(items.thread - 1, 0)) != group;
    return count_ones(warp.ballot(starts)) <= Warp::lanes / 8;
  }

  // A lane takes consecutive rows, and joins those of one group by itself. Only its last total is
  // combined with those of its neighbors, which spares most of the shuffles.
  template <class Add>
  BINNACLE_INLINE void add_runs(const Warp& warp, const Items& items, Cache& cache,
                                const Add& add) const {
    const int first = items.thread * Shape::items;
    if constexpr (are_rows<SourceOf<Values>>) read_ahead(values, items.begin + first);
    int groups[Shape::items] = {};
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      BINNACLE_UNROLL
      for (int k = 0; k < Shape::items; ++k) {
        const int group =
            shuffle(warp, static_cast<int>(items.group(item)), (first + k) % Warp::lanes);
        if (item == first / Warp::lanes) groups[k] = group;
      }
    }
    const OnBlocks<Op> on_blocks{op};
    BINNACLE_NO_UNROLL
    for (int block = 0; block < values.blocks(); ++block) {
      BlockOf<SourceOf<Values>> given[Shape::items];
      decltype(look_up(values, 0, 0)) found[Shape::items];
      BINNACLE_UNROLL
      for (int k = 0; k < Shape::items; ++k) {
        given[k] = source_of(values).load(items.begin + first + k, -1, block);
        found[k] = look_up(values, groups[k], block);
      }
      auto total = identity<BlockOf<Values>>(on_blocks);
      BINNACLE_UNROLL
      for (int k = 0; k < Shape::items; ++k) {
        if (k > 0 && groups[k] != groups[k - 1]) {
          if (groups[k - 1] >= 0) cache.add(groups[k - 1], block, total);
          on_blocks.init(total);
        }
        on_blocks.join(total, converted(values, given[k], found[k]));
      }
      add(groups[Shape::items - 1], block, total);
    }
  }

  /// The groups that no other team has, and which a team of one therefore joins with no atomic.
  struct Owned {
    Count begin;
    Count end;
  };

  template <class Team>
  BINNACLE_INLINE Owned owned_by(const Team& team) const {
    if (team.league_size() == 1) return {0, results.rows};
    const Count begin = share_of<Shape>(team, n, 0);
    const Count end = share_of<Shape>(team, n, 1);
    if (ordered_shift < 0 || begin == end) return {0, 0};
    const auto bucket = [&](Count i) { return static_cast<Count>(ids(i)) >> ordered_shift; };
    return {(bucket(begin) + 1) << ordered_shift, bucket(end - 1) << ordered_shift};
  }
};

}  // namespace binnacle::detail
