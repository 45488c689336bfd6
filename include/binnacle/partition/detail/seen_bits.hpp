// Finds the bits in which keys differ, so that a radix sort can skip a digit that never varies.
#pragma once

#include "binnacle/team/scan.hpp"

namespace binnacle::detail {

/// The bits that are set in some key, and those that are clear in some key.
struct SeenBits {
  std::uint64_t ones;
  std::uint64_t zeros;

  BINNACLE_INLINE void add(std::uint64_t bits) {
    ones |= bits;
    zeros |= ~bits;
  }
  BINNACLE_INLINE std::uint64_t varying() const { return ones & zeros; }

  /// Adds `seen` to this object, which many teams share. Nearly always those bits are known
  /// already, and no atomic is needed.
  BINNACLE_INLINE void merge(const SeenBits& seen) {
    if ((seen.ones & ~polled_load(&ones)) != 0) Kokkos::atomic_fetch_or(&ones, seen.ones);
    if ((seen.zeros & ~polled_load(&zeros)) != 0) Kokkos::atomic_fetch_or(&zeros, seen.zeros);
  }

  // These two make it an operator for TeamScan.
  BINNACLE_INLINE void init(SeenBits& seen) const { seen = {}; }
  BINNACLE_INLINE void join(SeenBits& seen, const SeenBits& more) const {
    seen = {seen.ones | more.ones, seen.zeros | more.zeros};
  }

  /// Collective. Adds what all the threads of a team saw.
  template <class Shape, class Team>
  BINNACLE_INLINE void merge(const Team& team, typename TeamScan<Shape, SeenBits>::Scratch& scratch,
                             const SeenBits& seen) {
    const SeenBits all = TeamScan<Shape, SeenBits>::run(team, scratch, seen, SeenBits{}).total;
    if (team.team_rank() == 0) merge(all);
  }
};

}  // namespace binnacle::detail
