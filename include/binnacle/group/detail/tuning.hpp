// The team sizes and cut-overs of binning, of moving fields, and of reductions.
#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning>
struct GroupTuning;

template <class Warp>
struct GroupTuning<GpuTuning<Warp>> {
  /// Up to this many ids are sorted by the radix sort for short inputs.
  static constexpr Count short_sort_limit = 3'000'000;
  /// The team that ranks one bucket of such ids. See bin_by_buckets.hpp.
  template <int Bytes>
  using Finish = Shape<Warp, 512, (Bytes > 4 ? 7 : 11), 2>;
  /// From this many ids on, binning tries lists first. See bin_by_lists.hpp. The sort that stands
  /// by takes one launch where teams may wait for each other, and elsewhere too many for a short
  /// input.
  static constexpr Count least_listed = Warp::look_back_proven ? 1 : 1'500'000;
  using Link = Shape<Warp, 256, 4, 4>;
  /// Each thread of this team takes one bin. Its tile is the number of cliques that scratch holds.
  using Unlink = Shape<Warp, 256, 16, 5>;
  static constexpr int longest_list = 128;
  static constexpr Count most_listed_mean = 256;
  /// Up to this many ids, the lists fit the cache, and so are fast in any order.
  static constexpr Count most_listed_blindly = 2'000'000;
  /// With this many rows, in bins of this mean size, regroup sorts only the rows that must move.
  static constexpr Count least_sifted = 2'000'000;
  static constexpr Count least_large_bin = 256;
  static constexpr Count most_narrow_bins = largest<std::uint16_t>;

  /// The team that packs rows into records or unpacks them, and the most rows that it takes.
  using Records = Shape<Warp, 256, 2, 4>;
  static constexpr Count records_share = 8192;
  /// Fields of up to this many bytes are taken to be in the cache, and are gathered without
  /// records.
  static constexpr Count cached_field_bytes = 24 << 20;
  /// The team that moves rows straight to their places, and the one that moves rows within a tile.
  using Gather = Shape<Warp, 512, 1, 2>;
  using Tile = Shape<Warp, 512, 2, 2>;
  /// Columns move one by one if each is this small. Larger ones may move in pairs, up to this many
  /// rows, and from there on one by one again. See MoveDirectly.
  static constexpr Count cached_column_bytes = 12 << 20;
  static constexpr Count most_in_pairs = 30'000'000;

  /// The team that reduces into an array in scratch, the bytes of that array, and the bytes of the
  /// cache of frequent groups.
  using GroupArray = Shape<Warp, 512, 4, 4>;
  static constexpr int group_scratch_bytes = 40960;
  static constexpr int group_cache_bytes = 16384;
  /// The team that reduces by atomics. It depends on the bytes that are read of a row at once, and
  /// on whether a row has several components.
  template <int Bytes, bool Several>
  using Atomics = Shape<Warp, 512, max(1, min(4, 64 / Bytes)), (Several ? 2 : 3)>;
  static constexpr Count atomics_share = 32768;
  /// Atomics on larger results miss the cache, and the ids are partitioned by this many bits first.
  static constexpr Count cached_result_bytes = 48 << 20;
  static constexpr int bucket_by_id_bits = 6;
};

template <>
struct GroupTuning<PortableTuning> : GroupTuning<GpuTuning<OneLane>> {
  /// Without warp operations, a list has a link for every row.
  static constexpr Count most_listed_mean = 64;
  template <int Bytes>
  using Finish = PortableTuning::Team<7, 3>;
  using Gather = PortableTuning::Team<1, 4>;
  using Tile = PortableTuning::Team<2, 4>;
  using GroupArray = PortableTuning::Stream;
  template <int Bytes, bool Several>
  using Atomics = PortableTuning::Team<max(1, min(8, 64 / Bytes)), 4>;
  static constexpr int bucket_by_id_bits = 5;
};

template <>
struct GroupTuning<HostTuning> {
  /// With more bins than this, scattered ids are binned in two steps. See bin_on_host.hpp.
  static constexpr Count cached_bins = 1 << 14;
  static constexpr Count least_sifted = 1;
  static constexpr Count least_large_bin = 256;
  static constexpr Count most_narrow_bins = largest<std::uint16_t>;
  /// Fields of this many bytes are taken to be in the cache. With more than four threads, every
  /// four of them add as much.
  static constexpr Count cached_field_bytes = 4 << 20;

  static constexpr int group_scratch_bytes = 1 << 19;
  static constexpr int group_cache_bytes = 8192;
  using GroupArray = HostTuning::Stream;
  template <int Bytes, bool Several>
  using Atomics = Shape<OneLane, 1, max(1, min(8, 64 / Bytes))>;
  static constexpr Count atomics_share = HostTuning::grain;
  static constexpr Count cached_result_bytes = group_scratch_bytes;
  static constexpr int bucket_by_id_bits = 8;
};

}  // namespace binnacle::detail
