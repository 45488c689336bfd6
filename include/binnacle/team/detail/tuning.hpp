// Team sizes, items a thread, digit bits and cut-overs, apart from the kernels.
//
// Shapes that depend on an element take its size in bytes. core/launch.hpp fits each shape to the
// device, and refuses at compile time a kernel whose scratch is too large for some GPU.
#pragma once

#include "binnacle/team/rank.hpp"

namespace binnacle::detail {

/// GPUs with warp operations. The figures were found on an H100.
template <class Warp>
struct GpuTuning {
  /// Whether teams are single threads that write straight to memory, with no tile in scratch.
  static constexpr bool direct = false;
  static constexpr bool look_back = Warp::look_back_proven;
  static constexpr Ranking ranking = Ranking::match;
  static constexpr int digit_bits = 8;

  /// Kernels that read their input once.
  using Stream = Shape<Warp, 512, 8, 2>;
  /// A pass that partitions by a digit.
  template <int Bytes>
  using Pass = std::conditional_t<(Bytes > 4), Shape<Warp, 384, 14, 2>, Shape<Warp, 256, 36, 2>>;
  /// Earlier tiles that a look-back reads at once.
  static constexpr int look_back_window = 4;

  /// The sort of one bucket.
  using Bucket = Shape<Warp, 384, 11, 2>;
  /// The size that buckets aim at, the largest that is not split again, and the largest mean size
  /// that is accepted to save a level.
  static constexpr Count bucket_target = 2048;
  static constexpr Count bucket_limit = Bucket::tile;
  static constexpr Count bucket_mean_limit = Bucket::tile;
  static constexpr int samples_per_bucket = 32;
  /// A bucket with a fuller interpolation bin is sorted by merging.
  static constexpr unsigned fullest_bin = 48;
  /// Keys that need more radix passes than this are split instead.
  static constexpr int most_radix_passes = 4;

  template <int Bytes>
  using Merge = Shape<Warp, 256,
                      (Bytes <= 4    ? 17
                       : Bytes <= 8  ? 13
                       : Bytes <= 16 ? 9
                                     : 5),
                      3>;

  /// Telling the keys that stay from those that move.
  using Sift = Shape<Warp, 256, 11, 5>;

  /// A team's array of group results, and its cache of frequent groups.
  using GroupArray = Shape<Warp, 512, 4, 4>;
  static constexpr int group_scratch_bytes = 40960;
  static constexpr int group_cache_bytes = 16384;
  using Atomics = Shape<Warp, 512, 4, 3>;
  static constexpr Count atomics_share = 32768;
  /// Atomics on larger results miss the cache, and the ids are partitioned by this many bits first.
  static constexpr Count cached_result_bytes = 48 << 20;
  static constexpr int bucket_by_id_bits = 6;

  /// Rows on their way into and out of records; less data than this is gathered from the cache.
  using Records = Shape<Warp, 256, 2, 4>;
  using Gather = Shape<Warp, 1024, 1, 1>;
  static constexpr Count gather_share = 1024;
  static constexpr Count records_share = 8192;
  static constexpr Count cached_field_bytes = 24 << 20;
  /// Particles on their way into a scratch tile of the grid.
  using Deposit = Shape<Warp, 256, 4, 4>;
  static constexpr int deposit_cells = 832;

  /// The number of teams that fills the device once.
  template <class Exec>
  static Count wave(const Exec& exec) {
    return max<Count>(1, exec.concurrency() / 512);
  }
};

/// GPUs through public Kokkos alone. Teams have 256 threads, which is the most that Kokkos allows
/// on some SYCL devices. Without warp operations a scan takes scratch for every thread, so the
/// tiles that share their scratch with a scan are smaller.
struct PortableTuning : GpuTuning<OneLane> {
  template <int Items, int Resident>
  using Team = Shape<OneLane, 256, Items, Resident>;

  static constexpr Ranking ranking = Ranking::counters;
  static constexpr int digit_bits = 5;
  static constexpr int bucket_by_id_bits = 5;
  using Stream = Team<8, 4>;
  template <int Bytes>
  using Pass = Team<(Bytes > 4 ? 13 : 19), 3>;
  using Bucket = Team<15, 2>;
  static constexpr Count bucket_limit = Bucket::tile;
  static constexpr Count bucket_mean_limit = Bucket::tile;
  using GroupArray = Stream;
  using Atomics = Stream;
  using Gather = Team<1, 4>;
  using Deposit = Team<3, 4>;
};

struct HostTuning {
  static constexpr bool direct = true;
  static constexpr bool look_back = false;
  static constexpr int digit_bits = 8;

