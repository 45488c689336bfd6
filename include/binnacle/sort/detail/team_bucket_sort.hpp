// One GPU team sorts one bucket. It ranks the keys by interpolation, and then moves the elements to
// their places through scratch. A bucket that is too large or too uneven for that is merge sorted.
#pragma once

#include "binnacle/sort/detail/bucket.hpp"
#include "binnacle/sort/detail/rank_by_interpolation.hpp"
#include "binnacle/sort/detail/thread_steps.hpp"
#include "binnacle/sort/detail/tile_values.hpp"
#include "binnacle/team/merge_sort.hpp"

namespace binnacle::detail {

template <class Tuning, class AnyBuffers>
class TeamBucketSort {
  using Tuned = SortTuning<Tuning>;
  using Shape = typename Tuned::BucketShape;
  /// Merging takes more registers and scratch per key, so its tile is smaller.
  using MergeShape = detail::Shape<typename Shape::Warp, Shape::threads, Tuned::bucket_merge_items>;
  using Key = typename AnyBuffers::Key;
  using Word = typename AnyBuffers::Word;
  using Bits = typename KeyOrder<Key>::Bits;
  using AnyMove = typename AnyBuffers::AnyMove;
  using Rank = RankByInterpolation<Tuning, Shape, Tuned::bucket_batch, Bits>;
  using Items = typename Rank::Items;
  static constexpr int items = Shape::items;

 public:
  struct Scratch {
    union {
      typename Rank::Scratch rank;
      Key keys[Shape::tile];
      Word words[Shape::tile];
      TeamTile<MergeShape, Key> tile;
    };
    int misordered;
  };

  /// Sorts the bucket into the result. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE static void run(const Team& team, Scratch& scratch, const AnyBuffers& buffers,
                                  const KeyOrder<Key>& order, const Bucket<Bits>& bucket) {
    if (bucket.size > Shape::tile ||
        !interpolate(team, scratch, buffers.move(bucket.buffer, Buffer::result, true), order,
                     bucket)) {
      merge_sort(team, scratch, buffers, order, bucket);
    }
  }

