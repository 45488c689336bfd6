// Few groups: each team reduces its share into an array of its own, and then merges that.
#pragma once

#include "binnacle/group/detail/components.hpp"
#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/team/group_reduce.hpp"

namespace binnacle::detail {

/// Calls `body(group, block, value)` for each block of each of a thread's items of a tile. Stray
/// items, and those past `count`, have group -1.
template <class Shape, class Ids, class Values, class Body>
BINNACLE_INLINE void for_grouped_items(const Ids& ids, const Values& values, Count groups,
                                       Count begin, int count, int thread, const Body& body) {
  if constexpr (Shape::threads == 1) {
    read_ahead(ids, begin + host_read_ahead);
    read_ahead(values, begin + host_read_ahead);
  }
  typename Ids::value_type held[Shape::items] = {};
  for_striped<Shape>(thread, count, [&](int item, int at) { held[item] = ids(begin + at); });
  BINNACLE_NO_UNROLL
  for (int block = 0; block < values.blocks(); ++block) {
    BlockOf<Values> blocks[Shape::items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      blocks[item] = values.load(begin + at, group_of(held[item], groups), block);
    });
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      body(item * Shape::threads + thread < count ? group_of(held[item], groups) : -1, block,
           blocks[item]);
    }
  }
}

template <class Tuning, class Ids, class Values, class Op>
struct ReduceInScratch {
  using T = typename Values::Scalar;
  /// Stored ids and narrow values need few registers, and gain from more teams at once.
  static constexpr bool light = !is_computed<Ids> && sizeof(BlockOf<Values>) <= 16;
  using Shape = ShapeFor<
      std::conditional_t<light, typename GroupTuning<Tuning>::GroupArray, typename Tuning::Stream>,
      Values>;
  static constexpr int capacity = GroupTuning<Tuning>::group_scratch_bytes / sizeof(T);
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
      for_grouped_items<Shape>(ids, values, groups, begin, count, thread,
                               [&](Count id, int block, const auto& value) {
                                 const int group = static_cast<int>(id);
                                 if (group < 0) return;
                                 reduce.add(group, value.parts[0], block * Values::width);
                                 BINNACLE_UNROLL
                                 for (int c = 1; c < Values::width; ++c)
                                   reduce.join(group, value.parts[c], block * Values::width + c);
                               });
    });
    reduce.finish(team);
    // Teams start at different groups, so that they don't queue at one address.
    const int start = static_cast<int>(share_begin(groups, team.league_size(), team.league_rank()));
    for (int i = thread; i < groups; i += Shape::threads) {
      const int group = start + i < groups ? start + i : start + i - groups;
      if (!reduce.seen(group)) continue;
      for (int c = 0; c < components; ++c)
        atomic_join(op, results(group, c), reduce.result(group, c));
    }
    barrier<Shape>(team);
  }
};

}  // namespace binnacle::detail
