// The adaptive sort: a stable sample sort.
//
// Each level draws a sample of every large segment, and partitions the segment between sampled
// keys. Buckets that are still large are the next level's segments, buckets of one key are done,
// and the others are listed for a last kernel in which a team sorts each. The host fixes the number
// of levels from n alone, and everything else is decided on the device.
//
// The sample is drawn anew at each call, so no input is bad for it. A bucket that an unlucky sample
// leaves large takes its team O(size log size).
#pragma once

#include <chrono>

#include "binnacle/partition/detail/partition.hpp"
#include "binnacle/sort/detail/host_bucket_sort.hpp"
#include "binnacle/sort/detail/splitters.hpp"
#include "binnacle/sort/detail/team_bucket_sort.hpp"
#include "binnacle/sort/detail/tuning.hpp"

namespace binnacle::detail {

/// The lengths of the lists of a split sort.
struct SplitState {
  static constexpr int most_levels = 12;
  TableUse levels[most_levels];
  Count buckets;
};

/// Where a range goes once it is known: to the next level, or to the last kernel.
template <class Tuning, class Bits>
struct SplitLists {
  SplitState* state;
  Bucket<Bits>* buckets;
  /// The segments of level `level`, or null after the last level.
  Segment* segments;
  int level;

  BINNACLE_INLINE void add(const Bucket<Bits>& bucket) const {
    const bool equal = bucket.range.low == bucket.range.high;
    if (bucket.size == 0 || (equal && bucket.place == Place::result)) return;
    if (!equal && segments != nullptr && bucket.size > SortTuning<Tuning>::bucket_limit) {
      Segment& segment =
          segments[Kokkos::atomic_fetch_add(&state->levels[level].segments, Count{1})];
      segment.begin = bucket.begin;
      segment.size = bucket.size;
      return;
    }
    // Equal keys only have to be copied, which any number of teams can share.
    const Count piece = equal ? SortTuning<Tuning>::bucket_limit : bucket.size;
    Count slot = Kokkos::atomic_fetch_add(&state->buckets, ceil_div(bucket.size, piece));
    for (Count done = 0; done < bucket.size; done += piece) {
      buckets[slot++] = {bucket.begin + done, min(piece, bucket.size - done), bucket.range,
                         bucket.place};
    }
  }
};

template <class Tuning, class AnyBuffers>
struct SplitPass : PlainPass {
  using AnyMove = typename AnyBuffers::AnyMove;
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  static constexpr int radix = 1 << PartitionTuning<Tuning>::digit_bits;
  using Digits = std::conditional_t<Tuning::direct, TabledSplitterDigits<Key, radix>,
                                    SplitterDigits<Key, radix>>;
  AnyMove reads_and_writes;
  Place to;
  KeyOrder<Key> order;
  Bits* splitters;
  SplitLists<Tuning, Bits> lists;

  BINNACLE_INLINE const AnyMove& move() const { return reads_and_writes; }
  BINNACLE_INLINE auto keys() const { return reads_and_writes.keys_from; }
  BINNACLE_INLINE Digits digits(int fan, Count column) const {
    return {order, splitters + column, fan};
  }

  BINNACLE_INLINE void bucket(const Segment& segment, int digit, Count begin, Count size) const {
    const Bits* const above = splitters + segment.column + digit;
    auto range = KeyRange<Bits>::unknown();
    if (digit > 0 && digit + 1 < segment.fan) {
      range = {above[-1], *above - (Bits{1} << order.begin_bit)};
    } else if (digit > 0 && above[-1] == order.mask) {
      range = {order.mask, order.mask};
    }
    lists.add({begin, size, range, to});
  }
};

/// A team draws a segment's splitters.
template <class Tuning, class Pass, class Source>
struct DrawSplitters {
  using Shape = typename SortTuning<Tuning>::Bucket;
  using Drawn = Sample<Tuning, typename Pass::Bits>;
  struct Scratch {
    Drawn sample;
    Count column;
  };

