// A radix sort in which each pass is a partition of the whole array. No team waits for another, so
// it runs on every device.
#pragma once

#include "binnacle/partition/detail/partition.hpp"
#include "binnacle/sort/detail/radix_plan.hpp"

namespace binnacle::detail {

/// The policy that partitions by the digit at one place. The count of place 0 always runs, since it
/// finds out which places are active.
template <class AnyBuffers>
struct RadixPolicy : PolicyDefaults {
  using AnyMove = typename AnyBuffers::AnyMove;
  using Digits = WindowDigits<typename AnyBuffers::Key>;
  RadixPlan<AnyBuffers> plan;
  int place;

  BINNACLE_INLINE AnyMove move() const { return plan.move_at(plan.active_places(), place); }
  BINNACLE_INLINE Digits digits(int /*fan*/, Count /*first_column*/) const {
    return plan.digits_at(place);
  }
  BINNACLE_INLINE bool scatters() const { return (plan.active_places() >> place & 1) != 0; }
  BINNACLE_INLINE bool counts() const { return place == 0 || scatters(); }
  BINNACLE_INLINE auto keys() const {
    return place == 0 ? plan.buffers.keys.at(plan.buffers.keys.start) : move().keys_from;
  }

  BINNACLE_INLINE void saw(SeenBits& seen, typename AnyBuffers::Key key) const {
    seen.add(plan.order(key));
  }
  template <class Shape, class Team, class Scratch>
  BINNACLE_INLINE void report(const Team& team, Scratch& scratch, const SeenBits& seen) const {
    if (place == 0) plan.seen->template merge<Shape>(team, scratch, seen);
  }
};

template <class Tuning, class AnyBuffers>
class ReduceThenScan {
 public:
  ReduceThenScan() = default;
  template <class Exec>
  ReduceThenScan(const Exec& exec, Arena& arena, Count n) : partition_(exec, arena, n) {}

  /// If `first` is not null, it points to a position in device memory, and only the elements from
  /// there on are sorted.
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers,
           const KeyOrder<typename AnyBuffers::Key>& order, const Source& source,
           const Count* first = nullptr) const {
    const RadixPlan<AnyBuffers> plan(buffers, order, PartitionTuning<Tuning>::digit_bits,
                                     partition_.seen);
    partition_.open(call, 1 << plan.width, first);
    partition_.run(call, RadixPolicy<AnyBuffers>{{}, plan, 0}, source);
    for (int place = 1; place < plan.places; ++place) {
      partition_.run(call, RadixPolicy<AnyBuffers>{{}, plan, place}, StoredKeys{});
    }
    copy_back<Tuning>(call, plan, partition_.n, first);
  }

 private:
  ArrayPartition<Tuning, typename PartitionTuning<Tuning>::template PassShape<AnyBuffers::bytes>>
      partition_;
};

}  // namespace binnacle::detail
