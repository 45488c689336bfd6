// The team sizes and cut-overs of the sorts. A shape that depends on an element takes its size in
// bytes. The digit bits and the shape of a usual pass are in partition/detail/tuning.hpp.
#pragma once

#include "binnacle/partition/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning>
struct SortTuning;

template <class Warp>
struct SortTuning<GpuTuning<Warp>> {
  /// The teams of short_radix.hpp, where the time of one tile matters more than the throughput. The
  /// shortest inputs have smaller tiles, which spread them over the device.
  template <int Bytes>
  using ShortPassShape = Shape<Warp, 1024, (Bytes > 4 ? 4 : 8), 1>;
  using ShortestPassShape = Shape<Warp, 512, 2, 2>;
  /// The number of earlier tiles that onesweep's look-back reads at once.
  static constexpr int look_back_window = 4;

  /// The team that sorts one bucket of a split sort.
  using BucketShape = Shape<Warp, 384, 12, 3>;
  /// Its threads take their items in batches of this size. See batched_items.hpp.
  static constexpr int bucket_batch = 4;
  /// The items per thread, if that team has to merge sort.
  static constexpr int bucket_merge_items = 7;
  /// The team that sorts one sample.
  using SampleShape = Shape<Warp, 512, 7, 1>;
  /// The size that a split aims at for its buckets.
  static constexpr Count bucket_target = 2048;
  /// A larger bucket is split again, if a level is left.
  static constexpr Count bucket_limit = BucketShape::tile;
  /// A further level is added only if the buckets would on average be larger than this.
  static constexpr Count bucket_mean_limit = 3100;
  /// The same for the second level. The few buckets of a single level are all sorted at once, so
  /// one that outgrows its tile would delay the whole sort.
  static constexpr Count one_level_mean_limit = 2100;
  /// With a large fan there are fewer, since a sample is one tile at most.
  static constexpr int samples_per_bucket = 20;
  /// In a larger segment, each of 256 buckets has memory pages of its own.
  static constexpr Count vast_segment = 1 << 25;
  /// Ranking by interpolation takes a second round if a bin has more keys than this.
  static constexpr unsigned crowded_bin = 12;
  /// If a bin then has more keys than this, the keys are merge sorted instead.
  static constexpr unsigned fullest_bin = 48;
  /// Keys that need more radix passes than this are split instead.
  static constexpr int most_radix_passes = 4;

  /// The team that merge sorts a tile, or merges one.
  template <int Bytes>
  using MergeShape = Shape<Warp, 256,
                           (Bytes <= 4    ? 17
                            : Bytes <= 8  ? 13
                            : Bytes <= 16 ? 9
                                          : 5),
                           3>;

  /// The team of nearly_sorted.hpp that tells the keys that stay from those that move.
  using SetAsideShape = Shape<Warp, 256, 11, 5>;
  /// With fewer keys than this, the usual sort is faster even if they are nearly in order.
  static constexpr Count least_nearly_sorted = 1 << 24;
};

template <>
struct SortTuning<PortableTuning> : SortTuning<GpuTuning<OneLane>> {
  template <int Bytes>
  using ShortPassShape = PortableTuning::Team<7, 3>;
  using ShortestPassShape = ShortPassShape<4>;
  using BucketShape = PortableTuning::Team<16, 2>;
  static constexpr int bucket_merge_items = 13;
  using SampleShape = PortableTuning::Team<3, 2>;
  static constexpr Count bucket_limit = BucketShape::tile;
  static constexpr Count bucket_mean_limit = 2600;
};

template <>
struct SortTuning<HostTuning> {
  template <int Bytes>
  using ShortPassShape = HostTuning::Stream;
  using ShortestPassShape = HostTuning::Stream;
  using BucketShape = HostTuning::Stream;
  using SampleShape = HostTuning::Stream;
  template <int Bytes>
  using MergeShape = HostTuning::Stream;

  /// A bucket and its copy should fit the second-level cache.
  static constexpr Count bucket_target = 8192;
  static constexpr Count bucket_limit = 32768;
  static constexpr Count bucket_mean_limit = 262144;
  static constexpr Count one_level_mean_limit = bucket_mean_limit;
  static constexpr Count vast_segment = largest<Count>;
  static constexpr int samples_per_bucket = 7;
  static constexpr int most_radix_passes = 1;
};

}  // namespace binnacle::detail
