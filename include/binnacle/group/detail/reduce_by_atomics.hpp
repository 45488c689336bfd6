// Many groups: global atomics, after two steps that spare a busy address. Neighbouring lanes with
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
    BINNACLE_UNROLL
    for (int c = 0; c < Width; ++c) {
      const int component = block * Width + c;
      if (slot < 0) {
        atomic_join(op_, results_(group, component), values.parts[c]);
      } else if (Shape::threads == 1) {
        op_.join(scratch_.cells[component * slots_ + slot], values.parts[c]);
      } else {
        atomic_join<true>(op_, scratch_.cells[component * slots_ + slot], values.parts[c]);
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
template <class Warp, class T, class Op>
BINNACLE_INLINE bool combine_neighbours(const Warp& warp, int lane, Count group, T& value,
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
  using Shape = ShapeFor<typename GroupTuning<Tuning>::Atomics, Values>;
  using Warp = typename Shape::Warp;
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
    const Owned owned = Tuning::direct ? owned_by(team) : Owned{0, 0};
    Cache cache(team, scratch, table, op);
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      for_grouped_items<Shape>(
          ids, values, table.rows, begin, count, thread, [&](Count group, int block, auto& value) {
            if constexpr (Warp::lanes > 1) {
              if (!combine_neighbours(warp, thread % Warp::lanes, group, value, OnBlocks<Op>{op}))
                return;
            }
            if (Tuning::direct && owned.begin <= group && group < owned.end) {
              for (int c = 0; c < Values::width; ++c)
                op.join(table(group, block * Values::width + c), value.parts[c]);
            } else if (group >= 0) {
              cache.add(group, block, value);
            }
          });
    });
    cache.finish(team);
  }

 private:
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
