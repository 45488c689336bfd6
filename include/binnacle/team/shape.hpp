// What the team primitives have in common.
//
// A team works on a tile: `Shape::threads` threads hold `Shape::items` items each. Scratch is the
// team's fast shared memory. A collective function is one that all threads of the team must call.
//
// A primitive is a class with a nested `Scratch`. Every thread of the team passes it the team
// handle and that scratch, and makes the same calls. The team must have exactly `Shape::threads`
// threads and vector length 1. Before the scratch is used for anything else, another call included,
// the caller owes a team barrier.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>

#include "binnacle/core/call.hpp"
#include "binnacle/core/warp.hpp"

namespace binnacle {
namespace detail {

/// `Resident` is how many such teams should share a multiprocessor; see core/launch.hpp.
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

/// A team of `Threads` threads on `Exec` that hold `Items` items each. Its member `tile` is the
/// product of the two.
template <class Exec, int Threads, int Items = 1>
using TeamShape = detail::Shape<detail::NativeWarp<Exec>, Threads, Items>;

/// The level-0 scratch bytes to ask of a TeamPolicy for one `Scratch`.
template <class Scratch>
inline constexpr std::size_t team_scratch_bytes = sizeof(Scratch) + alignof(Scratch);

/// Takes the team's next piece of level-0 scratch as a `Scratch`, uninitialised.
template <class Scratch, class Team>
BINNACLE_INLINE Scratch& team_scratch(const Team& team) {
  return detail::scratch_of<Scratch>(team);
}

}  // namespace binnacle
