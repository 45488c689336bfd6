// A team of any size on one host thread. Each member is a fiber that runs until it meets a barrier.
#pragma once

#include <functional>

namespace test {

/// What binnacle's kernels use of a Kokkos team handle.
struct FiberTeam {
  int rank;
  int league;
  int teams;

  int team_rank() const { return rank; }
  int league_rank() const { return league; }
  int league_size() const { return teams; }
  static void team_barrier();
};

/// Runs `member(rank)` for each rank below `threads`. Between two barriers the members run in the
/// order of their ranks, or in the opposite one, so that a missing barrier shows.
void run_fibers(int threads, bool backwards, const std::function<void(int)>& member);

}  // namespace test
