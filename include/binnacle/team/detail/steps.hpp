// Runs a sequence of team kernels, called steps, in a single launch where teams may wait for each
// other. That suits work which mostly stands by behind a shut gate, since every launch costs a few
// microseconds even then.
//
// Every step has as many jobs as the league has teams, and the jobs of all steps are numbered in
// order. A team draws a job's number as an atomic ticket, and waits until all the jobs of the
// earlier steps are done. Each of those was drawn before, so it has a team that is running.
#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

/// Both counters must be 0 before the launch.
struct StepCounters {
  static constexpr int words = 2;
  unsigned* memory;
  BINNACLE_INLINE unsigned* drawn() const { return memory; }
  BINNACLE_INLINE unsigned* done() const { return memory + 1; }
};

/// The handle that a step gets. Its rank in the league is that of its job.
template <class Team>
struct TeamOnJob : LeaguePlace {
  const Team& team;
  BINNACLE_INLINE int team_rank() const { return team.team_rank(); }
  BINNACLE_INLINE void team_barrier() const { team.team_barrier(); }
};

template <class Steps>
struct RunSteps {
  using Shape = typename Steps::Shape;
  struct Scratch {
    typename Steps::Scratch steps;
    unsigned ticket;
  };
  Steps steps;
  unsigned count;
  StepCounters counters;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const auto league = static_cast<unsigned>(team.league_size());
    while (true) {
      if (team.team_rank() == 0) scratch.ticket = draw_and_wait(league);
      barrier<Shape>(team);
      const unsigned ticket = scratch.ticket;
      if (ticket >= count * league) return;
      steps(static_cast<int>(ticket / league),
            TeamOnJob<Team>{{static_cast<int>(ticket % league), team.league_size()}, team},
            scratch.steps);
      barrier<Shape>(team);
      if (team.team_rank() != 0) continue;
      Kokkos::memory_fence();
      Kokkos::atomic_add(counters.done(), 1U);
    }
  }

 private:
  BINNACLE_INLINE unsigned draw_and_wait(unsigned league) const {
    const unsigned ticket = Kokkos::atomic_fetch_add(counters.drawn(), 1U);
    if (ticket < league || ticket >= count * league) return ticket;
    while (polled_device_load(counters.done()) < ticket / league * league) pause();
    Kokkos::memory_fence();
    return ticket;
  }
};

/// Calls `steps(step, team, scratch)` on `league` teams, for each step from 0 to `count - 1`. It
/// needs Tuning::teams_may_wait.
template <class Exec, class Steps>
void run_steps(const Call<Exec>& call, const char* phase, Count league, const Steps& steps,
               unsigned count, const StepCounters& counters) {
  call.teams(phase, league, RunSteps<Steps>{steps, count, counters});
}

}  // namespace binnacle::detail
