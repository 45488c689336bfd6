// A choice between two sets of kernels, made on the device from a sample.
#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

/// Lets a kernel run only if the probe found `wanted`. With no probe, it always runs.
struct Gate {
  const bool* scattered = nullptr;
  bool wanted = true;
  BINNACLE_INLINE bool open() const { return scattered == nullptr || *scattered == wanted; }
};

/// Finds whether nearly half of the steps between neighbouring indices are long jumps.
template <class Tuning, class Indices>
struct ProbeJumps {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, int>::Scratch;
  static constexpr int samples = 512;
  static constexpr std::uint64_t reach = 2048;
  Indices indices;
  Count n;
  bool* scattered;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    int jumps = 0;
    for (int sample = team.team_rank(); n > 1 && sample < samples; sample += Shape::threads) {
      const auto i = static_cast<Count>(scramble(sample + 1) % (n - 1));
      const auto step =
          static_cast<std::uint64_t>(indices(i + 1)) - static_cast<std::uint64_t>(indices(i));
      jumps += step + reach > 2 * reach;
    }
    jumps = TeamScan<Shape, int>::run(team, scratch, jumps).total;
    if (team.team_rank() == 0) *scattered = jumps > samples * 45 / 100;
  }
};

template <class Tuning, class Exec, class Indices>
void probe_jumps(const Call<Exec>& call, const Indices& indices, Count n, bool* scattered) {
  call.teams("probe", 1, ProbeJumps<Tuning, Indices>{indices, n, scattered});
}

}  // namespace binnacle::detail
