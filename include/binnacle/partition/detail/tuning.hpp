// The digit bits and team sizes of a partition, for each kind of device in team/detail/tuning.hpp.
#pragma once

#include "binnacle/team/detail/tuning.hpp"
#include "binnacle/team/rank.hpp"

namespace binnacle::detail {

template <class Tuning>
struct PartitionTuning;

template <class Warp>
struct PartitionTuning<GpuTuning<Warp>> {
  static constexpr Ranking ranking = Ranking::match;
  /// The most bits in a digit.
  static constexpr int digit_bits = 8;
  /// The team that moves one tile, if the wider of a key and a value's word has `Bytes` bytes.
  template <int Bytes>
  using PassShape =
      std::conditional_t<(Bytes > 4), Shape<Warp, 384, 14, 2>, Shape<Warp, 256, 36, 2>>;
};

template <>
struct PartitionTuning<PortableTuning> {
  static constexpr Ranking ranking = Ranking::counters;
  static constexpr int digit_bits = 5;
  template <int Bytes>
  using PassShape = PortableTuning::Team<(Bytes > 4 ? 13 : 19), 3>;
};

template <>
struct PartitionTuning<HostTuning> {
  static constexpr int digit_bits = 8;
  template <int Bytes>
  using PassShape = HostTuning::Stream;
};

}  // namespace binnacle::detail
