// A pass that merges pairs of sorted runs. Each team makes one tile of the output. A first kernel
// finds where in the two runs each tile's elements begin.
//
// A `Merge` says what is merged. It has these members:
//
//   Element, element(i)   what is compared, and the one at position i
//   less                  the order of elements
//   runs_at(position)     the pair of runs that the output at a position comes from
//   prefetch(begin, count, thread, threads)
//                         starts to fetch whatever else store() will read at those positions
//   store<Shape>(thread, begin, count, element_at, source_of)
//                         writes a tile, given each output's element and where that came from
#pragma once

#include "binnacle/partition/detail/buffers.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/detail/merge_path.hpp"

namespace binnacle::detail {

/// Finds where in the first run each tile of the output starts.
template <class Merge>
struct FindMergePaths {
  Merge merge;
  Count tile_size;
  Count* starts;

  BINNACLE_INLINE void operator()(Count tile) const {
    const Runs<Count> runs = merge.runs_at(tile * tile_size);
    const auto element_at = [&](Count i) { return merge.element(i); };
    starts[tile] = runs.after(tile * tile_size - runs.a, element_at, merge.less).a;
  }
};

template <class Tuning, class Merge>
struct MergeTiles {
  using Element = typename Merge::Element;
  using Shape = typename SortTuning<Tuning>::template MergeShape<sizeof(Element)>;
  struct Scratch {
    Slot<Element> elements[Shape::tile];
    std::uint16_t sources[Shape::tile];
  };

  Merge merge;
  const Count* starts;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Count tile = team.league_rank();
    const Count begin = tile * Shape::tile;
    const Runs<Count> runs = merge.runs_at(begin);
    const int count = static_cast<int>(min<Count>(Shape::tile, runs.b_end - begin));
    const Count a = starts[tile];
    const Count b = runs.b + (begin - a);
    const int from_a =
        static_cast<int>((begin + count == runs.b_end ? runs.a_end : starts[tile + 1]) - a);
    const auto position_of = [&](int at) { return (at < from_a ? a : b - from_a) + at; };

    // Both inputs go to scratch, one after the other.
    Slot<Element> held[Shape::items];
    for_striped<Shape>(thread, count, [&](int item, int at) {
      held[item] = Slot<Element>(merge.element(position_of(at)));
    });
    merge.prefetch(a, from_a, thread, Shape::threads);
    merge.prefetch(b, count - from_a, thread, Shape::threads);
    for_striped<Shape>(thread, count, [&](int item, int at) { scratch.elements[at] = held[item]; });
    barrier<Shape>(team);

    // Each thread merges a stretch, and notes only where its elements come from.
    const int first = thread * Shape::items;
    if (first < count) {
      const auto element_at = [&](int at) -> const Element& { return scratch.elements[at].value; };
      const Runs<int> local{0, from_a, from_a, count};
      auto merging =
          merger<Element>(local.after(first, element_at, merge.less), element_at, merge.less);
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        Slot<Element> taken;
        if (first + item < count) scratch.sources[first + item] = merging.take(taken);
      }
    }
    barrier<Shape>(team);

    merge.template store<Shape>(
        thread, begin, count,
        [&](int at) -> const Element& { return scratch.elements[scratch.sources[at]].value; },
        [&](int at) { return position_of(scratch.sources[at]); });
  }
};

template <class Tuning, class Element>
Count merge_tiles(Count n) {
  return ceil_div<Count>(n, SortTuning<Tuning>::template MergeShape<sizeof(Element)>::tile);
}

/// `starts` has room for merge_tiles(n). Each pair of runs begins at a multiple of the tile.
template <class Tuning, class Exec, class Merge>
void merge_pass(const Call<Exec>& call, const Merge& merge, Count n, Count* starts) {
  using Kernel = MergeTiles<Tuning, Merge>;
  const Count tiles = merge_tiles<Tuning, typename Merge::Element>(n);
  call.for_each("paths", tiles, FindMergePaths<Merge>{merge, Kernel::Shape::tile, starts});
  call.teams("merge", tiles, Kernel{merge, starts});
}

}  // namespace binnacle::detail
