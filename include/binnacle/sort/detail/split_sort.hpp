// The split sort, which is a stable sample sort.
//
// It works in levels. Each level draws a sample of every large segment, and partitions the segment
// between sampled keys, the splitters. Buckets that are still large are the next level's segments.
// Buckets whose keys are all equal are in order already. The others are listed for a last kernel,
// in which a team sorts each:
//
//   level 0       |                 the whole array                 |
//   level 1       |        segment        |       |     segment     |
//   last kernel   | small | small | small | small | small  | small  |
//
// The host fixes the number of levels from n alone, and everything else is decided on the device.
// split_level.hpp has the kernels of a level.
//
// The sample is drawn anew at each call, so no input is bad for it. A bucket that an unlucky sample
// leaves large takes its team O(size log size).
#pragma once

#include <chrono>

#include "binnacle/sort/detail/host_bucket_sort.hpp"
#include "binnacle/sort/detail/split_level.hpp"
#include "binnacle/sort/detail/team_bucket_sort.hpp"
#include "binnacle/sort/detail/tuning.hpp"

namespace binnacle::detail {

/// A team sorts one listed bucket at a time. An input that needs no level has no list, and all its
/// `n` elements are the only bucket.
template <class Tuning, class AnyBuffers>
struct SortBuckets {
  using Shape = typename SortTuning<Tuning>::BucketShape;
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using Sort = std::conditional_t<Tuning::for_host, HostBucketSort<AnyBuffers>,
                                  TeamBucketSort<Tuning, AnyBuffers>>;
  using Scratch = typename Sort::Scratch;

  AnyBuffers buffers;
  KeyOrder<Key> order;
  const SplitState* state;
  const Bucket<Bits>* buckets;
  Count n;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count count = buckets == nullptr ? 1 : state->num_buckets;
    for (Count index = team.league_rank(); index < count; index += team.league_size()) {
      const Bucket<Bits> bucket = buckets == nullptr
                                      ? Bucket<Bits>{0, n, KeyRange<Bits>::unknown(), Buffer::input}
                                      : buckets[index];
      if constexpr (Tuning::for_host) {
        Sort(scratch, buffers, order)
            .run(bucket.begin, bucket.begin + bucket.size, bucket.buffer, bucket.range);
      } else {
        Sort::run(team, scratch, buffers, order, bucket);
      }
    }
  }
};

template <class Tuning, class AnyBuffers>
class SplitSort {
  using Key = typename AnyBuffers::Key;
  /// The shape for words of 8 bytes, which is the one for wide keys.
  using Shape = typename PartitionTuning<Tuning>::template PassShape<8>;
  using Policy = SplitPolicy<Tuning, AnyBuffers>;
  static constexpr Count radix = Count{1} << PartitionTuning<Tuning>::digit_bits;

 public:
  using Bits = typename KeyOrder<Key>::Bits;
  using Lists = SplitLists<Tuning, Bits>;

  SplitSort() = default;

  /// If `most_ranges` is 0, this is a sort of the whole array, by run(). Otherwise it is a sort of
  /// up to that many separate ranges within [0, n), by empty_lists() and run_listed().
  template <class Exec>
  SplitSort(const Exec& exec, Arena& arena, Count n, Count most_ranges = 0)
      : n_(n), levels_(levels_for(n)) {
    if (levels_ == 0 && most_ranges == 0) return;

    // Bound each level's segments and buckets. At most `large` ranges can exceed the bucket limit.
    // A column is one digit of one segment; partition_tables.hpp draws them.
    const Count large = n / SortTuning<Tuning>::bucket_limit;
    Count segments = min(max<Count>(most_ranges, 1), large);
    most_buckets_ = most_ranges + large;
    for (int level = 0; level < levels_; ++level) {
      const Count columns = min(segments * radix, n / SortTuning<Tuning>::bucket_target + segments);
      sizes_[level] = PartitionSizes::of<Tuning, Shape>(exec, n, segments, columns);
      most_buckets_ += columns;
      segments = min(columns, large);
    }
    state_ = arena.take<SplitState>(1);
    buckets_ = arena.take<Bucket<Bits>>(most_buckets_);
    // A level reads one list of segments while it writes the other. Its tables are not needed after
    // it, so those of all levels share their memory.
    Segment* const lists[] = {arena.take<Segment>(large), arena.take<Segment>(large)};
    for (int level = 0; level < levels_; ++level) {
      tables_[level] = arena.overlay([&](Arena& shared) {
        splitters_[level] = shared.take<Bits>(sizes_[level].most_columns);
        return PartitionTables(shared, sizes_[level],
                               state_ == nullptr ? nullptr : &state_->levels[level],
                               lists[level % 2]);
      });
    }
  }