  using Stream = Shape<OneLane, 1, 8>;
  template <int Bytes>
  using Pass = Stream;
  using Bucket = Stream;
  using Sift = Stream;
  template <int Bytes>
  using Merge = Stream;
  /// The least work that is worth a team of its own.
  static constexpr Count grain = 8192;

  /// A bucket and its copy should fit the second-level cache.
  static constexpr Count bucket_target = 8192;
  static constexpr Count bucket_limit = 32768;
  static constexpr Count bucket_mean_limit = 262144;
  static constexpr int samples_per_bucket = 7;
  static constexpr int most_radix_passes = 1;

  static constexpr int group_scratch_bytes = 1 << 19;
  static constexpr int group_cache_bytes = 8192;
  using GroupArray = Stream;
  using Atomics = Stream;
  static constexpr Count atomics_share = grain;
  static constexpr Count cached_result_bytes = group_scratch_bytes;
  static constexpr int bucket_by_id_bits = 8;

  using Records = Shape<OneLane, 1, 64>;
  using Gather = Records;
  static constexpr Count gather_share = grain;
  static constexpr Count records_share = grain;
  static constexpr Count cached_field_bytes = 4 << 20;
  using Deposit = Shape<OneLane, 1, 256>;
  static constexpr int deposit_cells = 2048;

  template <class Exec>
  static Count wave(const Exec& exec) {
    return exec.concurrency();
  }
};

template <class Exec>
using DefaultTuning = std::conditional_t<
    runs_on_host<Exec>, HostTuning,
    std::conditional_t<(NativeWarp<Exec>::lanes > 1), GpuTuning<NativeWarp<Exec>>, PortableTuning>>;

/// A first argument that makes a call use `Tuning`, for tests and benchmarks.
template <class Tuning, class Exec>
struct Tuned {
  using execution_space = Exec;
  Workspace<Exec>& workspace;
  operator Workspace<Exec>&() const { return workspace; }
};

template <class On>
struct TuningFor {
  using type = DefaultTuning<ExecOf<On>>;
};
template <class Tuning, class Exec>
struct TuningFor<Tuned<Tuning, Exec>> {
  using type = Tuning;
};
template <class On>
using TuningOf = typename TuningFor<std::decay_t<On>>::type;

/// The least work for one team of `Shape`.
template <class Tuning, class Shape>
constexpr Count grain_of() {
  if constexpr (Tuning::direct) {
    return Tuning::grain;
  } else {
    return Shape::tile;
  }
}

/// The league of a kernel whose teams stream over even shares of `n` elements. No share is so long
/// that a 32-bit counter could overflow.
template <class Tuning, class Exec>
Count stream_teams(const Exec& exec, Count n) {
  const Count useful = ceil_div(n, grain_of<Tuning, typename Tuning::Stream>());
  return max(min(useful, Tuning::wave(exec)), ceil_div(n, Count{1} << 30));
}

/// Where this team's even share of `n` elements begins or, with `side` 1, ends.
template <class Shape, class Team>
BINNACLE_INLINE Count share_of(const Team& team, Count n, int side) {
  const Count tiles = ceil_div<Count>(n, Shape::tile);
  return min(n, share_begin(tiles, team.league_size(), team.league_rank() + side) * Shape::tile);
}

/// Calls `body(begin, count)` for each tile of this team's even share of `n` elements.
template <class Shape, class Team, class Body>
BINNACLE_INLINE void for_tiles_of_share(const Team& team, Count n, const Body& body) {
  const Count end = share_of<Shape>(team, n, 1);
  Count begin = share_of<Shape>(team, n, 0);
  // Where the count is a constant, a host compiler drops the body's bounds checks.
  if constexpr (Shape::threads == 1) {
    for (; begin + Shape::tile <= end; begin += Shape::tile) body(begin, Shape::tile);
  }
  for (; begin < end; begin += Shape::tile) {
    body(begin, static_cast<int>(min<Count>(Shape::tile, end - begin)));
  }
}

}  // namespace binnacle::detail
