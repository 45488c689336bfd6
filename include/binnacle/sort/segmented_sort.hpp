// Segmented sort. The array is cut into equal windows, whatever the segments are. A segment is
// short if it is no longer than a window. One team sorts all the short segments that begin in its
// window, at once. The long segments are handed to a split sort.
//
//   windows     |0        |1        |2        |3        |
//   segments    |   |   |     |  |                 |    |
//   sorted by    0   0   0     1  the split sort    3
#pragma once

#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/core/preconditions.hpp"
#include "binnacle/sort/detail/split_sort.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/sort/options.hpp"

namespace binnacle {
namespace detail {

/// The segments [first, end) that begin in a window and are no longer than it.
struct ShortSegments {
  Count first;
  Count end;
};

/// Finds a window's short segments. Only the last segment that begins in it can be long, and is
/// then added to the split sort's lists.
template <class Offsets, class Lists>
struct FindShortSegments {
  Offsets offsets;
  Count segments;
  Count window;
  Lists lists;
  ShortSegments* found;

  BINNACLE_INLINE void operator()(Count index) const {
    const auto first_from = [&](Count position) {
      return first_where<Count>(
          0, segments, [&](Count s) { return static_cast<Count>(offsets(s)) >= position; });
    };
    ShortSegments range{first_from(index * window), first_from((index + 1) * window)};
    if (range.first < range.end) {
      const auto begin = static_cast<Count>(offsets(range.end - 1));
      const Count size = static_cast<Count>(offsets(range.end)) - begin;
      if (size > window) {
        lists.add({begin, size, decltype(lists.buckets->range)::unknown(), Buffer::result});
        --range.end;
      }
    }
    found[index] = range;
  }
};

/// A team merge sorts its short segments together, by segment and then by key.
template <class Tuning, class AnyBuffers, class Offsets, bool ForHost = Tuning::for_host>
struct SortShortSegments {
  using Key = typename AnyBuffers::Key;
  struct Tagged {
    Key key;
    std::uint16_t segment_start;
  };
  using Shape = typename SortTuning<Tuning>::template MergeShape<sizeof(Tagged)>;
  using Sort = TeamMergeSort<Shape, Tagged>;
  union Scratch {
    typename Sort::Scratch sort;
    typename AnyBuffers::Word words[Shape::tile];
  };
  static constexpr Count window = Shape::tile / 2;

  AnyBuffers buffers;
  KeyOrder<Key> order;
  Offsets offsets;
  const ShortSegments* found;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const ShortSegments range = found[team.league_rank()];
    if (range.first == range.end) return;
    const auto offset = [&](Count s) { return static_cast<Count>(offsets(s)); };
    const Count begin = offset(range.first);
    const int count = static_cast<int>(offset(range.end) - begin);
    const auto move = buffers.move(Buffer::result, Buffer::result, true);
    auto& tile = scratch.sort.tile;
    tile.load(team, count, [&](int at) {
      const Count next =
          first_where(range.first + 1, range.end, [&](Count s) { return offset(s) > begin + at; });
      return Tagged{move.key(begin + at), static_cast<std::uint16_t>(offset(next - 1) - begin)};
    });
    Sort::sort(team, scratch.sort, count, [&](const Tagged& a, const Tagged& b) {
      return a.segment_start != b.segment_start ? a.segment_start < b.segment_start
                                                : order(a.key, b.key);
    });
    TileValues<Shape, typename AnyBuffers::AnyMove> values(move, begin, count, team.team_rank());
    for_striped<Shape>(team.team_rank(), count,
                       [&](int, int at) { move.key_to(begin + at) = tile.key(at).key; });
    values.follow(team, tile, scratch.words);
  }
};

/// A host thread sorts its short segments one by one.
template <class Tuning, class AnyBuffers, class Offsets>
struct SortShortSegments<Tuning, AnyBuffers, Offsets, true> {
  using Shape = typename SortTuning<Tuning>::BucketShape;
  using Scratch = typename HostBucketSort<AnyBuffers>::Scratch;
  static constexpr Count window = Tuning::grain;

