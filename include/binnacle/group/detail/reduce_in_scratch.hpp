// Few groups: each team reduces its share into an array of its own, and then merges that.
#pragma once

#include "binnacle/group/detail/components.hpp"
#include "binnacle/team/group_reduce.hpp"

namespace binnacle::detail {

/// A thread's items of a tile: their groups, and one block of their values at a time.
template <class Shape, class Values>
struct GroupedItems {
  Count groups[Shape::items];
  BlockOf<Values> blocks[Shape::items];

  /// Calls `body(block)` once each block is loaded. Items past `count` are stray.
  template <class Ids, class Body>
  BINNACLE_INLINE void for_blocks(const Ids& ids, const Values& values, Count num_groups,
                                  Count begin, int count, int thread, const Body& body) {
    typename Ids::value_type raw[Shape::items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) { raw[item] = ids(begin + at); });
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      groups[item] = item * Shape::threads + thread < count ? group_of(raw[item], num_groups) : -1;
    }
    for (int block = 0; block < values.blocks(); ++block) {
      for_striped<Shape>(thread, count, [&](int item, int at) {
        blocks[item] = values.load(begin + at, groups[item], block);
      });
      body(block);
    }
  }
};

template <class Tuning, class Ids, class Values, class Op>
struct ReduceInScratch {
  using T = typename Values::Scalar;
  using Shape = ShapeFor<typename Tuning::Stream, Values>;
  static constexpr int capacity = Tuning::group_scratch_bytes / sizeof(T);
  using Reduce = TeamGroupReduce<Shape, T, Op, capacity>;
  /// A host team's array is larger than scratch can be, and is a piece of the workspace.
  using Scratch = std::conditional_t<Tuning::direct, NoScratch, typename Reduce::Scratch>;

  Ids ids;
  Values values;
  Op op;
  Count n;
  Table<T> results;
  typename Reduce::Scratch* arrays;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, [[maybe_unused]] Scratch& scratch) const {
    if constexpr (Tuning::direct) {
      run(team, arrays[team.league_rank()]);
    } else {
      run(team, scratch);
    }
  }

  template <class Team>
  BINNACLE_INLINE void run(const Team& team, typename Reduce::Scratch& array) const {
    const int thread = team.team_rank();
    const int groups = static_cast<int>(results.rows);
    const int components = components_of(values);
    Reduce reduce(team, array, groups, components, op);
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      GroupedItems<Shape, Values> items;
      items.for_blocks(ids, values, groups, begin, count, thread, [&](int block) {
        BINNACLE_UNROLL
        for (int item = 0; item < Shape::items; ++item) {
          const int group = static_cast<int>(items.groups[item]);
          if (group < 0) continue;
          reduce.add(group, items.blocks[item].parts[0], block * Values::width);
          BINNACLE_UNROLL
          for (int c = 1; c < Values::width; ++c) {
            reduce.join(group, items.blocks[item].parts[c], block * Values::width + c);
          }
        }
      });
    });
    reduce.finish(team);
    // Teams start at different groups, so that they don't queue at one address.
    const int start = static_cast<int>(share_begin(groups, team.league_size(), team.league_rank()));
    for (int i = thread; i < groups; i += Shape::threads) {
      const int group = start + i < groups ? start + i : start + i - groups;
      if (!reduce.seen(group)) continue;
      for (int c = 0; c < components; ++c) atomic_join(op, results(group, c), reduce.result(group, c));
    }
    barrier<Shape>(team);
  }
};

}  // namespace binnacle::detail