 private:
  // Sorts the bucket, or returns false and writes nothing. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE static bool interpolate(const Team& team, Scratch& scratch, const AnyMove& move,
                                          const KeyOrder<Key>& order, const Bucket<Bits>& bucket) {
    const int thread = not_hoisted(team.team_rank());
    const Count begin = bucket.begin;
    const auto count = static_cast<int>(bucket.size);
    const Items own(thread, count);
    const auto key_at = [&](Count i) { return move.key(i); };
    Key keys[items];
    int ranks[items];
    own.load(keys, begin, key_at);
    move.prefetch_values(begin, count, thread, Shape::threads);
    if (thread == 0) scratch.misordered = 0;
    if (!Rank::run(team, scratch.rank, count, keys, order, bucket.range, ranks)) {
      barrier<Shape>(team);
      return false;
    }

    // To read the keys again from the cache is cheaper than to hold them while they are ranked.
    own.load(keys, begin, key_at);
    barrier<Shape>(team);
    put_at_ranks(team, own, keys, ranks, scratch.keys);
    int misordered = 0;
    write_in_order(
        own, begin, scratch.keys, move.writes_keys(),
        [&](Count i) -> Key& { return move.key_to(i); },
        [&](int item, Key key) {
          const int before = item == 0 ? max(own.first() - 1, 0) : own.position(item) - 1;
          misordered |= int{own.has(item)} & int{order(key, scratch.keys[before])};
        });
    if (misordered != 0) polled_store(&scratch.misordered, 1);

    Word words[items] = {};
    const auto load_words = [&](int word) {
      own.load(words, begin, [&](Count i) { return move.value(i, word); });
    };
    if (move.words() > 0) load_words(0);
    barrier<Shape>(team);
    if (scratch.misordered != 0) {
      mend_ranks(scratch, own, move, order, bucket, ranks);
      barrier<Shape>(team);
    }

    BINNACLE_NO_UNROLL
    for (int word = 0; word < move.words(); ++word) {
      if (word > 0) load_words(word);
      put_at_ranks(team, own, words, ranks, scratch.words);
      write_in_order(
          own, begin, scratch.words, true, [&](Count i) -> Word& { return move.value_to(i, word); },
          [](int /*item*/, Word /*written*/) {});
      barrier<Shape>(team);
    }
    if (move.words() == 0) barrier<Shape>(team);
    return true;
  }

  // Mends the ranks of keys that were too close for their marks, and writes those keys again. Such
  // keys are neighbors in scratch, and each has to pass the others that are on its wrong side.
  BINNACLE_INLINE static void mend_ranks(const Scratch& scratch, const Items& own,
                                         const AnyMove& move, const KeyOrder<Key>& order,
                                         const Bucket<Bits>& bucket, int (&ranks)[items]) {
    const auto count = static_cast<int>(bucket.size);
    const auto bits_at = [&](int rank) { return order(scratch.keys[rank]); };
    const Bits blur = Rank::blur(bucket.range.known() ? bucket.range.high - bucket.range.low
                                                      : bits_at(count - 1) - bits_at(0));
    own.for_each([&](int item) {
      if (!own.has(item)) return;
      const int rank = ranks[item];
      const Bits bits = bits_at(rank);
      BINNACLE_NO_UNROLL
      for (int step = -1; step <= 1; step += 2) {
        const int end = step < 0 ? max(rank - int{Tuned::fullest_bin}, -1)
                                 : min(rank + int{Tuned::fullest_bin}, count);
        BINNACLE_NO_UNROLL
        for (int at = rank + step; at != end; at += step) {
          const Bits other = bits_at(at);
          if (max(bits, other) - min(bits, other) > blur) break;
          if (step < 0 ? other > bits : other < bits) ranks[item] += step;
        }
      }
      if (ranks[item] != rank && move.writes_keys())
        move.key_to(bucket.begin + ranks[item]) = scratch.keys[rank];
    });
  }

  // Ends in a barrier.
  template <class Team, class T>
  BINNACLE_INLINE static void put_at_ranks(const Team& team, const Items& own,
                                           const T (&held)[items], const int (&ranks)[items],
                                           T* sorted) {
    own.for_each([&](int item) {
      if (own.has(item)) sorted[ranks[item]] = held[item];
    });
    barrier<Shape>(team);
  }

  // Copies `sorted` to `to(begin)` and on, if that is `wanted`. Calls `see(item, element)` either
  // way.
  template <class T, class To, class See>
  BINNACLE_INLINE static void write_in_order(const Items& own, Count begin, const T* sorted,
                                             bool wanted, const To& to, const See& see) {
    T held[Items::batch] = {};
    own.for_each(
        [&](int item) { see(item, held[item % Items::batch] = sorted[own.position(item)]); },
        [&](int item) {
          if (wanted && own.has(item))
            to(begin + own.first() + Items::offset(item)) = held[item % Items::batch];
        });
  }

  // Sorts the bucket's tiles in scratch, and then merges them in memory. Ends in a barrier.
  template <class Team>
  BINNACLE_INLINE static void merge_sort(const Team& team, Scratch& scratch,
                                         const AnyBuffers& buffers, const KeyOrder<Key>& order,
                                         const Bucket<Bits>& bucket) {
    constexpr Count tile = MergeShape::tile;
    const TeamInLoop<Team> inner(team);
    const int thread = inner.team_rank();
    const int passes = merge_passes(bucket.size, tile);
    Buffer buffer = passes % 2 == 0 ? Buffer::result : Buffer::spare;
    for (Count done = 0; done < bucket.size; done += tile) {
      const AnyMove move = buffers.move(bucket.buffer, buffer, passes == 0);
      const Count begin = bucket.begin + done;
      const auto count = static_cast<int>(min(tile, bucket.size - done));
      scratch.tile.load(inner, count, [&](int at) { return move.key(begin + at); });
      TeamMergeSort<MergeShape, Key>::sort_tile(inner, scratch.tile, count, order);
      TileValues<MergeShape, AnyMove> values(move, begin, count, thread);
      for_striped<MergeShape>(thread, move.writes_keys() ? count : 0,
                              [&](int, int at) { move.key_to(begin + at) = scratch.tile.key(at); });
      values.follow(inner, scratch.tile, scratch.words);
    }
    for (int pass = 0; pass < passes; ++pass, buffer = other_than(buffer)) {
      const AnyMove move = buffers.move(buffer, other_than(buffer), pass + 1 == passes);
      for (Count first = Count{thread} * MergeShape::items; first < bucket.size; first += tile) {
        merge_stretch(move, bucket.begin, bucket.size, tile << pass, first,
                      min<Count>(MergeShape::items, bucket.size - first), order);
      }
      barrier<Shape>(team);
    }
  }
};

}  // namespace binnacle::detail
