// The one place that launches team kernels, and that fits a kernel's shape to the device.
//
// A kernel names a `Shape` and a `Scratch`. The shape gives the size of a team, and the number of
// teams that should be `resident`, which means running at once on one multiprocessor. That number
// is a wish. Its only effect is to limit the registers that the compiler gives each thread. So
// a kernel that compiles runs on any device that has room for a single team.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string>
#include <type_traits>

#include "binnacle/core/numbers.hpp"

namespace binnacle::detail {

template <class Exec>
inline constexpr bool runs_on_host =
    Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// Whether every kernel has ended when its launch returns, so that the host may read what it wrote.
template <class Exec>
inline constexpr bool is_synchronous = runs_on_host<Exec>;
#ifdef KOKKOS_ENABLE_HPX
template <>
inline constexpr bool is_synchronous<Kokkos::Experimental::HPX> = false;
#endif

/// The largest team, and the most level-0 scratch for one team, that every CUDA and HIP GPU has.
/// A SYCL device must have that much scratch too.
inline constexpr int most_team_threads = 1024;
inline constexpr std::size_t most_team_bytes = 48 << 10;

/// What a kernel asks of a device.
struct TeamNeeds {
  int threads;
  int resident;
  std::size_t scratch_bytes;

  template <class Shape, class Scratch>
  static constexpr TeamNeeds of() {
    return {Shape::threads, Shape::resident, sizeof(Scratch) + alignof(Scratch)};
  }

  /// The kernel's scratch, and the 8 bytes per thread that Kokkos adds for itself.
  constexpr std::size_t bytes() const {
    return scratch_bytes + 8 * static_cast<std::size_t>(32 * ceil_div(threads, 32) + 3);
  }
  constexpr bool fits_every_gpu() const {
    return threads <= most_team_threads && bytes() <= most_team_bytes;
  }
};

/// The two numbers of a Kokkos::LaunchBounds.
struct Bounds {
  int threads;
  /// This counts teams per multiprocessor on CUDA, and wavefronts per SIMD unit on HIP.
  int occupancy;
  /// Whether some card refuses a launch with these bounds, so that the device must be asked.
  bool may_be_refused;
};

/// Bounds for CUDA, when compiling for a multiprocessor that holds `capacity` threads.
///
/// The compiler divides the registers by the product of the two numbers. Kokkos takes the second
/// as a requirement, and throws if that many teams do not fit. So the wish is put as few large
/// teams: 4 teams of 256 threads become <1024, 1>, which limits the registers alike and requires
/// nothing. Only a wish for more than 1024 threads needs a second team.
constexpr Bounds cuda_bounds(const TeamNeeds& needs, int capacity) {
  // Of the cards from the V100 on, the T4 has the smallest multiprocessor.
  constexpr int least_threads = 1024;
  constexpr std::size_t least_bytes = 64 << 10;
  const int wish = min(needs.threads * needs.resident, capacity) / needs.threads * needs.threads;
  const int teams = ceil_div(wish, most_team_threads);
  return {max(needs.threads, wish / teams / 32 * 32), teams,
          teams * needs.threads > least_threads || teams * needs.bytes() > least_bytes};
}

/// Bounds for HIP, with wavefronts of `lanes` threads. Kokkos checks neither number there, but the
/// compiler would give up registers for the sake of teams whose scratch does not fit.
constexpr Bounds hip_bounds(const TeamNeeds& needs, int lanes) {
  constexpr std::size_t unit_bytes = 64 << 10;
  constexpr int simds_per_unit = 4;
  constexpr int most_waves = 8;
  const int teams = min(needs.resident, static_cast<int>(unit_bytes / needs.bytes()));
  const int waves = ceil_div(teams * ceil_div(needs.threads, lanes), simds_per_unit);
  return {needs.threads, max(1, min(waves, most_waves)), false};
}

/// The threads that a multiprocessor holds, on the CUDA architecture that Kokkos was built for.
/// A program may also run on later cards, which can hold fewer.
#if defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_HOPPER90) || \
    defined(KOKKOS_ARCH_BLACKWELL100)
inline constexpr int cuda_capacity = 2048;
#elif defined(KOKKOS_ARCH_AMPERE86) || defined(KOKKOS_ARCH_ADA89) || \
    defined(KOKKOS_ARCH_BLACKWELL120)
inline constexpr int cuda_capacity = 1536;
#else
inline constexpr int cuda_capacity = 1024;
#endif

template <class Exec>
constexpr Bounds bounds_on(const TeamNeeds& needs) {
  using Warp = NativeWarp<Exec>;
  switch (Warp::vendor) {
    case Vendor::nvidia:
      return cuda_bounds(needs, cuda_capacity);
    case Vendor::amd:
      return hip_bounds(needs, Warp::lanes);
    default:
      return {needs.threads, 1, false};
  }
}

/// The calling team's level-0 scratch as a `Scratch`, uninitialised.
template <class Scratch, class Team>
BINNACLE_INLINE Scratch& scratch_of(const Team& team) {
  return *static_cast<Scratch*>(
      known_scratch(team.team_scratch(0).get_shmem_aligned(sizeof(Scratch), alignof(Scratch))));
}

/// A team's place in a league. It stands in for the team where only some teams share a job.
struct LeaguePlace {
  int rank;
  int size;
  BINNACLE_INLINE int league_rank() const { return rank; }
  BINNACLE_INLINE int league_size() const { return size; }
};

/// Stands in for a team of one. The compiler then knows the thread's rank, and so drops the bounds
/// checks of a full tile.
struct LoneTeam : LeaguePlace {
  BINNACLE_INLINE static constexpr int team_rank() { return 0; }
  BINNACLE_INLINE static void team_barrier() {}
};

template <class Kernel>
struct WithScratch {
  Kernel kernel;
  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team) const {
    auto& scratch = scratch_of<typename Kernel::Scratch>(team);
    if constexpr (Kernel::Shape::threads == 1) {
      kernel(LoneTeam{{team.league_rank(), team.league_size()}}, scratch);
    } else {
      kernel(team, scratch);
    }
  }
};