  Pass pass;
  Source source;
  PartitionTables tables;
  int levels_left;
  std::uint64_t seed;
  /// If not 0, this launch begins a sort whose one segment is [0, whole).
  Count whole;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count segments = whole > 0 ? 1 : tables.use->segments;
    for (int index = team.league_rank(); index < segments; index += team.league_size()) {
      const Count begin = whole > 0 ? 0 : tables.segments[index].begin;
      const Count size = whole > 0 ? whole : tables.segments[index].size;
      const int fan = fan_for<Tuning>(size, levels_left);
      const int count = min(Drawn::capacity, fan * SortTuning<Tuning>::samples_per_bucket);
      const auto keys = pass.keys();
      // One key from each of `count` equal stretches.
      const double stretch = static_cast<double>(size) / count;
      scratch.sample.fill(team, count, [&](int i) {
        const double offset = static_cast<double>(scramble(seed + begin + i) >> 40) * 0x1p-24;
        const Count at = min(static_cast<Count>((i + offset) * stretch), size - 1);
        return pass.order(first_read(source, keys, begin + at));
      });
      if (team.team_rank() == 0) {
        if (whole > 0) *pass.lists.state = {};
        scratch.column = tables.open(index, begin, size, fan).column;
      }
      barrier<Shape>(team);
      for (int i = team.team_rank(); i < fan - 1; i += Shape::threads) {
        pass.splitters[scratch.column + i] = splitter(pass.order, scratch.sample, count, fan, i);
      }
      barrier<Shape>(team);
    }
  }
};

/// Sorts the listed buckets or, with no list, the `whole` elements at the start.
template <class Tuning, class AnyBuffers>
struct SortBuckets {
  using Shape = typename SortTuning<Tuning>::Bucket;
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using Sort = std::conditional_t<Tuning::direct, HostBucketSort<AnyBuffers>,
                                  TeamBucketSort<Tuning, AnyBuffers>>;
  using Scratch = typename Sort::Scratch;

  AnyBuffers buffers;
  KeyOrder<Key> order;
  const SplitState* state;
  const Bucket<Bits>* buckets;
  Count whole;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count count = buckets == nullptr ? 1 : state->buckets;
    for (Count index = team.league_rank(); index < count; index += team.league_size()) {
      const Bucket<Bits> bucket =
          buckets == nullptr ? Bucket<Bits>{0, whole, KeyRange<Bits>::unknown(), Place::input}
                             : buckets[index];
      if constexpr (Tuning::direct) {
        Sort(scratch, buffers, order)
            .run(bucket.begin, bucket.begin + bucket.size, bucket.place, bucket.range);
      } else {
        Sort::run(team, scratch, buffers, order, bucket);
      }
    }
  }
};

template <class Tuning, class AnyBuffers>
class SplitSort {
  using Key = typename AnyBuffers::Key;
  using Shape = typename PartitionTuning<Tuning>::template PassShape<8>;
  using Pass = SplitPass<Tuning, AnyBuffers>;
  static constexpr Count radix = Count{1} << PartitionTuning<Tuning>::digit_bits;

 public:
  using Bits = typename KeyOrder<Key>::Bits;
  using Lists = SplitLists<Tuning, Bits>;

  SplitSort() = default;