  AnyBuffers buffers;
  KeyOrder<typename AnyBuffers::Key> order;
  Offsets offsets;
  const ShortSegments* found;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const ShortSegments range = found[team.league_rank()];
    const HostBucketSort<AnyBuffers> sort(scratch, buffers, order);
    for (Count s = range.first; s < range.end; ++s) {
      if (offsets(s) == offsets(s + 1)) {  // any number of empty ones may lie in one window
        s = first_where(s + 1, range.end, [&](Count t) { return offsets(t + 1) > offsets(s); });
        if (s == range.end) break;
      }
      sort.run(static_cast<Count>(offsets(s)), static_cast<Count>(offsets(s + 1)), Buffer::result);
    }
  }
};

}  // namespace detail

/// Sorts each segment of the keys in place, and moves a value with each key. Keys that tie keep
/// their order.
///
/// Segment s holds the elements from `offsets(s)` up to `offsets(s + 1)`. Elements in no segment
/// stay where they are. With the offsets 1, 4 and 6:
///
///     before   9 | 5  2  4 | 3  1 | 0
///     after    9 | 2  4  5 | 1  3 | 0
///
/// The workspace is one copy of the keys and values. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param offsets An input of integers, one more than there are segments. They must lie from 0 to
///   the number of keys, and must not decrease. Unless `NDEBUG` is set, a kernel checks this and
///   aborts.
/// @param keys A rank-1 View of integers, floats or doubles.
/// @param values A rank-1 View of any trivially copyable type, with one value per key.
/// @param options The direction and the bit window. The hints have no effect.
template <class On, class Offsets, class Keys, class Values>
void segmented_sort_by_key(On&& on, const Offsets& offsets, const Keys& keys, const Values& values,
                           const SortOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Tuning = TuningOf<On>;
  static_assert(are_integers<Exec, Offsets>(),
                "binnacle::segmented_sort_by_key: offsets must be a rank-1 View that the execution "
                "space can read, or computed(n, f), of integers");
  static_assert(are_sortable_keys<Exec, Keys>(),
                "binnacle::segmented_sort_by_key: keys must be a writable rank-1 View of integers, "
                "floats or doubles that the execution space can reach");
  static_assert(is_writable_view<Exec, Values>(),
                "binnacle::segmented_sort_by_key: values must be a writable rank-1 View of a "
                "trivially copyable type that the execution space can reach");
  Call<Exec> call("segmented_sort_by_key", on);
  const Count n = size_of(keys);
  const Count segments = size_of(offsets) - 1;
  const auto order = order_of<ValueOf<Keys>>(call, options);
  call.require_size("values", values.size(), "keys", n);
  require_apart(call, "keys", keys, "values", values, "offsets", offsets);
  require_apart(call, "values", values, "offsets", offsets);
  check_offsets(call, offsets, n);
  if (n < 2 || segments < 1 || order.bits() == 0) return;

  const auto key_span = span_as<StoredKey<ValueOf<Keys>>>(keys);
  using AnyBuffers = Buffers<std::decay_t<decltype(key_span)>, decltype(words_of(values))>;
  using Reader = decltype(reader_of(offsets));
  using Short = SortShortSegments<Tuning, AnyBuffers, Reader>;
  using Long = SplitSort<Tuning, AnyBuffers>;
  const Count windows = ceil_div(n, Short::window);
  AnyBuffers buffers;
  ShortSegments* found = nullptr;
  const Long split = call.carve([&](Arena& arena) {
    buffers = in_place(arena, n, key_span, words_of(values));
    found = arena.take<ShortSegments>(windows);
    return Long(call.exec(), arena, n, min(windows, segments));
  });
  call.for_each("windows", windows,
                FindShortSegments<Reader, typename Long::Lists>{
                    reader_of(offsets), segments, Short::window, split.empty_lists(call), found});
  call.teams("short", windows, Short{buffers, order, reader_of(offsets), found});
  split.run_listed(call, buffers, order);
}

}  // namespace binnacle
