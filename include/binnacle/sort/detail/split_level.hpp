// One level of a split sort: the kernel that draws the splitters, the policy of the partition
// between them, and the lists that take the resulting buckets.
#pragma once

#include "binnacle/partition/detail/partition.hpp"
#include "binnacle/sort/detail/bucket.hpp"
#include "binnacle/sort/detail/sample.hpp"
#include "binnacle/sort/detail/splitters.hpp"

namespace binnacle::detail {

/// In device memory: how much of its tables each level uses, and the number of listed buckets.
struct SplitState {
  static constexpr int most_levels = 12;
  TableUse levels[most_levels];
  Count num_buckets;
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
    if (bucket.size == 0 || (equal && bucket.buffer == Buffer::result)) return;
    if (!equal && segments != nullptr && bucket.size > SortTuning<Tuning>::bucket_limit) {
      Segment& segment =
          segments[Kokkos::atomic_fetch_add(&state->levels[level].segments, Count{1})];
      segment.begin = bucket.begin;
      segment.size = bucket.size;
      return;
    }
    // Equal keys only have to be copied, which any number of teams can share.
    const Count piece = equal ? SortTuning<Tuning>::bucket_limit : bucket.size;
    Count slot = Kokkos::atomic_fetch_add(&state->num_buckets, ceil_div(bucket.size, piece));
    for (Count done = 0; done < bucket.size; done += piece) {
      buckets[slot++] = {bucket.begin + done, min(piece, bucket.size - done), bucket.range,
                         bucket.buffer};
    }
  }
};

/// The policy that partitions each segment between its splitters, and lists the buckets.
template <class Tuning, class AnyBuffers>
struct SplitPolicy : PolicyDefaults {
  using AnyMove = typename AnyBuffers::AnyMove;
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  static constexpr int radix = 1 << PartitionTuning<Tuning>::digit_bits;
  using Digits = std::conditional_t<Tuning::for_host, TabledSplitterDigits<Key, radix>,
                                    SplitterDigits<Key, radix>>;
  AnyMove reads_and_writes;
  Buffer to;
  KeyOrder<Key> order;
  /// One per column of the partition: the key before which that bucket ends. A segment's last
  /// column has none, and its entry may hold the shift of the prefixes.
  Bits* splitters;
  SplitLists<Tuning, Bits> lists;
  /// Whether the segment is so large that each of its buckets has memory pages of its own.
  bool is_vast;

  static constexpr bool may_write_by_position = true;
  BINNACLE_INLINE bool writes_by_position(int fan) const { return !is_vast || fan <= radix / 2; }
  BINNACLE_INLINE const AnyMove& move() const { return reads_and_writes; }
  BINNACLE_INLINE auto keys() const { return reads_and_writes.keys_from; }
  BINNACLE_INLINE Digits digits(int fan, Count first_column) const {
    return {order, splitters + first_column, fan};
  }

  // A bucket's keys lie between the splitters on either side of it. A segment's first and last
  // bucket have only one, so their range is unknown, unless the last begins at the highest possible
  // key.
  BINNACLE_INLINE void bucket(const Segment& segment, int digit, Count begin, Count size) const {
    const Bits* const above = splitters + segment.first_column + digit;
    auto range = KeyRange<Bits>::unknown();
    if (digit > 0 && digit + 1 < segment.fan) {
      range = {above[-1], *above - (Bits{1} << order.begin_bit)};
    } else if (digit > 0 && above[-1] == order.mask) {
      range = {order.mask, order.mask};
    }
    lists.add({begin, size, range, to});
  }
};

/// Which segments a level has. Either they are listed on the device, or the whole array is the only
/// one. That needs no list, and so no launch to write one.
class LevelInput {
 public:
  static LevelInput listed() { return LevelInput(0); }
  static LevelInput whole_array(Count n) { return LevelInput(n); }
  BINNACLE_INLINE bool is_whole_array() const { return array_size_ > 0; }
  BINNACLE_INLINE Count array_size() const { return array_size_; }

 private:
  explicit LevelInput(Count n) : array_size_(n) {}
  Count array_size_;
};

/// A team draws a segment's splitters, and opens the segment in the partition's tables.
template <class Tuning, class Policy, class Source>
struct DrawSplitters {
  using Shape = typename SortTuning<Tuning>::SampleShape;
  using Drawn = Sample<Tuning, typename Policy::Bits>;
  struct Scratch {
    Drawn sample;
    Segment segment;
    int too_close;
  };

  Policy policy;
  Source source;
  PartitionTables tables;
  int levels_left;
  std::uint64_t seed;
  LevelInput input;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count segments = input.is_whole_array() ? 1 : tables.use->segments;
    for (int index = team.league_rank(); index < segments; index += team.league_size()) {
      const Count begin = input.is_whole_array() ? 0 : tables.segments[index].begin;
      const Count size = input.is_whole_array() ? input.array_size() : tables.segments[index].size;
      const int fan = fan_for<Tuning>(size, levels_left);
      const int count = min(Drawn::capacity, fan * SortTuning<Tuning>::samples_per_bucket);
      // The last thread claims the segment's tables, since a small sample leaves it nothing to
      // draw.
      if (team.team_rank() == Shape::threads - 1) {
        // A sort of the whole array has had no earlier kernel to empty the lists.
        if (input.is_whole_array()) *policy.lists.state = {};
        scratch.segment = tables.claim(begin, size, fan);
        scratch.too_close = 0;
      }
      const auto keys = policy.keys();
      // The sample has one random key from each of `count` equal stretches of the segment.
      const double stretch = static_cast<double>(size) / count;
      scratch.sample.fill(team, count, [&](int i) {
        const double offset = static_cast<double>(scramble(seed + begin + i) >> 40) * 0x1p-24;
        const Count at = min(static_cast<Count>((i + offset) * stretch), size - 1);
        return policy.order(first_read(source, keys, begin + at));
      });
      tables.enter(index, scratch.segment, team.team_rank(), Shape::threads);
      write_splitters(team, scratch, count, fan);
      barrier<Shape>(team);
    }
  }

 private:
  template <class Team>
  BINNACLE_INLINE void write_splitters(const Team& team, Scratch& scratch, int count,
                                       int fan) const {
    using Bits = typename Policy::Bits;
    Bits* const splitters = policy.splitters + scratch.segment.first_column;
    const auto drawn = [&](int i) { return splitter(policy.order, scratch.sample, count, fan, i); };
    int shift = 0;
    if constexpr (searches_prefixes<Tuning, Bits>) {
      // Splitters with equal or adjacent prefixes, such as the two around a frequent key, must stay
      // as they are. Nor may the first get the prefix 0, which stands for the keys below all
      // splitters.
      shift = max(0, bit_width(drawn(0) ^ drawn(fan - 2)) - 32);
      for (int i = team.team_rank(); i < fan - 1; i += Shape::threads) {
        const bool apart = i == 0 ? static_cast<std::uint32_t>(drawn(0) >> shift) > 0
                                  : shift == 0 || drawn(i) >> shift > (drawn(i - 1) >> shift) + 1;
        if (!apart) polled_store(&scratch.too_close, 1);
      }
      barrier<Shape>(team);
      const bool rounds = scratch.too_close == 0;
      if (team.team_rank() == 0) splitters[fan - 1] = rounds ? shift : no_prefixes;
      if (!rounds) shift = 0;
    }
    for (int i = team.team_rank(); i < fan - 1; i += Shape::threads)
      splitters[i] = drawn(i) >> shift << shift;
  }
};

}  // namespace binnacle::detail
