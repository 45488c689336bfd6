// Every call is tested with its usual tuning, and with the GPU's kernels on tiny tiles, so that a
// few thousand elements reach every level, cut-over and fallback on any back end.
#pragma once

#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/mesh/detail/tuning.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "support/data.hpp"
#include "support/host_warp.hpp"

namespace test {

namespace detail = binnacle::detail;
inline constexpr bool on_gpu = !detail::runs_on_host<Exec>;

#ifdef KOKKOS_ENABLE_OPENMP
inline constexpr bool on_openmp = std::is_same_v<Exec, Kokkos::OpenMP>;
#else
inline constexpr bool on_openmp = false;
#endif

using NativeWarp = detail::NativeWarp<Exec>;
/// No power of two.
inline constexpr int odd_team = on_gpu ? 3 * NativeWarp::lanes : on_openmp ? 3 : 1;

template <class Warp, int Threads>
struct TinyTuning {
  using Stream = detail::Shape<Warp, Threads, (Threads == 1 ? 15 : Threads < 32 ? 7 : 3)>;
  static constexpr bool for_host = false;
  static constexpr bool teams_may_wait = !on_gpu || Warp::look_back_proven;

  template <class Space>
  static Size wave(const Space& /*exec*/) {
    return 5;
  }
};

}  // namespace test

namespace binnacle::detail {

template <class Warp, int Threads>
struct PartitionTuning<test::TinyTuning<Warp, Threads>> {
  static constexpr Ranking ranking = Ranking::match;
  static constexpr int digit_bits = 4;
  template <int Bytes>
  using PassShape = typename test::TinyTuning<Warp, Threads>::Stream;
};

template <class Warp, int Threads>
struct SortTuning<test::TinyTuning<Warp, Threads>> {
  using Tile = typename test::TinyTuning<Warp, Threads>::Stream;
  template <int Bytes>
  using ShortPassShape = Tile;
  using ShortestPassShape = Shape<Warp, Threads, 2>;
  static constexpr int look_back_window = 2;
  using BucketShape = Shape<Warp, Threads, ceil_div(Tile::items, 2) * 2>;
  static constexpr int bucket_batch = 2;
  static constexpr int bucket_merge_items = Tile::items;
  using SampleShape = Tile;
  // Few samples and a high mean make buckets that outgrow their tile, as a misleading sample would.
  static constexpr Count bucket_target = Tile::tile / 2;
  static constexpr Count bucket_limit = BucketShape::tile;
  static constexpr Count bucket_mean_limit = 2 * Tile::tile;
  static constexpr Count one_level_mean_limit = bucket_mean_limit;
  static constexpr int samples_per_bucket = 2;
  static constexpr Count vast_segment = 30 * Tile::tile;
  static constexpr unsigned crowded_bin = 3;
  static constexpr unsigned fullest_bin = 4;
  static constexpr int most_radix_passes = 4;
  template <int Bytes>
  using MergeShape = Tile;
  using SetAsideShape = Tile;
  static constexpr Count least_nearly_sorted = 2;
};

template <class Warp, int Threads>
struct GroupTuning<test::TinyTuning<Warp, Threads>> {
  using Tile = typename test::TinyTuning<Warp, Threads>::Stream;
  static constexpr Count short_sort_limit = 40 * Tile::tile;
  static constexpr Count least_listed = 20 * Tile::tile;
  template <int Bytes>
  using Finish = Tile;
  using Link = Tile;
  using Unlink = Shape<Warp, Threads, ceil_div(60, Threads) + 1>;
  static constexpr int longest_list = 48;
  static constexpr Count most_listed_mean = 30;
  static constexpr Count most_listed_blindly = 25 * Tile::tile;
  static constexpr Count least_sifted = 2 * Tile::tile;
  static constexpr Count least_large_bin = 16;
  static constexpr Count most_narrow_bins = 20;
  using Records = Shape<Warp, Threads, 2>;
  static constexpr Count records_share = 3 * Tile::tile;
  static constexpr Count cached_field_bytes = 256;
  using Gather = Records;
  static constexpr Count cached_column_bytes = 512;
  static constexpr Count most_in_pairs = 20 * Tile::tile;
  static constexpr int group_scratch_bytes = 1024;
  static constexpr int group_cache_bytes = 128;
  using GroupArray = Tile;
  template <int Bytes, bool Several>
  using Atomics = Shape<Warp, Threads, (Warp::lanes > 1 ? 2 : Tile::items)>;
  static constexpr Count atomics_share = 3 * Tile::tile;
  static constexpr Count cached_result_bytes = 4096;
  static constexpr int bucket_by_id_bits = 3;
};

template <class Warp, int Threads>
struct MeshTuning<test::TinyTuning<Warp, Threads>> {
  using Lists = typename test::TinyTuning<Warp, Threads>::Stream;
  static constexpr int list_slots = Threads < 32 ? 32 : 256;
  static constexpr int narrowest_window = Lists::tile / 2;
  static constexpr unsigned longest_chained_mean = 4;
  using Stencils = Lists;
  template <int Width>
  using Interpolate = Lists;
  static constexpr int sample_cache_bytes = 512;
  static constexpr Count cached_field_bytes(bool /*is_shared*/) { return 8192; }
  static constexpr Count most_gathered_bytes = 30 * Lists::tile * sizeof(double);
  static constexpr Count stretch_bytes = 1024;
  static constexpr Count rows_ahead = Lists::tile;
  static constexpr Count least_gathered = 2 * Lists::tile;
  static constexpr Count sparsest_gathered = 1 << 20;
  static constexpr Count terms_between_carries = 400 * Lists::tile;
};

}  // namespace binnacle::detail

