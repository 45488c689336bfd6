// The team sizes, digit bits and cut-overs of the sorts. A shape that depends on an element takes
// its size in bytes.
#pragma once

#include "binnacle/partition/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning>
struct SortTuning;

template <class Warp>
struct SortTuning<GpuTuning<Warp>> {
  /// The same for short inputs, where the time of one tile matters more than the throughput. The
  /// shortest have smaller tiles, which spread them over the device.
  template <int Bytes>
  using ShortPassShape = Shape<Warp, 1024, (Bytes > 4 ? 4 : 8), 1>;
  using ShortestPassShape = Shape<Warp, 512, 2, 2>;
  /// Earlier tiles that a look-back reads at once.
  static constexpr int look_back_window = 4;

  /// The sort of one bucket.
  using BucketShape = Shape<Warp, 384, 11, 2>;
  /// The size that buckets aim at, the largest that is not split again, and the largest mean size
  /// that is accepted to save a level.
  static constexpr Count bucket_target = 2048;
  static constexpr Count bucket_limit = BucketShape::tile;
  static constexpr Count bucket_mean_limit = BucketShape::tile;
  static constexpr int samples_per_bucket = 32;
  /// A bucket with a fuller interpolation bin is sorted by merging.
  static constexpr unsigned fullest_bin = 48;
  /// Keys that need more radix passes than this are split instead.
  static constexpr int most_radix_passes = 4;

  template <int Bytes>
  using MergeShape = Shape<Warp, 256,
                           (Bytes <= 4    ? 17
                            : Bytes <= 8  ? 13
                            : Bytes <= 16 ? 9
                                          : 5),
                           3>;

  /// Telling the keys that stay from those that move. Fewer keys than `least_sifted` are sorted
  /// sooner without that.
  using SetAsideShape = Shape<Warp, 256, 11, 5>;
  static constexpr Count least_nearly_sorted = 1 << 24;
};

template <>
struct SortTuning<PortableTuning> : SortTuning<GpuTuning<OneLane>> {
  template <int Bytes>
  using ShortPassShape = PortableTuning::Team<7, 3>;
  using ShortestPassShape = ShortPassShape<4>;
  using BucketShape = PortableTuning::Team<15, 2>;
  static constexpr Count bucket_limit = BucketShape::tile;
  static constexpr Count bucket_mean_limit = BucketShape::tile;
};

template <>
struct SortTuning<HostTuning> {
  template <int Bytes>
  using ShortPassShape = HostTuning::Stream;
  using ShortestPassShape = HostTuning::Stream;
  using BucketShape = HostTuning::Stream;
  using SetAsideShape = HostTuning::Stream;
  template <int Bytes>
  using MergeShape = HostTuning::Stream;

  /// A bucket and its copy should fit the second-level cache.
  static constexpr Count bucket_target = 8192;
  static constexpr Count bucket_limit = 32768;
  static constexpr Count bucket_mean_limit = 262144;
  static constexpr int samples_per_bucket = 7;
  static constexpr int most_radix_passes = 1;
};

}  // namespace binnacle::detail
