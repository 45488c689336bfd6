// A warp of host threads, so that the logic of 4 or 64 lanes runs without a GPU.
#pragma once

#include <Kokkos_Core.hpp>
#include <atomic>
#include <thread>

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>

namespace test {

template <int Lanes>
class HostWarp {
 public:
  static constexpr int lanes = Lanes;
  static constexpr bool look_back_proven = true;
  using Mask = std::conditional_t<(Lanes > 32), std::uint64_t, std::uint32_t>;

  // A team's threads are consecutive in the pool, so a warp is known by its first.
  template <class Team>
  explicit HostWarp(const Team& team)
      : lane_(team.team_rank() % Lanes), shared_(meeting_places[omp_get_thread_num() - lane_]) {}

  Mask ballot(bool predicate) const {
    return exchange(predicate ? 1 : 0, [&] {
      Mask mask = 0;
      for (int lane = 0; lane < Lanes; ++lane) mask |= Mask{shared_.words[lane]} << lane;
      return mask;
    });
  }
  Mask agree(unsigned x, unsigned bit) const {
    const Mask set = ballot((x & bit) != 0);
    return (x & bit) != 0 ? set : ~set & (~Mask{0} >> (8 * sizeof(Mask) - Lanes));
  }
  std::uint32_t shuffle(std::uint32_t word, int lane) const {
    return exchange(word, [&] { return shared_.words[lane]; });
  }
  void sync() const {
    const Arrivals round = shared_.arrivals++ / Lanes;
    while (shared_.arrivals / Lanes == round) std::this_thread::yield();
  }
  static unsigned add(unsigned* counter, unsigned x) {
    return Kokkos::atomic_fetch_add(counter, x);
  }

 private:
  using Arrivals = std::uint64_t;
  struct Shared {
    std::atomic<Arrivals> arrivals;
    std::uint32_t words[Lanes];
  };
  static inline Shared meeting_places[1024];

  template <class Read>
  auto exchange(std::uint32_t word, const Read& read) const {
    shared_.words[lane_] = word;
    sync();
    const auto result = read();
    sync();
    return result;
  }

  int lane_;
  Shared& shared_;
};

}  // namespace test
#endif