namespace test {

using Usual = detail::DefaultTuning<Exec>;
using Tiny = TinyTuning<NativeWarp, odd_team>;

/// Tiny tiles with warps of several lanes on OpenMP too.
#ifdef KOKKOS_ENABLE_OPENMP
using TinyLanes = std::conditional_t<on_openmp, TinyTuning<HostWarp<2>, 4>, Tiny>;
#else
using TinyLanes = Tiny;
#endif

/// Whether teams of that size run here. If not, the test counts as skipped.
inline bool teams_run(int threads) {
  if (on_gpu || threads <= Exec().concurrency()) return true;
  skip("needs teams of " + std::to_string(threads) + " threads");
  return false;
}

/// A workspace that starts dirty, and is the first argument for calls with `Tuning`.
template <class Tuning>
struct Fixture {
  binnacle::Workspace<Exec> workspace;
  detail::Tuned<Tuning, Exec> on{workspace};
  Random random{20};
  /// Enough elements for several tiles of every kernel, and more than one level of a split.
  static constexpr Size many =
      std::is_same_v<Tuning, Usual> ? 150'001 : 70 * Tuning::Stream::tile + 1;

  static bool runs() { return teams_run(Tuning::Stream::threads); }

  /// 0, 1, 2, and one either side of every warp, tile and cut-over.
  static std::vector<Size> sizes() {
    using Sort = detail::SortTuning<Tuning>;
    std::vector<Size> edges{1,
                            NativeWarp::lanes,
                            Tuning::Stream::tile,
                            detail::PartitionTuning<Tuning>::template PassShape<4>::tile,
                            detail::PartitionTuning<Tuning>::template PassShape<8>::tile,
                            Sort::template MergeShape<4>::tile,
                            Sort::bucket_limit,
                            2 * Sort::bucket_limit,
                            std::is_same_v<Tuning, Usual> ? 8192 : 3 * Tuning::Stream::tile};
    std::sort(edges.begin(), edges.end());
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    std::vector<Size> all{many};  // first, so that the others find the workspace dirty
    for (const Size edge : edges) all.insert(all.end(), {edge - 1, edge, edge + 1});
    return all;
  }
};

}  // namespace test

/// A test case for the Usual and the Tiny tuning, whose body starts with FIXTURE(name).
#define TUNED_TEST_CASE(name) TEMPLATE_TEST_CASE(name, "", Usual, Tiny)
#define FIXTURE_FOR(Tuning, name)             \
  if (!test::Fixture<Tuning>::runs()) return; \
  test::Fixture<Tuning> name
#define FIXTURE(name) FIXTURE_FOR(TestType, name)
