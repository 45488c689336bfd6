// Few groups: each team reduces its share into an array of its own, and then merges that.
//
// If the array has no room for all components, they are cut into parts. Consecutive teams then take
// the same rows, each for one part. They run at the same time, so a row comes from memory once and
// then from the cache.
#pragma once

#include "binnacle/group/detail/components.hpp"
#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/team/group_reduce.hpp"

namespace binnacle::detail {

/// A thread's items of a tile. Stray items, and those past `count`, have group -1.
template <class Shape, class Ids>
struct GroupedItems {
  Count groups;
  Count begin;
  int count;
  int thread;
  typename Ids::value_type held[Shape::items] = {};

  BINNACLE_INLINE void read(const Ids& ids) {
    if constexpr (Shape::threads == 1) read_ahead(ids, begin + host_read_ahead);
    for_striped<Shape>(thread, count, [&](int item, int at) { held[item] = ids(begin + at); });
  }

  BINNACLE_INLINE Count group(int item) const {
    return item * Shape::threads + thread < count ? group_of(held[item], groups) : -1;
  }

  /// Calls `body(group, block, value)` for each item, and each block in [first_block, end_block).
  /// A CPU gains from unrolling only a `ShortBody`.
  template <bool ShortBody = false, class Values, class Body>
  BINNACLE_INLINE void for_each(const Values& values, int first_block, int end_block,
                                const Body& body) const {
    if constexpr (Shape::threads == 1) read_ahead(values, begin + host_read_ahead);
    BINNACLE_NO_UNROLL
    for (int block = first_block; block < end_block; ++block) {
      BlockOf<SourceOf<Values>> given[Shape::items] = {};
      for_striped<Shape>(thread, count, [&](int item, int at) {
        given[item] = source_of(values).load(begin + at, -1, block);
      });
      const auto visit = [&](int item) BINNACLE_HOT_LAMBDA {
        auto value = converted(values, given[item], look_up(values, group(item), block));
        body(group(item), block, value);
      };
      if constexpr (ShortBody && Shape::threads == 1) {
        BINNACLE_UNROLL_FULLY
        for (int item = 0; item < Shape::items; ++item) visit(item);
      } else {
        BINNACLE_UNROLL
        for (int item = 0; item < Shape::items; ++item) visit(item);
      }
    }
  }
};

template <class Tuning, class Ids, class Values, class Op>
struct ReduceInScratch {
  using T = typename Values::Scalar;
  /// Stored ids and a single component need few registers, and gain from more teams at once.
  static constexpr bool light = !is_computed<Ids> && !has_several_components<Values>;
  using Shape = ShapeFor<
      std::conditional_t<light, typename GroupTuning<Tuning>::GroupArray, typename Tuning::Stream>,
      SourceOf<Values>>;
  using Staging = TeamValues<Values, GroupTuning<Tuning>::group_scratch_bytes, !Tuning::for_host>;
  using Reduce = TeamGroupReduce<Shape, T, Op, Staging::capacity>;
  struct InScratch : Staging::Scratch {
    typename Reduce::Scratch array;
  };
  /// A host team's array is larger than scratch can be, and is a piece of the workspace.
  using Scratch = std::conditional_t<Tuning::for_host, NoScratch, InScratch>;
  static constexpr bool may_part = has_several_components<Values> && !Tuning::for_host;

  Ids ids;
  Values values;
  Op op;
  Count n;
  Table<T> results;
  typename Reduce::Scratch* arrays;
  /// The components of a part. The league is a multiple of the number of parts.
  int part_size;

  /// The size of a part, or 0 if this kernel does not suit.
  static int part_size_for(const Values& values, Count groups) {
    // A team reads a whole block even if its part has only some of that block's components.
    constexpr int most_parts_of_block = 4;
    const int components = components_of(values);
    const auto fit = static_cast<int>(Staging::capacity / groups);
    if (fit >= components) return components;
    const int unit = fit >= Values::width ? Values::width : Staging::unit;
    if (!may_part || fit < unit || fit / unit * unit * most_parts_of_block < Values::width)
      return 0;
    const int units = components / unit;
    return ceil_div(units, ceil_div(units, fit / unit)) * unit;
  }

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, [[maybe_unused]] Scratch& scratch) const {
    const int components = components_of(values);
    const int parts = may_part ? ceil_div(components, part_size) : 1;
    const int first = may_part ? team.league_rank() % parts * part_size : 0;
    const int end = may_part ? min(components, first + part_size) : components;
    const LeaguePlace place{team.league_rank() / parts, team.league_size() / parts};
    if constexpr (Tuning::for_host) {
      run(team, place, arrays[team.league_rank()], values, first, end);
    } else {
      const int groups = static_cast<int>(results.rows);
      run(team, place, scratch.array,
          Staging::template stage<Shape>(values, scratch, team.team_rank(), groups, first, end),
          first, end);
    }
  }

  // Reduces the components from `first` to `end`.
  template <class Team, class OwnValues>
  BINNACLE_INLINE void run(const Team& team, const LeaguePlace& place,
                           typename Reduce::Scratch& array, const OwnValues& own, int first,
                           int end) const {
    constexpr int width = Values::width;
    const int thread = team.team_rank();
    const int groups = static_cast<int>(results.rows);
    Reduce reduce(team, array, groups, end - first, op);
    for_tiles_of_share<Shape>(place, n, [&](Count begin, int count) {
      GroupedItems<Shape, Ids> items{groups, begin, count, thread};
      items.read(ids);
      const auto add = [&](Count id, int block, const auto& value) {
        const int group = static_cast<int>(id);
        if (group < 0) return;
        BINNACLE_UNROLL
        for (int c = 0; c < width; ++c) {
          const int in_part = block * width + c - first;
          if (width > Staging::unit && (in_part < 0 || in_part >= end - first)) continue;
          if (in_part == 0) {
            reduce.add(group, value.parts[c]);
          } else {
            reduce.join(group, value.parts[c], in_part);
          }
        }
      };
      items.template for_each</*ShortBody=*/true>(own, first / width, ceil_div(end, width), add);
    });
    reduce.finish(team);
    // Teams start at different groups, so that they don't queue at one address.
    const int start = static_cast<int>(share_begin(groups, place.size, place.rank));
    for (int i = thread; i < groups; i += Shape::threads) {
      const int group = start + i < groups ? start + i : start + i - groups;
      if (!reduce.seen(group)) continue;
      for (int c = first; c < end; ++c)
        atomic_join(op, results(group, c), reduce.result(group, c - first));
    }
    barrier<Shape>(team);
  }
};

}  // namespace binnacle::detail
