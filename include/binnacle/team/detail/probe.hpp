// A probe is a small kernel that tests a sample of the input and sets a flag. Call::when() then
// chooses between two sets of kernels by that flag, so the host need not wait for it.
#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

/// Sets `*found` to whether `holds(i)` is true for at least `percent` of a sample of the i in
/// [0, n). With no samples, it is set.
template <class Tuning, class Predicate>
struct Probe {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, int>::Scratch;
  Predicate holds;
  Count n;
  int percent;
  Flag* found;
  int samples = Tuning::for_host ? 128 : 512;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    int count = 0;
    for (int sample = team.team_rank(); n > 0 && sample < samples; sample += Shape::threads) {
      count += holds(static_cast<Count>(scramble(sample + 1) % n)) ? 1 : 0;
    }
    count = TeamScan<Shape, int>::run(team, scratch, count).total;
    if (team.team_rank() == 0) *found = 100 * count >= percent * samples ? 1 : 0;
  }
};

template <class Tuning, class Exec, class Predicate>
void probe(const Call<Exec>& call, const Predicate& holds, Count n, int percent, Flag* found) {
  call.teams("probe", 1, Probe<Tuning, Predicate>{holds, n, percent, found});
}

/// Whether two unsigned numbers are more than `reach` apart.
template <class Word>
BINNACLE_INLINE bool are_apart(Word a, Word b, Word reach) {
  return max(a, b) - min(a, b) > reach;
}

/// Whether the step from index i to the next is too long for the two to share cached memory.
template <class Indices>
struct Jumps {
  Indices indices;
  BINNACLE_INLINE bool operator()(Count i) const {
    return are_apart<std::uint64_t>(indices(i), indices(i + 1), 2048);
  }
};

/// Sets `*scattered` to whether at least 45% of the steps from one index to the next are long
/// jumps.
template <class Tuning, class Exec, class Indices>
void probe_jumps(const Call<Exec>& call, const Indices& indices, Count n, Flag* scattered) {
  probe<Tuning>(call, Jumps<Indices>{indices}, n - 1, 45, scattered);
}

}  // namespace binnacle::detail