  /// For one range [0, n) if `seeds` is 0, and else for up to that many ranges within it.
  template <class Exec>
  SplitSort(const Exec& exec, Arena& arena, Count n, Count seeds = 0) : n_(n) {
    if (n > SortTuning<Tuning>::bucket_limit) levels_ = 1;
    for (Count mean = n / radix; levels_ > 0 && levels_ < SplitState::most_levels &&
                                 mean > SortTuning<Tuning>::bucket_mean_limit;
         mean /= radix) {
      ++levels_;
    }
    if (levels_ == 0 && seeds == 0) return;

    const Count large = n / SortTuning<Tuning>::bucket_limit;
    Count segments = min(max<Count>(seeds, 1), large);
    most_buckets_ = seeds + large;
    for (int level = 0; level < levels_; ++level) {
      const Count columns = min(segments * radix, n / SortTuning<Tuning>::bucket_target + segments);
      cuts_[level] = Cut::of<Tuning, Shape>(exec, n, segments, columns);
      most_buckets_ += columns;
      segments = min(columns, large);
    }
    state_ = arena.take<SplitState>(1);
    buckets_ = arena.take<Bucket<Bits>>(most_buckets_);
    Segment* const lists[] = {arena.take<Segment>(large), arena.take<Segment>(large)};
    for (int level = 0; level < levels_; ++level) {
      tables_[level] = arena.overlay([&](Arena& shared) {
        splitters_[level] = shared.take<Bits>(cuts_[level].most_columns);
        return PartitionTables(shared, cuts_[level],
                               state_ == nullptr ? nullptr : &state_->levels[level],
                               lists[level % 2]);
      });
    }
  }

  /// Sorts [0, n).
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const KeyOrder<Key>& order,
           const Source& source) const {
    if constexpr (Source::repeatable) {
      if (levels_ > 0) return sort(call, buffers, order, source, n_);
    }
    store_keys(call, source, buffers.keys, n_);
    sort(call, buffers, order, StoredKeys{}, n_);
  }

  /// Empties and returns the lists to which a kernel of the caller's adds the ranges to sort.
  template <class Exec>
  Lists seeds(const Call<Exec>& call) const {
    call.for_each("clear", 1, Fill<SplitState>{state_, {}});
    return lists_of(0);
  }

  /// Sorts each of those ranges.
  template <class Exec>
  void run_seeded(const Call<Exec>& call, const AnyBuffers& buffers,
                  const KeyOrder<Key>& order) const {
    sort(call, buffers, order, StoredKeys{}, 0);
  }

 private:
  Lists lists_of(int level) const {
    return {state_, buckets_, level < levels_ ? tables_[level].segments : nullptr, level};
  }

  template <class Exec, class Source>
  void sort(const Call<Exec>& call, const AnyBuffers& buffers, const KeyOrder<Key>& order,
            const Source& source, Count whole) const {
    Place from = Place::input;
    for (int level = 0; level < levels_; ++level) {
      const Place to = other_than(from);
      const Pass pass{
          {}, buffers.move(from, to, false), to, order, splitters_[level], lists_of(level + 1)};
      if (level == 0) {
        split(call, pass, source, level, whole);
      } else {
        split(call, pass, StoredKeys{}, level, 0);
      }
      from = to;
    }
    const Count league =
        min(most_buckets_, n_ / SortTuning<Tuning>::bucket_target + Tuning::wave(call.exec()));
    call.teams("buckets", max<Count>(league, 1),
               SortBuckets<Tuning, AnyBuffers>{buffers, order, state_, buckets_, whole});
  }

  template <class Exec, class Source>
  void split(const Call<Exec>& call, const Pass& pass, const Source& source, int level,
             Count whole) const {
    const std::uint64_t seed =
        scramble(std::chrono::steady_clock::now().time_since_epoch().count());
    call.teams("sample", min(cuts_[level].most_segments, 2 * Tuning::wave(call.exec())),
               DrawSplitters<Tuning, Pass, Source>{pass, source, tables_[level], levels_ - level,
                                                   seed, whole});
    partition<Tuning, Shape>(call, cuts_[level], tables_[level], pass, source);
  }

  Count n_ = 0;
  int levels_ = 0;
  Count most_buckets_ = 0;
  SplitState* state_ = nullptr;
  Bucket<Bits>* buckets_ = nullptr;
  Cut cuts_[SplitState::most_levels];
  PartitionTables tables_[SplitState::most_levels];
  Bits* splitters_[SplitState::most_levels] = {};
};

}  // namespace binnacle::detail
