// The kinds of device that kernels are tuned for, and what all kernels need to know of each.
//
// Every algorithm takes one of these as its `Tuning`. The sizes and cut-overs of a family of
// kernels are in the tuning.hpp beside it, as a template with a specialization for each kind.
// core/detail/launch.hpp fits each shape to the device.
#pragma once

#include "binnacle/team/scan.hpp"

namespace binnacle::detail {

/// GPUs with warp operations. The figures were found on an H100.
template <class Warp>
struct GpuTuning {
  /// Whether the host's kernels are used. Their teams are single threads, which write straight to
  /// memory and keep no tile in scratch.
  static constexpr bool for_host = false;
  /// Whether a team may wait for one that started before it.
  static constexpr bool teams_may_wait = Warp::look_back_proven;
  /// The shape of kernels that read their input once, from first to last.
  using Stream = Shape<Warp, 512, 8, 2>;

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
  using Stream = Team<8, 4>;
};

/// CPUs. The members mean what they do in GpuTuning.
struct HostTuning {
  static constexpr bool for_host = true;
  static constexpr bool teams_may_wait = false;
  using Stream = Shape<OneLane, 1, 8>;
  /// The least work that is worth a team of its own.
  static constexpr Count grain = 8192;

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
/// The kind of device that a call's first argument stands for. It sets the kernels' sizes.
template <class On>
using TuningOf = typename TuningFor<std::decay_t<On>>::type;

/// The least work for one team of `Shape`.
template <class Tuning, class Shape>
constexpr Count grain_of() {
  if constexpr (Tuning::for_host) {
    return Tuning::grain;
  } else {
    return Shape::tile;
  }
}

/// The league of a kernel whose teams stream over even shares of `n` elements. No share is so long
/// that a 32-bit counter could overflow.
template <class Tuning, class Exec>
Count stream_teams(const Exec& exec, Count n) {
  Count useful = ceil_div(n, grain_of<Tuning, typename Tuning::Stream>());
  // Shorter shares soon give every CPU thread a team. Each thread then finds its share in the cache
  // where the user's own loop left it.
  if (Tuning::for_host && useful > 1) useful *= 4;
  return max(min(useful, Tuning::wave(exec)), ceil_div(n, Count{1} << 30));
}

/// The league of a kernel whose teams take shares of about `share` tiles. The shares are shorter
/// where the league would otherwise not fill the device eight times.
template <class Tuning, class Exec>
Count short_share_teams(const Exec& exec, Count tiles, Count share) {
  return min(tiles, max(tiles / share, 8 * Tuning::wave(exec)));
}

/// Where this team's share of `n` elements begins if `side` is 0, and where it ends if `side` is 1.
/// The shares are whole tiles, divided evenly among the league.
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
