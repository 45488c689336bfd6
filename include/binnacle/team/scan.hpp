// A scan over one value per thread, for any team size and any trivially copyable value. Kokkos's
// team_scan takes three barriers, 8 bytes per thread and, on GPUs, a power of two of threads.
#pragma once

#include <cstdint>

#include "binnacle/core/operators.hpp"
#include "binnacle/team/shape.hpp"

namespace binnacle::detail {

/// `value` as lane `lane` holds it.
template <class Warp, class T>
BINNACLE_INLINE T shuffle(const Warp& warp, const T& value, int lane) {
  constexpr int size = ceil_div<int>(sizeof(T), 4);
  std::uint32_t words[size] = {};
  memcpy(words, &value, sizeof(T));
  BINNACLE_UNROLL
  for (int i = 0; i < size; ++i) words[i] = warp.shuffle(words[i], lane);
  T result = value;
  memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

/// `op.join(a, b)` is only ever given a before b, so `op` need not commute.
template <class Shape, class T>
class TeamScan {
  using Warp = typename Shape::Warp;
  static constexpr int lanes = Warp::lanes;
  // Threads are scanned in groups: by shuffles in a warp, or else by the group's first thread.
  static constexpr int group_size = lanes > 1 ? lanes : 16;
  static constexpr int groups = ceil_div(Shape::threads, group_size);

 public:
  struct Scratch {
    T totals[groups];
    T partial[lanes > 1 ? 1 : Shape::threads];
  };

  struct Result {
    T before;  ///< over the threads of lower rank
    T total;
  };

  /// Collective. Ends without a barrier.
  template <class Team, class Op = Sum>
  BINNACLE_INLINE static Result run(const Team& team, Scratch& scratch, T value, Op op = {}) {
    const int thread = team.team_rank();
    const int group = thread / group_size;
    const T within = scan_group(team, scratch, value, op);
    Result result{identity<T>(op), identity<T>(op)};
    BINNACLE_UNROLL
    for (int other = 0; other < groups; ++other) {
      if (other == group) result.before = result.total;
      op.join(result.total, scratch.totals[other]);
    }
    op.join(result.before, within);
    return result;
  }

 private:
  template <class Team, class Op>
  BINNACLE_INLINE static T scan_group(const Team& team, Scratch& scratch, T value, const Op& op) {
    const int thread = team.team_rank();
    if constexpr (lanes > 1) {
      const Warp warp(team);
      const int lane = thread % lanes;
      BINNACLE_UNROLL
      for (int distance = 1; distance < lanes; distance *= 2) {
        T earlier = shuffle(warp, value, (lane - distance) & (lanes - 1));
        op.join(earlier, value);
        if (lane >= distance) value = earlier;
      }
      if (lane == lanes - 1) scratch.totals[thread / lanes] = value;
      const T before = shuffle(warp, value, (lane - 1) & (lanes - 1));
      barrier<Shape>(team);
      return lane == 0 ? identity<T>(op) : before;
    } else {
      scratch.partial[thread] = value;
      barrier<Shape>(team);
      if (thread < groups) {
        T total = identity<T>(op);
        const int end = min(Shape::threads, (thread + 1) * group_size);
        for (int i = thread * group_size; i < end; ++i) {
          const T next = scratch.partial[i];
          scratch.partial[i] = total;
          op.join(total, next);
        }
        scratch.totals[thread] = total;
      }
      barrier<Shape>(team);
      return scratch.partial[thread];
    }
  }
};

}  // namespace binnacle::detail
