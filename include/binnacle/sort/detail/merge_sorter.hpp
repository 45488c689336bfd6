// Merge sort: each team sorts a tile, and passes then merge between the two buffers.
#pragma once

#include "binnacle/sort/detail/merge_pass.hpp"
#include "binnacle/sort/detail/thread_steps.hpp"
#include "binnacle/sort/detail/tile_values.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/merge_sort.hpp"

namespace binnacle::detail {

template <class Tuning, class AnyMove, class Less>
struct SortTiles {
  using Key = typename AnyMove::Key;
  using Shape = typename SortTuning<Tuning>::template MergeShape<sizeof(Key)>;
  using Sort = TeamMergeSort<Shape, Key>;
  union Scratch {
    typename Sort::Scratch sort;
    typename AnyMove::Word words[Shape::tile];
  };

  AnyMove move;
  Less less;
  Count n;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Count begin = team.league_rank() * Count{Shape::tile};
    const int count = static_cast<int>(min<Count>(Shape::tile, n - begin));
    auto& tile = scratch.sort.tile;
    move.prefetch_values(begin, count, thread, Shape::threads);
    tile.load(team, count, [&](int at) { return move.key(begin + at); });
    Sort::sort(team, scratch.sort, count, less);
    TileValues<Shape, AnyMove> values(move, begin, count, thread);
    for_striped<Shape>(thread, count, [&](int, int at) { move.key_to(begin + at) = tile.key(at); });
    values.follow(team, tile, scratch.words);
  }
};

/// Merges neighbouring runs of `width` keys.
template <class AnyMove, class Less>
struct MergeRuns {
  using Element = typename AnyMove::Key;
  AnyMove move;
  Less less;
  Count n;
  Count width;

  BINNACLE_INLINE Element element(Count i) const { return move.key(i); }
  BINNACLE_INLINE Runs<Count> runs_at(Count position) const {
    return runs_around(position, width, n);
  }
  BINNACLE_INLINE void prefetch(Count begin, int count, int thread, int threads) const {
    move.prefetch_values(begin, count, thread, threads);
  }

  template <class Shape, class ElementAt, class SourceOf>
  BINNACLE_INLINE void store(int thread, Count begin, int count, const ElementAt& element_at,
                             const SourceOf& source_of) const {
    typename AnyMove::Word words[Shape::items] = {};
    const auto load = [&](int word) {
      for_striped<Shape>(thread, count, [&](int item, int at) {
        words[item] = move.values_from(source_of(at), word);
      });
    };
    if (move.words() > 0) load(0);
    for_striped<Shape>(thread, count,
                       [&](int, int at) { move.key_to(begin + at) = element_at(at); });
    BINNACLE_NO_UNROLL
    for (int word = 0; word < move.words(); ++word) {
      if (word > 0) load(word);
      for_striped<Shape>(thread, count,
                         [&](int item, int at) { move.value_to(begin + at, word) = words[item]; });
    }
  }
};

/// A host thread makes one block of the output of each pass in [first_pass, end_pass). Pass 0 sorts
/// short runs by insertion, and the others merge. The early passes, whose runs lie within a block,
/// share one launch, so that the block stays in the cache.
template <class Tuning, class AnyBuffers, class Less>
struct HostMergePasses {
  using Shape = typename Tuning::Stream;
  using Scratch = NoScratch;
  static constexpr Count block = Tuning::grain;
  static constexpr Count first_width = 8;

  AnyBuffers buffers;
  Less less;
  Count n;
  int first_pass;
  int end_pass;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const Count begin = team.league_rank() * block;
    const Count end = min(begin + block, n);
    const int merges = merge_passes(n, first_width);
    for (int pass = first_pass; pass < end_pass; ++pass) {
      const Buffer to = (merges - pass) % 2 == 0 ? Buffer::result : Buffer::spare;
      const auto move = buffers.move(other_than(to), to, false);
      if (pass == 0 && to == Buffer::spare) copy_range(move, begin, end);
      const Count width = first_width << pass;
      for (Count first = begin; first < end; first += width) {
        const Count last = min(first + width, end);
        if (pass == 0) {
          insertion_sort(move.keys_to, move.values_to, first, last, less);
        } else {
          merge_stretch(move, 0, n, width / 2, first, last - first, less);
        }
      }
    }
  }
};

template <class Tuning, class AnyBuffers>
class MergeSorter {
  using Key = typename AnyBuffers::Key;
  using AnyMove = typename AnyBuffers::AnyMove;

 public:
  MergeSorter(Arena& arena, Count n, const AnyBuffers& buffers)
      : n_(n),
        buffers_(buffers),
        starts_(arena.take<Count>(Tuning::for_host ? 0 : merge_tiles<Tuning, Key>(n))) {}

  template <class Exec, class Less>
  void run(const Call<Exec>& call, const Less& less) const {
    if constexpr (Tuning::for_host) {
      using Kernel = HostMergePasses<Tuning, AnyBuffers, Less>;
      const int passes = 1 + merge_passes(n_, Kernel::first_width);
      int end = min(passes, 1 + merge_passes(Kernel::block, Kernel::first_width));
      for (int first = 0; first < passes; first = end++) {
        call.teams("merge", ceil_div(n_, Kernel::block), Kernel{buffers_, less, n_, first, end});
      }
    } else {
      using Kernel = SortTiles<Tuning, AnyMove, Less>;
      const int passes = merge_passes(n_, Kernel::Shape::tile);
      Buffer buffer = passes % 2 == 0 ? Buffer::result : Buffer::spare;
      call.teams("tiles", merge_tiles<Tuning, Key>(n_),
                 Kernel{buffers_.move(Buffer::result, buffer, false), less, n_});
      for (int pass = 0; pass < passes; ++pass, buffer = other_than(buffer)) {
        const MergeRuns<AnyMove, Less> merge{buffers_.move(buffer, other_than(buffer), false), less,
                                             n_, Count{Kernel::Shape::tile} << pass};
        merge_pass<Tuning>(call, merge, n_, starts_);
      }
    }
  }

 private:
  Count n_;
  AnyBuffers buffers_;
  Count* starts_;
};

}  // namespace binnacle::detail
