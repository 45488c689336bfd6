// What the team primitives have in common. The comment on TeamShape has their words and rules.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>

#include "binnacle/core/call.hpp"
#include "binnacle/core/warp.hpp"

namespace binnacle {
namespace detail {

/// `Resident` is how many such teams should share a multiprocessor; see core/detail/launch.hpp.
template <class WarpType, int Threads, int Items, int Resident = 1>
struct Shape {
  static_assert(Threads > 0 && Items > 0, "binnacle::TeamShape: needs threads and items");
  // A team that ends in part of a warp does without warp operations.
  using Warp = std::conditional_t<Threads % WarpType::lanes == 0, WarpType, OneLane>;
  static constexpr int threads = Threads;
  static constexpr int items = Items;
  static constexpr int tile = Threads * Items;
  static constexpr int resident = Resident;
};

/// An atomic add on a scratch counter, or a plain one in a team of one. Returns the old value.
template <class Shape>
BINNACLE_INLINE unsigned scratch_add(unsigned& counter, unsigned x) {
  if constexpr (Shape::threads == 1) {
    const unsigned old = counter;
    counter += x;
    return old;
  } else {
    return Shape::Warp::add(&counter, x);
  }
}

/// A team barrier, which a team of one is spared.
template <class Shape, class Team>
BINNACLE_INLINE void barrier([[maybe_unused]] const Team& team) {
  if constexpr (Shape::threads > 1) team.team_barrier();
}

/// Stands in for a team in a rare path of a loop. It keeps a GPU's compiler from computing what
/// that path needs of the thread's rank ahead of the loop, where it would take registers from all
/// paths.
template <class Team>
class TeamInLoop {
 public:
  BINNACLE_INLINE explicit TeamInLoop(const Team& team)
      : team_(team), rank_(not_hoisted(team.team_rank())) {}
  BINNACLE_INLINE int team_rank() const { return rank_; }
  BINNACLE_INLINE void team_barrier() const { team_.team_barrier(); }

 private:
  const Team& team_;
  int rank_;
};

/// Calls `body(item, position)` for this thread's positions below `count` of a tile. The positions
/// are striped, so that neighbouring threads read neighbouring memory. With 3 threads of 2 items:
///
///   position   0 1 2 3 4 5
///   thread     0 1 2 0 1 2
///   item       0 0 0 1 1 1
template <class Shape, class Body>
BINNACLE_INLINE void for_striped(int thread, int count, const Body& body) {
  BINNACLE_UNROLL
  for (int item = 0; item < Shape::items; ++item) {
    if (thread < count - item * Shape::threads) body(item, item * Shape::threads + thread);
  }
}

}  // namespace detail

/// The size of a team and of its work, for the team primitives. Its constants are `threads`,
/// `items`, and their product `tile`.
///
/// A *tile* is the items that a team works on at one time. *Scratch* is the team's fast shared
/// memory. A *team primitive*, such as TeamRank, is a class with a nested type `Scratch`. All of
/// them have these rules:
///
/// - The team must have exactly `Threads` threads, and vector length 1.
/// - Ask the policy for @ref team_scratch_bytes, and take the scratch with team_scratch().
/// - All threads of the team must call a *collective* function, with the same scratch.
/// - You owe a team barrier before the scratch is used for anything else, even for another call.
///
/// @tparam Exec The execution space of the kernel.
/// @tparam Threads The number of threads per team.
/// @tparam Items The number of items per thread.
template <class Exec, int Threads, int Items = 1>
using TeamShape = detail::Shape<detail::NativeWarp<Exec>, Threads, Items>;

/// The bytes of level-0 scratch per team to ask of a `Kokkos::TeamPolicy` for one `Scratch`. They
/// include room to align it.
template <class Scratch>
inline constexpr std::size_t team_scratch_bytes = sizeof(Scratch) + alignof(Scratch);

/// Takes the next piece of the level-0 scratch of `team` as an uninitialised `Scratch`. The policy
/// must have asked for @ref team_scratch_bytes per piece. Threads share a piece if they all make
/// these calls in the same order.
template <class Scratch, class Team>
BINNACLE_INLINE Scratch& team_scratch(const Team& team) {
  return detail::scratch_of<Scratch>(team);
}

}  // namespace binnacle