/// Without this hint, Kokkos passes a kernel object of 512 bytes or more through constant memory,
/// which makes the host wait.
template <class Policy>
auto light(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// Host teams take their work as they become free, since it may be uneven, as buckets are. That
/// costs a barrier, which a kernel avoids by declaring `even_shares`.
template <class Kernel, class = void>
inline constexpr bool has_even_shares = false;
template <class Kernel>
inline constexpr bool has_even_shares<Kernel, std::enable_if_t<Kernel::even_shares>> = true;

/// Launches `kernel(team, scratch)` on `league` teams. The tests specialize it, to see every
/// kernel that is compiled.
template <class Exec>
struct TeamLauncher {
  template <class Kernel>
  static void launch(const std::string& label, const Exec& exec, int league, const Kernel& kernel) {
    constexpr auto needs = TeamNeeds::of<typename Kernel::Shape, typename Kernel::Scratch>();
    static_assert(runs_on_host<Exec> || needs.fits_every_gpu(),
                  "binnacle: the element type is too large for a team's scratch");
    constexpr Bounds bounds = bounds_on<Exec>(needs);
    const WithScratch<Kernel> functor{kernel};
    using Schedule = std::conditional_t<runs_on_host<Exec> && !has_even_shares<Kernel>,
                                        Kokkos::Dynamic, Kokkos::Static>;
    const auto wished = policy<Schedule, bounds.threads, bounds.occupancy>(exec, league, needs);
    if constexpr (bounds.may_be_refused) {
      if (wished.team_size_max(functor, Kokkos::ParallelForTag()) < needs.threads) {
        Kokkos::parallel_for(label, policy<Schedule, most_team_threads, 1>(exec, league, needs),
                             functor);
        return;
      }
    }
    Kokkos::parallel_for(label, wished, functor);
  }

 private:
  template <class Schedule, unsigned Threads, unsigned Occupancy>
  static auto policy(const Exec& exec, int league, const TeamNeeds& needs) {
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<Threads, Occupancy>, Kokkos::Schedule<Schedule>>
        teams(exec, league, needs.threads, 1);
    // Host scratch is an allocation that grows, so every kernel asks for all that any needs.
    const std::size_t least = runs_on_host<Exec> ? 28 << 10 : 0;
    teams.set_scratch_size(0, Kokkos::PerTeam(max(needs.scratch_bytes, least)));
    if constexpr (runs_on_host<Exec>) teams.set_chunk_size(1);
    return light(teams);
  }
};

}  // namespace binnacle::detail