  /// Sorts [0, n).
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const KeyOrder<Key>& order,
           const Source& source) const {
    // The sample reads keys before the count stores them, which only a repeatable source allows.
    if constexpr (Source::repeatable) {
      if (levels_ > 0) return sort(call, buffers, order, source, LevelInput::whole_array(n_));
    }
    store_keys(call, source, buffers.keys, n_);
    sort(call, buffers, order, StoredKeys{}, LevelInput::whole_array(n_));
  }

  /// Empties the lists and returns them. A kernel of the caller's then adds the ranges to sort.
  template <class Exec>
  Lists empty_lists(const Call<Exec>& call) const {
    call.for_each("clear", 1, Fill<SplitState>{state_, {}});
    return lists_of(0);
  }

  /// Sorts each of the ranges that were added.
  template <class Exec>
  void run_listed(const Call<Exec>& call, const AnyBuffers& buffers,
                  const KeyOrder<Key>& order) const {
    sort(call, buffers, order, StoredKeys{}, LevelInput::listed());
  }

 private:
  static int levels_for(Count n) {
    using Tuned = SortTuning<Tuning>;
    if (n <= Tuned::bucket_limit) return 0;
    if (n / radix <= Tuned::one_level_mean_limit) return 1;
    int levels = 2;
    for (Count mean = n / radix / radix;
         levels < SplitState::most_levels && mean > Tuned::bucket_mean_limit; mean /= radix) {
      ++levels;
    }
    return levels;
  }

  Lists lists_of(int level) const {
    return {state_, buckets_, level < levels_ ? tables_[level].segments : nullptr, level};
  }

  template <class Exec, class Source>
  void sort(const Call<Exec>& call, const AnyBuffers& buffers, const KeyOrder<Key>& order,
            const Source& source, LevelInput input) const {
    Buffer from = Buffer::input;
    for (int level = 0; level < levels_; ++level) {
      const Buffer to = other_than(from);
      const Policy policy{{},
                          buffers.move(from, to, false),
                          to,
                          order,
                          splitters_[level],
                          lists_of(level + 1),
                          level == 0 && input.array_size() > SortTuning<Tuning>::vast_segment};
      if (level == 0) {
        split(call, policy, source, level, input);
      } else {
        split(call, policy, StoredKeys{}, level, LevelInput::listed());
      }
      from = to;
    }
    const Count league =
        min(most_buckets_, n_ / SortTuning<Tuning>::bucket_target + Tuning::wave(call.exec()));
    call.teams("buckets", max<Count>(league, 1),
               SortBuckets<Tuning, AnyBuffers>{buffers, order, state_, buckets_, n_});
  }

  template <class Exec, class Source>
  void split(const Call<Exec>& call, const Policy& policy, const Source& source, int level,
             LevelInput input) const {
    const std::uint64_t seed =
        scramble(std::chrono::steady_clock::now().time_since_epoch().count());
    call.teams("sample", min(sizes_[level].most_segments, 2 * Tuning::wave(call.exec())),
               DrawSplitters<Tuning, Policy, Source>{policy, source, tables_[level],
                                                     levels_ - level, seed, input});
    partition<Tuning, Shape>(call, sizes_[level], tables_[level], policy, source);
  }

  Count n_ = 0;
  int levels_ = 0;
  Count most_buckets_ = 0;
  SplitState* state_ = nullptr;
  Bucket<Bits>* buckets_ = nullptr;
  PartitionSizes sizes_[SplitState::most_levels];
  PartitionTables tables_[SplitState::most_levels];
  Bits* splitters_[SplitState::most_levels] = {};
};

}  // namespace binnacle::detail
